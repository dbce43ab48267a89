//! What a pool reports about itself.

use std::fmt;
use std::time::Duration;

use crate::{Load, RejectReason};

/// The stages of a pool's life, in the only order it passes through them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum PoolState {
    /// It takes tasks and runs them.
    #[default]
    Running,
    /// It takes no more, and runs those it has.
    ShutDown,
    /// It starts no more, and has interrupted those that run.
    Stopping,
    /// The last task has ended; the `terminated` hooks run and the threads exit.
    Tidying,
    /// Nothing is left.
    Terminated,
}

/// A snapshot of a pool.
///
/// While tasks move, the figures are read one after another and may disagree slightly. At rest they
/// are exact: every submission is in `queued`, `active`, `rejected` or one outcome. A task is
/// counted before its handle settles.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Stats {
    /// The pool's name.
    pub name: String,
    /// Where it is in its life.
    pub state: PoolState,
    /// Whether it is paused.
    pub paused: bool,

    /// Workers now.
    #[doc(alias = "getPoolSize")]
    pub pool_size: usize,
    /// Workers that are running a task.
    #[doc(alias = "getActiveCount")]
    pub active: usize,
    /// The most workers there have been at once.
    #[doc(alias = "getLargestPoolSize")]
    pub largest_pool_size: usize,
    /// Workers kept even when idle.
    #[doc(alias = "getCorePoolSize")]
    pub core_size: usize,
    /// The most workers allowed.
    #[doc(alias = "getMaximumPoolSize")]
    pub max_size: usize,
    /// Tasks waiting, due or not.
    pub queued: usize,
    /// The queue's bound, if it has one.
    pub queue_capacity: Option<usize>,
    /// Submitters, blocked or async, that are waiting for room.
    pub waiting_submitters: usize,

    /// Outcome: the task returned.
    #[doc(alias = "getCompletedTaskCount")]
    pub completed: u64,
    /// Outcome: the task panicked.
    pub panicked: u64,
    /// Outcome: cancelled before it started, or a periodic task was ended.
    pub cancelled: u64,
    /// Outcome: dropped by the rejection policy.
    pub discarded: u64,
    /// Outcome: its queue deadline passed.
    pub expired: u64,
    /// Outcome: stored by the rejection policy.
    pub persisted: u64,
    /// Outcome: handed back by `shutdown_now`.
    pub returned: u64,

    /// Submissions that got an error.
    pub rejected: u64,
    /// The same, by reason.
    pub refusals: Refusals,

    /// Completed tasks of `execute_fallible` that returned `Err`.
    pub failed: u64,
    /// Completed or panicked tasks that the policy ran on their submitter.
    pub ran_on_caller: u64,
    /// Runs of periodic tasks other than their last, which is their outcome.
    pub periodic_runs: u64,
    /// Runs interrupted for passing their run limit.
    pub overran: u64,
    /// Runs reported as stuck so far.
    pub stuck: u64,
    /// Runs reported as stuck that have not ended.
    pub stuck_now: usize,

    /// Sampled times from submission to start.
    pub queue_wait: Timing,
    /// Sampled times from start to end.
    pub run_time: Timing,
}

impl Stats {
    /// Tasks that have reached an outcome.
    pub fn ended(&self) -> u64 {
        let unrun = self.cancelled + self.discarded + self.expired + self.persisted + self.returned;
        self.completed + self.panicked + unrun
    }

    /// Submissions that succeeded: tasks that are waiting, running or ended.
    #[doc(alias = "getTaskCount")]
    pub fn accepted(&self) -> u64 {
        self.ended() + (self.queued + self.active) as u64
    }
}

impl fmt::Display for Stats {
    /// One line, which leaves out the counts that are zero.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let load = Load {
            pool_size: self.pool_size,
            max_size: self.max_size,
            active: self.active,
            queued: self.queued,
            queue_capacity: self.queue_capacity,
        };
        let paused = if self.paused { ", paused" } else { "" };
        write!(f, "{} ({:?}{paused}): {load}; ", self.name, self.state)?;
        write!(f, "{} completed", self.completed)?;
        for (count, label) in [
            (self.failed, "failed"),
            (self.panicked, "panicked"),
            (self.cancelled, "cancelled"),
            (self.discarded, "discarded"),
            (self.expired, "expired"),
            (self.persisted, "persisted"),
            (self.returned, "returned"),
            (self.rejected, "rejected"),
            (self.overran, "overran"),
            (self.stuck, "stuck"),
        ] {
            if count > 0 {
                write!(f, ", {count} {label}")?;
            }
        }
        for (timing, label) in [(self.queue_wait, "wait"), (self.run_time, "run")] {
            if let Some(mean) = timing.mean() {
                write!(f, "; mean {label} {mean:.1?}")?;
            }
        }
        Ok(())
    }
}

/// Refused submissions, by [`RejectReason`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Refusals {
    /// [`RejectReason::Saturated`].
    pub saturated: u64,
    /// [`RejectReason::ShutDown`].
    pub shut_down: u64,
    /// [`RejectReason::NoThread`].
    pub no_thread: u64,
    /// [`RejectReason::CannotDelay`].
    pub cannot_delay: u64,
    /// [`RejectReason::WouldDeadlock`].
    pub would_deadlock: u64,
    /// [`RejectReason::Interrupted`].
    pub interrupted: u64,
}

impl Stats {
    /// Counts a refusal, in `rejected` and in `refusals`.
    pub fn count_refusal(&mut self, reason: RejectReason) {
        self.rejected += 1;
        *match reason {
            RejectReason::Saturated => &mut self.refusals.saturated,
            RejectReason::ShutDown => &mut self.refusals.shut_down,
            RejectReason::NoThread | RejectReason::NoPool => &mut self.refusals.no_thread,
            RejectReason::CannotDelay => &mut self.refusals.cannot_delay,
            RejectReason::WouldDeadlock => &mut self.refusals.would_deadlock,
            RejectReason::Interrupted => &mut self.refusals.interrupted,
        } += 1;
    }

    /// Counts a task that ended without running.
    pub fn count_unrun(&mut self, why: crate::Unrun) {
        *match why {
            crate::Unrun::Cancelled => &mut self.cancelled,
            crate::Unrun::Discarded => &mut self.discarded,
            crate::Unrun::Expired => &mut self.expired,
            crate::Unrun::Persisted => &mut self.persisted,
            crate::Unrun::Returned => &mut self.returned,
        } += 1;
    }
}

/// A summary of sampled durations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Timing {
    /// How many were measured.
    pub samples: u64,
    /// Their sum.
    pub total: Duration,
    /// The longest.
    pub max: Duration,
}

impl Timing {
    /// Their mean, if there are any.
    pub fn mean(&self) -> Option<Duration> {
        (self.samples > 0).then(|| self.total.div_f64(self.samples as f64))
    }

    /// Adds the samples of `other`.
    pub fn merge(&mut self, other: Self) {
        self.samples += other.samples;
        self.total = self.total.saturating_add(other.total);
        self.max = self.max.max(other.max);
    }
}

impl From<Duration> for Timing {
    fn from(sample: Duration) -> Self {
        Self {
            samples: 1,
            total: sample,
            max: sample,
        }
    }
}

/// What one worker is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct WorkerReport {
    /// The thread's name.
    pub thread: String,
    /// What it is doing.
    pub activity: Activity,
}

/// See [`WorkerReport`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Activity {
    /// Waiting for a task.
    Idle,
    /// Running a task.
    Running {
        /// The task's name, if it has one.
        task: Option<String>,
        /// For how long. Known for named tasks, and for all once the pool has a stuck threshold or
        /// a run limit.
        elapsed: Option<Duration>,
    },
}

impl fmt::Display for WorkerReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Activity::Running { task, elapsed } = &self.activity else {
            return write!(f, "{}: idle", self.thread);
        };
        let task = crate::TaskInfo {
            name: task.as_deref(),
            ..Default::default()
        };
        write!(f, "{}: running {task}", self.thread)?;
        elapsed.map_or(Ok(()), |elapsed| write!(f, " for {elapsed:.1?}"))
    }
}
