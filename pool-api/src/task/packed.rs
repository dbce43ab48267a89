//! A task in less room, for a long wait.

use std::fmt;
use std::mem::ManuallyDrop;

use super::cell::Stub;
use super::{Body, Stamp, Task, Tracked};

/// A [`Task`] in 16 bytes, for a queue that may hold millions. It converts both ways with `From`, and
/// loses nothing.
///
/// A timer without attributes has all that it needs in the allocation that it shares with its handle.
/// Any other task is boxed.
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
        Self(Form::Whole(Box::new(ManuallyDrop::into_inner(task))))
    }
}

impl From<PackedTask> for Task {
    #[inline]
    fn from(packed: PackedTask) -> Self {
        match packed.0 {
            Form::Bare(stub) => Self::from_body(Body::Tracked(Tracked::new(stub.into()))),
            Form::Whole(task) => *task,
        }
    }
}

impl fmt::Debug for PackedTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PackedTask").finish_non_exhaustive()
    }
}
