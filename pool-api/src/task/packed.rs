//! A task in less room, for a long wait.
//!
//! **Invariant:** a `Stub` stands for exactly one ticket, which does not hold the claim. The copy that
//! `peek` lends is never dropped, and nothing in it can be changed through a `&Task`.

use std::mem::ManuallyDrop;
use std::{fmt, ptr};

use super::cell::Stub;
use super::{Body, Stamp, Task, Tracked};
use crate::Packed;

/// A [`Task`] in 16 bytes, for a queue that may hold millions.
///
/// A waiting task that shares memory with a handle needs no more, unless it has an attribute, a stamp,
/// or a delay that no executor has started. Any other task is boxed.
pub struct PackedTask(Form);

const _: () = assert!(size_of::<PackedTask>() <= 16);

enum Form {
    Bare(Stub),
    Whole(Box<Task>),
}

impl Packed<Task> for PackedTask {
    #[inline(always)]
    fn pack(task: Task) -> Self {
        let task = ManuallyDrop::new(task);
        if let Task {
            body: Body::Tracked(tracked),
            priority: 0,
            stamp: Stamp::NONE,
        } = &*task
            && let Tracked {
                ticket,
                notes: None,
                delay: None,
                tethered: false,
            } = tracked
            // SAFETY: the task is never dropped or used again, and so neither is its ticket.
            && let Some(stub) = unsafe { ticket.to_stub() }
        {
            return Self(Form::Bare(stub));
        }
        Self(Form::Whole(Box::new(ManuallyDrop::into_inner(task))))
    }

    #[inline(always)]
    fn unpack(packed: Self) -> Task {
        match packed.0 {
            Form::Bare(stub) => Task::from_body(Body::Tracked(Tracked::new(stub.into()))),
            Form::Whole(task) => *task,
        }
    }

    #[inline(always)]
    fn peek<R>(packed: &Self, look: impl FnOnce(&Task) -> R) -> R {
        match &packed.0 {
            Form::Bare(stub) => {
                // SAFETY: the copy is only lent, while `packed` is borrowed, and is never dropped.
                let copy = Self(Form::Bare(unsafe { ptr::read(stub) }));
                look(&ManuallyDrop::new(Packed::<Task>::unpack(copy)))
            }
            Form::Whole(task) => look(task),
        }
    }
}

impl fmt::Debug for PackedTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PackedTask").finish_non_exhaustive()
    }
}
