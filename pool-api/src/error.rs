//! Why a task was refused, and why it gave no value.

use std::any::Any;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use crate::unwind::{self, PanicPayload};
use crate::{Load, Task, Unrun};

/// Why an executor did not take a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RejectReason {
    /// Every thread is busy and the queue is full.
    Saturated,
    /// The executor has been shut down.
    ShutDown,
    /// No thread could be started, and none is alive to reach the task.
    NoThread,
    /// The task has a delay, and the queue cannot hold it back.
    CannotDelay,
    /// One of the pool's own tasks would have had to wait for room in that pool.
    WouldDeadlock,
    /// The submitter was interrupted while it waited for room.
    Interrupted,
    /// The task was meant for the current thread's pool, and the thread belongs to none.
    NoPool,
}

impl fmt::Display for RejectReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Saturated => "it is saturated",
            Self::ShutDown => "it is shut down",
            Self::NoThread => "no thread could be started",
            Self::CannotDelay => "its queue cannot delay a task",
            Self::WouldDeadlock => "its own task would deadlock waiting for room",
            Self::Interrupted => "the submitter was interrupted while waiting for room",
            Self::NoPool => "this thread is not a pool's worker",
        })
    }
}

/// A refusal. It carries the task back, unrun.
///
/// Dropping the error drops the task, whose handle then says [`JoinError::Cancelled`].
#[doc(alias = "RejectedExecutionException")]
pub struct Rejected(Box<Refusal>);

struct Refusal {
    /// Never locked: the mutex only makes the error `Sync`.
    task: Mutex<Task>,
    reason: RejectReason,
    pool: Option<(Box<str>, Load)>,
    cause: Option<String>,
}

impl Rejected {
    /// Refuses `task`.
    // A call would make its caller build every task in memory first, refused or not.
    #[inline(always)]
    pub fn new(task: Task, reason: RejectReason) -> Self {
        Self(Box::new(Refusal {
            task: Mutex::new(task),
            reason,
            pool: None,
            cause: None,
        }))
    }

    /// Names the pool that refused, and its sizes, in the message.
    #[must_use]
    pub fn by_pool(mut self, name: &str, load: Load) -> Self {
        self.0.pool = Some((name.into(), load));
        self
    }

    /// Adds a further explanation to the message.
    #[must_use]
    pub fn because(mut self, cause: impl Into<String>) -> Self {
        self.0.cause = Some(cause.into());
        self
    }

    /// Why the task was refused.
    pub fn reason(&self) -> RejectReason {
        self.0.reason
    }

    /// The task, to run here or to offer elsewhere. Its handle follows it.
    pub fn into_task(self) -> Task {
        let task = self.0.task.into_inner();
        task.unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.0.reason;
        match &self.0.pool {
            Some((name, load)) => write!(f, "pool {name:?} refused a task: {reason} ({load})")?,
            None => write!(f, "the executor refused a task: {reason}")?,
        }
        let cause = self.0.cause.as_ref();
        cause.map_or(Ok(()), |cause| write!(f, ": {cause}"))
    }
}

impl fmt::Debug for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rejected({self})")
    }
}

impl std::error::Error for Rejected {}

/// Why waiting for a task gave no value.
#[derive(Debug, thiserror::Error)]
#[doc(alias = "ExecutionException", alias = "CancellationException")]
#[doc(alias = "InterruptedException")]
#[non_exhaustive]
pub enum JoinError {
    /// The task panicked.
    #[error("the task panicked: {}", .0.message())]
    Panicked(Panic),
    /// The task was cancelled or dropped. A one-shot task never started.
    #[error("the task was cancelled")]
    Cancelled,
    /// A rejection policy dropped the task. It never started.
    #[error("the task was discarded by the rejection policy")]
    Discarded,
    /// The task's queue deadline passed. It never started.
    #[error("the task expired in the queue")]
    Expired,
    /// A rejection policy stored the task's payload to be run later. This closure never started.
    #[error("the task was persisted to run later")]
    Persisted,
    /// The *waiting* task was interrupted, and the awaited one is unaffected. A timed `invoke_all`
    /// also gives this for a task that was still running at the deadline.
    #[error("the wait was interrupted")]
    Interrupted,
    /// Only the waiting worker could run the task, and it may not. The task stays queued.
    #[error("waiting for this task on its own pool would deadlock")]
    WouldDeadlock,
}

impl From<Unrun> for JoinError {
    fn from(why: Unrun) -> Self {
        match why {
            Unrun::Cancelled | Unrun::Returned => Self::Cancelled,
            Unrun::Discarded => Self::Discarded,
            Unrun::Expired => Self::Expired,
            Unrun::Persisted => Self::Persisted,
        }
    }
}

/// The panic that ended a task.
pub struct Panic(Box<Caught>);

struct Caught {
    message: Box<str>,
    /// Never locked: the mutex only makes the error `Sync`.
    payload: Mutex<PanicPayload>,
}

impl Panic {
    pub(crate) fn new(payload: PanicPayload) -> Self {
        Self(Box::new(Caught {
            message: unwind::message(&*payload),
            payload: Mutex::new(payload),
        }))
    }

    /// What the task passed to `panic!`.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The payload, as [`std::panic::catch_unwind`] gives it.
    pub fn into_payload(self) -> Box<dyn Any + Send> {
        let payload = self.0.payload.into_inner();
        payload.unwrap_or_else(PoisonError::into_inner)
    }

    /// Continues the panic on this thread.
    pub fn resume(self) -> ! {
        std::panic::resume_unwind(self.into_payload())
    }
}

impl fmt::Debug for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Panic").field(&self.message()).finish()
    }
}
