//! Callbacks on the events in a pool's life.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use crate::{Outcome, RejectReason, TaskInfo, Unrun, WorkerReport};

/// One hook's private value for one task, passed from [`Hooks::capture`] to
/// [`Hooks::before_task`] to [`Hooks::after_task`].
pub type Carried = Option<Box<dyn Any + Send>>;

/// Callbacks on the events in a pool's life. Each does nothing unless overridden.
///
/// Hooks run under no lock and may call back into the pool. A panic in one is logged and affects
/// nothing else. Several hooks run in the order they were added, except that `after_task` and
/// `thread_stopping` run in reverse, so that pairs nest.
///
/// ```
/// use pool_api::{Carried, Hooks, Outcome, RunReport, TaskInfo};
///
/// struct ReportPanics;
///
/// impl Hooks for ReportPanics {
///     fn after_task(&self, task: TaskInfo<'_>, run: &RunReport<'_>, _: &mut Carried) {
///         if let Outcome::Panicked(message) = run.outcome {
///             eprintln!("{task} panicked: {message}");
///         }
///     }
/// }
/// ```
#[allow(unused_variables, reason = "the names are documentation")]
pub trait Hooks: Send + Sync + 'static {
    /// Return true if runs without a [timing](RunTiming) are of no interest. Short tasks then cost
    /// nothing more: `capture`, `task_accepted`, `before_task` and `after_task` may be skipped for
    /// any task that is not sampled. Asked once, when the hooks are added.
    fn samples_suffice(&self) -> bool {
        false
    }

    /// On a new worker, before it runs anything.
    fn thread_started(&self) {}

    /// On a worker, after its last task.
    fn thread_stopping(&self) {}

    /// On the submitter, before admission: returns a value to carry to the worker.
    fn capture(&self, task: TaskInfo<'_>) -> Carried {
        None
    }

    /// On the submitter, once the pool has taken the task. The task may have run by then. An async
    /// submission that is withdrawn while it waits counts as taken, and then as cancelled.
    fn task_accepted(&self, task: TaskInfo<'_>) {}

    /// On the submitter, before it gets the error.
    fn task_refused(&self, task: TaskInfo<'_>, reason: RejectReason) {}

    /// When a task ends without running, or a periodic one is ended, before its handle settles.
    fn task_unrun(&self, task: TaskInfo<'_>, why: Unrun) {}

    /// Before each run, on its thread: a worker, or the submitter if the policy says so. It may
    /// block; the task already counts as running.
    #[doc(alias = "beforeExecute")]
    fn before_task(&self, task: TaskInfo<'_>, carried: &mut Carried) {}

    /// After each run, on its thread, and before the handle settles.
    #[doc(alias = "afterExecute")]
    fn after_task(&self, task: TaskInfo<'_>, run: &RunReport<'_>, carried: &mut Carried) {}

    /// On the monitor thread, once for each run that outlasts the pool's stuck threshold.
    fn task_stuck(&self, worker: &WorkerReport) {}

    /// Once, after the last task and before `is_terminated` turns true.
    fn terminated(&self) {}
}

impl<H: Hooks + ?Sized> Hooks for Arc<H> {
    fn samples_suffice(&self) -> bool {
        H::samples_suffice(self)
    }
    fn thread_started(&self) {
        H::thread_started(self);
    }
    fn thread_stopping(&self) {
        H::thread_stopping(self);
    }
    fn capture(&self, task: TaskInfo<'_>) -> Carried {
        H::capture(self, task)
    }
    fn task_accepted(&self, task: TaskInfo<'_>) {
        H::task_accepted(self, task);
    }
    fn task_refused(&self, task: TaskInfo<'_>, reason: RejectReason) {
        H::task_refused(self, task, reason);
    }
    fn task_unrun(&self, task: TaskInfo<'_>, why: Unrun) {
        H::task_unrun(self, task, why);
    }
    fn before_task(&self, task: TaskInfo<'_>, carried: &mut Carried) {
        H::before_task(self, task, carried);
    }
    fn after_task(&self, task: TaskInfo<'_>, run: &RunReport<'_>, carried: &mut Carried) {
        H::after_task(self, task, run, carried);
    }
    fn task_stuck(&self, worker: &WorkerReport) {
        H::task_stuck(self, worker);
    }
    fn terminated(&self) {
        H::terminated(self);
    }
}

/// How one run of a task went.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RunReport<'a> {
    /// How it ended.
    pub outcome: &'a Outcome,
    /// Its timings, if it was sampled.
    pub timing: RunTiming,
    /// Whether the task is periodic and asks for another run.
    pub repeats: bool,
}

impl<'a> RunReport<'a> {
    /// Describes a run.
    pub fn new(outcome: &'a Outcome, timing: RunTiming, repeats: bool) -> Self {
        Self {
            outcome,
            timing,
            repeats,
        }
    }
}

/// The timings of one run. Reading the clock costs as much as a short task, so a pool times every
/// task while they take 200 µs or more, and otherwise one in 128.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunTiming {
    /// From submission, or from its due time, to the start.
    pub queue_wait: Option<Duration>,
    /// From the start to the end.
    pub run_time: Option<Duration>,
}
