//! A task in less room, for a long wait.

use std::fmt;
use std::mem::ManuallyDrop;

use super::cell::Stub;
use super::{Body, Stamp, Task, Tracked, recycling};

/// A [`Task`] in 16 bytes, for a queue that may hold millions. It converts both ways with `From`, and
/// loses nothing.
///
/// A waiting task that shares memory with a handle needs no more, unless it has an attribute, a stamp,
/// or a delay that no executor has started. Any other task is boxed.
pub struct PackedTask(Form);

const _: () = assert!(size_of::<PackedTask>() <= 16);

enum Form {
    Bare(Stub),
    Whole(Box<Task>),
}

impl From<Task> for PackedTask {
    #[inline]
    fn from(task: Task) -> Self {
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
        let task = ManuallyDrop::into_inner(task);
        Self(Form::Whole(Box::write(recycling::vacant(), task)))
    }
}

impl From<PackedTask> for Task {
    #[inline]
    fn from(packed: PackedTask) -> Self {
        match packed.0 {
            Form::Bare(stub) => Self::from_body(Body::Tracked(Tracked::new(stub.into()))),
            Form::Whole(task) => recycling::unbox(task),
        }
    }
}

impl fmt::Debug for PackedTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PackedTask").finish_non_exhaustive()
    }
}
