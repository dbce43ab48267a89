//! What a pool asks when it cannot take a task.

use std::cell::RefCell;
use std::fmt;
use std::time::Duration;

use crate::{RejectReason, TaskInfo};

/// Decides the fate of a task that a pool cannot take.
///
/// A policy only decides; the pool acts. It never owns the task, so it cannot lose it. It runs on
/// the submitting thread, under no lock, and on many threads at once. A panic counts as
/// [`Verdict::Refuse`]. A closure can be a policy:
///
/// ```
/// use pool_api::{Rejection, RejectionPolicy, Verdict};
///
/// fn shed_the_unimportant() -> impl RejectionPolicy {
///     |rejection: &Rejection<'_>| match rejection.task.priority {
///         ..0 => Verdict::Discard,
///         _ => Verdict::RunOnCaller,
///     }
/// }
/// ```
#[doc(alias = "RejectedExecutionHandler")]
pub trait RejectionPolicy: Send + Sync + 'static {
    /// Says what the pool should do.
    #[doc(alias = "rejectedExecution")]
    fn decide(&self, rejection: &Rejection<'_>) -> Verdict;
}

impl<F> RejectionPolicy for F
where
    F: Fn(&Rejection<'_>) -> Verdict + Send + Sync + 'static,
{
    fn decide(&self, rejection: &Rejection<'_>) -> Verdict {
        self(rejection)
    }
}

impl<P: RejectionPolicy + ?Sized> RejectionPolicy for std::sync::Arc<P> {
    fn decide(&self, rejection: &Rejection<'_>) -> Verdict {
        P::decide(self, rejection)
    }
}

/// What the pool should do with a task it cannot take.
///
/// After shutdown, anything but [`Persisted`](Self::Persisted) is a refusal. So is, in a `try_`
/// form, a verdict that would wait or run the task on the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Return an error that carries the task.
    Refuse,
    /// Drop the task. The submission succeeds and the handle says `Discarded`.
    Discard,
    /// Discard the task that the queue values least and try again. With none to evict, refuse.
    EvictAndRetry,
    /// Run the task on the submitting thread.
    RunOnCaller,
    /// Wait in line for room, and refuse once this long has passed. `Duration::MAX` is for ever.
    Wait(Duration),
    /// Sleep this long, then try again.
    RetryAfter(Duration),
    /// The policy has stored the task's payload durably, so drop the task.
    Persisted,
    /// No opinion: ask the next policy in the chain. With none left, refuse.
    Defer,
}

impl Verdict {
    /// How often one submission may be retried. Asking for more counts as a refusal.
    pub const MAX_RETRIES: u32 = 1_000;
}

/// Everything a policy is told.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rejection<'a> {
    /// `Saturated`, `ShutDown` or `NoThread`.
    pub reason: RejectReason,
    /// The pool's name.
    pub pool: &'a str,
    /// The pool's sizes when it turned the task away.
    pub load: Load,
    /// The task's name, priority and payload.
    pub task: TaskInfo<'a>,
    /// 1 the first time the policy is asked about this submission, then 2, and so on.
    pub attempt: u32,
    /// The time since the first attempt.
    pub waited: Duration,
    explanation: RefCell<Option<String>>,
}

impl<'a> Rejection<'a> {
    /// A first attempt, with an anonymous task and empty figures. Set the fields that matter.
    #[inline]
    pub fn new(reason: RejectReason, pool: &'a str) -> Self {
        Self {
            reason,
            pool,
            load: Load::default(),
            task: TaskInfo::default(),
            attempt: 1,
            waited: Duration::ZERO,
            explanation: RefCell::new(None),
        }
    }

    /// Gives a cause, which joins the error's message if the task ends up refused.
    pub fn explain(&self, cause: impl fmt::Display) {
        self.explanation.replace(Some(cause.to_string()));
    }

    /// Removes the cause last given to [`explain`](Self::explain).
    #[inline]
    pub fn take_explanation(&self) -> Option<String> {
        self.explanation.take()
    }
}

/// A pool's sizes at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    /// Workers.
    pub pool_size: usize,
    /// The most workers the pool may have.
    pub max_size: usize,
    /// Workers that are not idle.
    pub active: usize,
    /// Tasks in the queue.
    pub queued: usize,
    /// The queue's bound, if it has one.
    pub queue_capacity: Option<usize>,
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} threads, ", self.pool_size, self.max_size)?;
        write!(f, "{} active, {}", self.active, self.queued)?;
        match self.queue_capacity {
            Some(capacity) => write!(f, " of {capacity} queued"),
            None => write!(f, " queued"),
        }
    }
}
