//! What can be said about a task.

use std::borrow::Cow;
use std::time::Duration;
use std::{fmt, mem};

use super::inline::Failure;
use crate::sync::Mutex;
use crate::{Carried, Moment, unwind};

/// A task as policies and hooks see it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TaskInfo<'a> {
    /// See [`Task::named`](crate::Task::named).
    pub name: Option<&'a str>,
    /// See [`Task::priority`](crate::Task::priority).
    pub priority: i32,
    /// See [`Task::payload`](crate::Task::payload).
    pub payload: Option<Payload<'a>>,
}

impl fmt::Display for TaskInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Some(name) => write!(f, "task {name:?}"),
            None => f.write_str("an unnamed task"),
        }
    }
}

/// Data from which a task could be made again, so that a policy can store it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Payload<'a> {
    /// Says how to read the bytes.
    pub kind: &'a str,
    /// The data.
    pub bytes: &'a [u8],
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The closure returned.
    Completed,
    /// A [fallible](crate::Task::fallible) closure returned an error with this message.
    Failed(Box<str>),
    /// The closure panicked with this message.
    Panicked(Box<str>),
}

/// An [`Outcome`] that fits in a register: `None` is `Completed`.
pub(super) type Trouble = Option<Box<Outcome>>;

impl Outcome {
    #[inline]
    pub(super) fn trouble(self) -> Trouble {
        (!matches!(self, Self::Completed)).then(|| Box::new(self))
    }

    #[inline]
    pub(super) fn returned(failure: Failure) -> Self {
        failure.map_or(Self::Completed, Self::Failed)
    }

    #[cold]
    pub(super) fn log(&self, task: TaskInfo<'_>) {
        match self {
            Self::Completed => {}
            Self::Failed(error) => unwind::log_error(format_args!("{task} failed: {error}")),
            Self::Panicked(panic) => unwind::log_error(format_args!("{task} panicked: {panic}")),
        }
    }
}

/// How a task ended without running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unrun {
    /// By its handle, or by a shutdown.
    Cancelled,
    /// By the rejection policy.
    Discarded,
    /// Its queue deadline passed.
    Expired,
    /// The rejection policy stored its payload.
    Persisted,
    /// `shutdown_now` handed it back.
    Returned,
}

/// The optional attributes of a task, allocated only for those that have one.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub(super) name: Option<Cow<'static, str>>,
    pub(super) priority: i32,
    pub(super) payload: Option<(Cow<'static, str>, Vec<u8>)>,
    pub(super) queue_deadline: Option<Duration>,
    pub(super) run_limit: Option<Duration>,
    pub(super) expires: Option<Moment>,
    pub(super) luggage: Luggage,
}

impl Notes {
    /// The task as policies and hooks see it.
    pub fn info(&self) -> TaskInfo<'_> {
        let payload = self.payload.as_ref();
        TaskInfo {
            name: self.name.as_deref(),
            priority: self.priority,
            payload: payload.map(|(kind, bytes)| Payload { kind, bytes }),
        }
    }

    /// [`info`](Self::info), or that of a task with no attributes.
    #[inline]
    pub fn info_of(notes: Option<&Self>) -> TaskInfo<'_> {
        notes.map_or_else(TaskInfo::default, Self::info)
    }

    /// See [`Task::run_limit`](crate::Task::run_limit).
    pub fn run_limit(&self) -> Option<Duration> {
        self.run_limit
    }

    /// When the task's queue deadline passes.
    pub fn expires(&self) -> Option<Moment> {
        self.expires
    }

    /// Swaps the values that hooks carry with the task.
    pub fn replace_carried(&self, carried: Vec<Carried>) -> Vec<Carried> {
        mem::replace(&mut self.luggage.0.lock(), carried)
    }

    pub(super) fn drop_carried(&self) {
        self.luggage.clear();
    }
}

/// Belongs to one submission, so a copy of the notes starts without it.
#[derive(Debug, Default)]
pub(super) struct Luggage(Mutex<Vec<Carried>>);

impl Luggage {
    fn clear(&self) {
        let values = mem::take(&mut *self.0.lock());
        for carried in values {
            unwind::contain("the destructor of a hook's value", || drop(carried));
        }
    }
}

impl Drop for Luggage {
    fn drop(&mut self) {
        self.clear();
    }
}

impl Clone for Luggage {
    fn clone(&self) -> Self {
        Self::default()
    }
}
