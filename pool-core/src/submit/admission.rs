//! Where a task goes when a plain push will not do: to a new worker, into the queue, or away.

use std::sync::Arc;

use pool_api::host::contain;
use pool_api::sync::thread;
use pool_api::wait::block_on_uninterrupted;
use pool_api::{Delayed, Load, Moment, PoolState, PushError, RejectReason, RejectionPolicy, Task};

use crate::control::{Control, Locked};
use crate::pool::Pool;

/// A task that the pool could not take, and how things stood.
pub(super) struct TurnedAway {
    pub(super) task: Task,
    pub(super) reason: RejectReason,
    pub(super) cause: Option<String>,
    pub(super) load: Load,
    pub(super) policy: Option<Arc<dyn RejectionPolicy>>,
    /// See [`Line::recall`](super::Line::recall).
    pub(super) recalls: u64,
}

impl TurnedAway {
    pub(super) fn new(pool: &Pool, control: &Control, task: Task, reason: RejectReason) -> Self {
        Self {
            task,
            reason,
            cause: None,
            load: control.load(pool.queue()),
            policy: control.policy.clone(),
            recalls: control.line.recalls(),
        }
    }

    /// If the policy has been replaced meanwhile, this runs its destructor.
    pub(super) fn release_policy(&mut self) {
        contain("the rejection policy's destructor", || {
            drop(self.policy.take())
        });
    }
}

/// What the rules say, as things stand.
enum Step {
    Queued,
    StartWorker(Task),
    /// No worker lives, and another submitter is starting one.
    AwaitWorker(Task),
    /// Room is on its way from a worker that has not yet been scheduled.
    Yield(Task),
    TurnAway(Task, RejectReason),
}

/// What one submission may still try.
#[derive(Clone, Copy)]
struct Options {
    start_worker: bool,
    over_bound: bool,
}

/// Whether a task runs only once, and may start `now`.
pub(super) fn starts_by(task: &Task, now: impl FnOnce() -> Moment) -> bool {
    !task.is_periodic() && task.due().is_none_or(|due| due <= now())
}

impl Pool {
    /// Applies the rules of admission to an adopted task, without asking the policy.
    #[expect(
        clippy::result_large_err,
        reason = "boxing would allocate for every rejection"
    )]
    pub(super) fn place(&self, mut task: Task, over_bound: bool) -> Result<(), TurnedAway> {
        let mut options = Options {
            start_worker: true,
            over_bound,
        };
        let (mut attempted, mut no_thread) = (false, None);
        let mut control = self.lock();
        loop {
            task = match self.step(&mut control, task, options) {
                Step::Queued => break,
                Step::StartWorker(task) => {
                    let (unplaced, started);
                    (control, unplaced, started) = self.start_worker_for(control, task);
                    // A pool that delays starts one worker for a task, not all it lacks.
                    options.start_worker = started.is_ok() && !self.abilities.delays;
                    attempted = true;
                    no_thread = started.err();
                    let Some(task) = unplaced else { break };
                    task
                }
                Step::AwaitWorker(task) => {
                    control = self.await_worker(control);
                    task
                }
                Step::Yield(task) => {
                    self.tend(control);
                    thread::yield_now();
                    control = self.lock();
                    task
                }
                Step::TurnAway(task, reason) => {
                    let mut turned = TurnedAway::new(self, &control, task, reason);
                    if reason != RejectReason::ShutDown && no_thread.is_some() {
                        (turned.reason, turned.cause) = (RejectReason::NoThread, no_thread);
                    }
                    // The attempt may have been all that kept a worker, or held off termination.
                    if attempted {
                        self.tend_without_growing(control);
                    }
                    return Err(turned);
                }
            };
        }
        match no_thread {
            Some(_) => self.tend_without_growing(control),
            None => self.tend(control),
        }
        Ok(())
    }

    /// Returns the task unless the new worker has taken it, and why there is no thread if so.
    fn start_worker_for<'a>(
        &'a self,
        mut control: Locked<'a>,
        task: Task,
    ) -> (Locked<'a>, Option<Task>, Result<(), String>) {
        // A paused pool starts no task, and a timer bypasses no queue.
        let (first, kept) = match control.paused || self.abilities.delays {
            true => (None, Some(task)),
            false => (Some(task), None),
        };
        let reservation = self.reserve_worker(&mut control, first);
        let expected = usize::from(kept.is_some());
        control.expected += expected;
        drop(control);
        let (mut control, started) = self.start_worker(reservation);
        control.expected -= expected;
        match started {
            Ok(()) => (control, kept, Ok(())),
            Err(failure) => (control, kept.or(failure.first), Err(failure.cause)),
        }
    }

    fn step(&self, control: &mut Control, task: Task, options: Options) -> Step {
        let own = self.is_own_worker();
        let unwanted =
            || control.state != PoolState::Running && !control.wants(&task, Moment::now());
        if !control.accepts(own) || unwanted() {
            return Step::TurnAway(task, RejectReason::ShutDown);
        }

        let can_grow = options.start_worker && control.can_grow();
        let below_core = control.size() < control.settings.threads.core;
        let unserved = || control.backlog(self.queue()) >= control.takers();
        let grow_now = can_grow && (below_core || (control.grows_eagerly() && unserved()));
        if grow_now || (options.start_worker && control.size() == 0) {
            return Step::StartWorker(task);
        }
        if control.workers.is_empty() {
            return match control.starting.is_empty() || self.depends_on_caller() {
                true => Step::TurnAway(task, RejectReason::NoThread),
                false => Step::AwaitWorker(task),
            };
        }
        let pushed = match (options.over_bound, control.line.is_empty() || own) {
            (true, _) => self.queue().push_with_slack(task, usize::MAX),
            (false, true) => self.push_into_room(control, task),
            (false, false) => Err(PushError::Full(task)),
        };
        match pushed {
            Ok(()) => Step::Queued,
            Err(PushError::Closed(task)) => Step::TurnAway(task, RejectReason::ShutDown),
            Err(PushError::Full(task)) if self.room_is_coming(control) => Step::Yield(task),
            Err(PushError::Full(task)) if can_grow && !self.abilities.delays => {
                Step::StartWorker(task)
            }
            Err(PushError::Full(task)) => Step::TurnAway(task, RejectReason::Saturated),
        }
    }

    /// Pushes into the queue's capacity, or the place of a vacant task or an idle worker.
    pub(super) fn push_into_room(
        &self,
        control: &mut Control,
        task: Task,
    ) -> Result<(), PushError<Task>> {
        match self.queue().push_with_slack(task, control.slack()) {
            Err(PushError::Full(task))
                if control.vacant > 0 && self.was_denied_slack(control) && self.purge(control) =>
            {
                self.queue().push_with_slack(task, control.slack())
            }
            pushed => pushed,
        }
    }

    /// After a failed push: whether the queue's storage, not the bound, was the limit.
    fn was_denied_slack(&self, control: &Control) -> bool {
        let capacity = control.settings.capacity.unwrap_or(usize::MAX);
        self.queue().len() < capacity.saturating_add(control.slack())
    }

    fn room_is_coming(&self, control: &Control) -> bool {
        let on_its_way = control.idlers.settled() > 0 && !control.paused;
        on_its_way
            && control.line.is_empty()
            && !self.is_own_worker()
            && self.was_denied_slack(control)
            && self.queue().next().is_due()
    }

    fn await_worker<'a>(&'a self, control: Locked<'a>) -> Locked<'a> {
        drop(control);
        block_on_uninterrupted(self.milestones.until(|| {
            let control = self.lock();
            (!control.workers.is_empty() || control.starting.is_empty()).then_some(())
        }));
        self.lock()
    }
}
