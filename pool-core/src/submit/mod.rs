//! From `execute` to the queue, a new worker, or the rejection policy.

mod admission;
mod line;
mod rejection;

use std::sync::Arc;

pub(crate) use line::Line;
use pool_api::host::Notes;
use pool_api::{Delayed, Moment, PushError, RejectReason, Rejected, Task, TaskInfo, Unrun};

use self::admission::TurnedAway;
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

/// What the submitter needs to know of a task after it has given the task away.
struct Receipt {
    notes: Option<Arc<Notes>>,
    priority: i32,
}

impl Pool {
    #[inline]
    pub(crate) fn submit(&self, mut task: Task, patience: Patience) -> Result<(), Rejected> {
        let mode = self.signals.mode();
        if mode.any(Mode::PREPARE) || !task.is_plain() {
            return self.submit_prepared(task, patience);
        }
        if !self.adopt(&mut task) {
            return Ok(());
        }
        self.push(task, mode)
            .or_else(|task| self.admit(task, patience))
    }

    /// The way in for a task with attributes, and for every task of a pool with hooks.
    #[inline(never)]
    fn submit_prepared(&self, task: Task, patience: Patience) -> Result<(), Rejected> {
        let (task, receipt) = self.prepare(task)?;
        if let Some(task) = task {
            let pushed = self.push(task, self.signals.mode());
            pushed.or_else(|task| self.admit(task, patience))?;
        }
        self.acknowledge(&receipt);
        Ok(())
    }

    /// Waits in line whenever the pool is saturated, and asks the policy only about other reasons.
    pub(crate) async fn submit_async(&self, task: Task) -> Result<(), Rejected> {
        let (task, receipt) = self.prepare(task)?;
        let mut unplaced = task.and_then(|task| self.push(task, self.signals.mode()).err());
        while let Some(task) = unplaced.take() {
            let Err(turned) = self.place(task, false) else {
                break;
            };
            if turned.reason != RejectReason::Saturated {
                self.consult_policy(turned, Patience::None)?;
            } else if self.is_own_worker() {
                self.overflow(turned)?;
            } else {
                unplaced = self.join_line(turned).wait().await;
            }
        }
        self.acknowledge(&receipt);
        Ok(())
    }

    /// Starts the task's clocks and lets the hooks see it. There is no task left to place if its
    /// handle had already cancelled it.
    fn prepare(&self, mut task: Task) -> Result<(Option<Task>, Receipt), Rejected> {
        task.start_clocks(self.signals.queue_deadline.get(), Moment::now);
        self.hooks().capture(&mut task);
        let receipt = Receipt {
            notes: task.notes().cloned(),
            priority: task.info().priority,
        };
        if !self.adopt(&mut task) {
            return Ok((None, receipt));
        }
        let early = || task.due().is_some_and(|due| due > Moment::now());
        if !self.abilities.delays && (task.is_periodic() || early()) {
            let turned = TurnedAway::new(self, &self.lock(), task, RejectReason::CannotDelay);
            return self.refuse(turned).map(|()| (None, receipt));
        }
        Ok((Some(task), receipt))
    }

    fn acknowledge(&self, receipt: &Receipt) {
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
    #[inline]
    fn adopt(&self, task: &mut Task) -> bool {
        if self.sampler.picks_submission() {
            task.stamp(Moment::now());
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

    /// The fast path: push, fence, read one word. It gives the task back if there is more to decide.
    #[inline]
    fn push(&self, task: Task, mode: Mode) -> Result<(), Task> {
        let own = self.is_own_worker();
        let closing = mode.any(Mode::OWN_ONLY) && (!own || !task.is_plain());
        if closing || mode.any(Mode::ADMIT_LOCKED) {
            return Err(task);
        }
        let pushed = match own {
            true => Worker::push(self, task),
            false => self.queue().push_with_slack(task, 0),
        };
        pushed.map_err(PushError::into_inner)?;
        if self.signals.unattended_after_fence() {
            self.tend(self.lock());
        }
        // A closing pool leaves its queue open, so this timer may have missed the sweep.
        if self.abilities.delays
            && !mode.any(Mode::OWN_ONLY)
            && self.signals.mode().any(Mode::OWN_ONLY)
        {
            self.cancel_unwanted_timers(self.lock());
        }
        Ok(())
    }

    #[inline(never)]
    fn admit(&self, task: Task, patience: Patience) -> Result<(), Rejected> {
        self.place(task, false)
            .or_else(|turned| self.consult_policy(turned, patience))
    }
}
