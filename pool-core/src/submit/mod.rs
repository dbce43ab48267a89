//! From `execute` to the queue, a new worker, or the rejection policy.

mod admission;
mod eviction;
mod line;
mod rejection;
mod rest;
mod waiting;

use std::cell::Cell;
use std::sync::Arc;

pub(crate) use line::Line;
use pool_api::host::Notes;
use pool_api::{
    Delayed, Moment, Prioritized, PushError, RejectReason, Rejected, Task, TaskInfo, Unrun,
};
pub(crate) use rest::LOOK_EVERY;

use self::admission::starts_by;
use crate::pool::Pool;
use crate::signals::Mode;
use crate::worker::Worker;

/// What a submitter is prepared to do for its task.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Patience {
    /// Wait for room, sleep, or run the task itself.
    Blocking,
    /// None of those.
    None,
}

pub(crate) type Pushed = Result<(), PushError<Task>>;

/// What the submitter needs to know of a task after it has given the task away.
#[derive(Clone)]
struct Receipt {
    notes: Option<Arc<Notes>>,
    priority: i32,
    due: Option<Moment>,
    /// The task must be held back, and the queue cannot do that.
    too_early: bool,
}

impl Pool {
    /// The fast path: `push`, fence, read one word.
    ///
    /// Inlined, it builds the task where the queue reads it. Each move of a task on its way down
    /// would cost a tenth of the whole.
    ///
    /// `own` is this thread's worker, if the caller knows that it is one of this pool's. That holds
    /// even while another executor, running inside a task, has replaced the thread's role.
    #[inline(always)]
    pub(crate) fn submit(
        &self,
        task: Task,
        patience: Patience,
        own: Option<&Worker>,
    ) -> Result<(), Rejected> {
        let routine = !self.signals.mode().any(Mode::SCREEN)
            && !self.sampler.may_pick_submission()
            && task.adopt_if_plain(self.id());
        if !routine {
            return self.submit_screened(task, patience, own);
        }
        self.sampler.pass_over_submission();
        match self.push(task, own) {
            Ok(()) => self.attend_to_task(),
            Err(unqueued) => return self.admit(unqueued.into_inner(), None, patience),
        }
        Ok(())
    }

    /// Pushes from any thread. One of the pool's own uses its lane.
    #[inline(always)]
    fn push(&self, task: Task, own: Option<&Worker>) -> Pushed {
        match own {
            Some(worker) => worker.push(task),
            None if self.is_own_worker() => self.push_from_worker(task),
            None => self.queue().push_with_slack(task, 0),
        }
    }

    fn push_from_worker(&self, task: Task) -> Pushed {
        match Worker::current() {
            Some(worker) => worker.push(task),
            None => self.queue().push_with_slack(task, 0),
        }
    }

    #[inline(never)]
    fn submit_screened(
        &self,
        task: Task,
        patience: Patience,
        own: Option<&Worker>,
    ) -> Result<(), Rejected> {
        self.screen(task, own, move |task, receipt| {
            self.admit(task, receipt, patience)
        })
    }

    pub(crate) async fn submit_async(&self, task: Task) -> Result<(), Rejected> {
        // Boxed, so that the future of a submission that need not wait is small.
        let mut admission = None;
        self.screen(task, None, |task, receipt| {
            admission = Some(Box::pin(self.admit_async(task, receipt.cloned())));
            Ok(())
        })?;
        match admission {
            Some(admission) => admission.await,
            None => Ok(()),
        }
    }

    /// Waits in line whenever the pool is saturated, and asks the policy only about other reasons.
    async fn admit_async(&self, mut task: Task, receipt: Option<Receipt>) -> Result<(), Rejected> {
        while let Err(turned) = self.place(task, false) {
            if turned.reason != RejectReason::Saturated {
                self.consult_policy(turned, Patience::None)?;
            } else if self.is_own_worker() {
                self.overflow(turned)?;
            } else if let Some(recalled) = self.join_line(turned, receipt.as_ref()).wait().await {
                task = recalled;
                continue;
            }
            break;
        }
        self.acknowledge(receipt.as_ref());
        Ok(())
    }

    /// Does whatever the task's attributes and the pool's mode call for, and pushes it. If a plain
    /// push will not do, the adopted task goes to `admit`, whose business it then is to acknowledge it.
    #[inline(always)]
    fn screen(
        &self,
        mut task: Task,
        own: Option<&Worker>,
        admit: impl FnOnce(Task, Option<&Receipt>) -> Result<(), Rejected>,
    ) -> Result<(), Rejected> {
        let mode = self.signals.mode();
        let receipt = match mode.any(Mode::PREPARE) || !task.is_plain() {
            true => Some(&self.prepare(&mut task)),
            false => None,
        };
        let due = receipt.and_then(|receipt| receipt.due);
        if self.adopt(&mut task, due) {
            if receipt.is_some_and(|receipt| receipt.too_early) {
                let refused = self.refuse_for(task, RejectReason::CannotDelay);
                return refused.inspect(|()| self.acknowledge(receipt));
            }
            let working = || own.is_some() || (self.is_own_worker() && Worker::current().is_some());
            let closing = mode.any(Mode::OWN_ONLY) && !working();
            let odd_timer = due.is_some() && (mode.any(Mode::OWN_ONLY) || !self.abilities.delays);
            if mode.any(Mode::ADMIT_LOCKED) || closing || odd_timer {
                return admit(task, receipt);
            }
            match (self.push(task, own), due) {
                (Ok(()), None) => self.attend_to_task(),
                (Ok(()), Some(due)) => self.attend_to_timer(due),
                (Err(unqueued), _) => return admit(unqueued.into_inner(), receipt),
            }
        }
        self.acknowledge(receipt);
        Ok(())
    }

    /// Starts the task's clocks and lets the hooks see it.
    #[inline(always)]
    fn prepare(&self, task: &mut Task) -> Receipt {
        // One reading of the clock, so that whether a short delay is refused is no matter of timing.
        let reading = Cell::new(None);
        let now = || reading.get().unwrap_or_else(|| read_clock(&reading));
        task.start_clocks(self.signals.queue_deadline.get(), now);
        let too_early = !self.abilities.delays && !starts_by(task, now);
        self.hooks().capture(task);
        Receipt {
            notes: task.notes().cloned(),
            priority: task.urgency(),
            due: task.due(),
            too_early,
        }
    }

    #[inline(always)]
    fn acknowledge(&self, receipt: Option<&Receipt>) {
        let Some(receipt) = receipt else { return };
        let notes = receipt.notes.as_deref();
        if let Some(expires) = notes.and_then(Notes::expires) {
            self.expire_by(expires);
        }
        let info = || TaskInfo {
            priority: receipt.priority,
            ..Notes::info_of(notes)
        };
        self.hooks()
            .each("task_accepted", |hook| hook.task_accepted(info()));
    }

    /// Returns false, having counted it, if the task was cancelled before it got here.
    #[inline(always)]
    fn adopt(&self, task: &mut Task, due: Option<Moment>) -> bool {
        // A periodic task keeps its stamp, so its runs stay timed however short they are.
        if self
            .sampler
            .picks_submission(due.is_some() && !task.is_periodic())
        {
            task.stamp(due.unwrap_or_else(Moment::now));
        }
        let adopted = task.adopt(self.id());
        if !adopted {
            self.count_cancelled_on_arrival(task);
        }
        adopted
    }

    #[cold]
    fn count_cancelled_on_arrival(&self, task: &Task) {
        self.lock().totals.count_unrun(Unrun::Cancelled);
        self.hooks().unrun(task.info(), Unrun::Cancelled);
    }

    #[inline(always)]
    fn attend_to_task(&self) {
        if self.signals.unattended_after_fence() {
            self.attend();
        }
    }

    #[inline]
    fn attend_to_timer(&self, due: Moment) {
        if self.signals.unattended_after_fence() && !self.signals.is_watched(due) {
            self.attend();
        }
        // A closing pool leaves its queue open, so this timer may have missed the sweep.
        if self.signals.mode().any(Mode::OWN_ONLY) {
            self.cancel_unwanted_timers(self.lock());
        }
    }

    #[inline(never)]
    fn admit(
        &self,
        task: Task,
        receipt: Option<&Receipt>,
        patience: Patience,
    ) -> Result<(), Rejected> {
        self.place(task, false)
            .or_else(|turned| self.consult_policy(turned, patience))?;
        self.acknowledge(receipt);
        Ok(())
    }
}

/// What a `LazyCell` would do, but inlined: that one makes a call for each timer.
#[inline]
fn read_clock(reading: &Cell<Option<Moment>>) -> Moment {
    let now = Moment::now();
    reading.set(Some(now));
    now
}
