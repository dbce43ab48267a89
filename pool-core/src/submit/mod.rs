//! From `execute` to the queue, a new worker, or the rejection policy.

mod admission;
mod eviction;
mod line;
mod rejection;
mod rest;
mod waiting;

use std::cell::LazyCell;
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

/// What the submitter needs to know of a task after it has given the task away.
struct Receipt {
    notes: Option<Arc<Notes>>,
    priority: i32,
    due: Option<Moment>,
    /// The task must be held back, and the queue cannot do that.
    too_early: bool,
}

impl Pool {
    /// The fast path is: push, fence, read one word.
    ///
    /// It is one function, and its helpers borrow the task, because each move of a task on its way
    /// down costs a tenth of the whole.
    pub(crate) fn submit(&self, mut task: Task, patience: Patience) -> Result<(), Rejected> {
        let mode = self.signals.mode();
        let plain = !mode.any(Mode::PREPARE) && task.is_plain();
        let receipt = (!plain).then(|| self.prepare(&mut task));
        let due = receipt.as_ref().and_then(|receipt| receipt.due);
        if self.adopt(&mut task, due) {
            let worker = self.is_own_worker().then(Worker::current).flatten();
            let closing = mode.any(Mode::OWN_ONLY) && worker.is_none();
            let odd_timer = due.is_some() && (mode.any(Mode::OWN_ONLY) || !self.abilities.delays);
            let pushed = match worker.as_deref().and_then(Worker::lane) {
                _ if mode.any(Mode::ADMIT_LOCKED) || closing || odd_timer => {
                    Err(PushError::Closed(task))
                }
                Some(lane) => lane.push(task),
                None => self.queue().push_with_slack(task, 0),
            };
            match (pushed, due) {
                (Ok(()), None) if self.signals.unattended_after_fence() => self.attend(),
                (Ok(()), None) => {}
                (Ok(()), Some(due)) => self.attend_to_timer(due),
                (Err(unqueued), _) => {
                    self.admit(unqueued.into_inner(), receipt.as_ref(), patience)?
                }
            }
        }
        if let Some(receipt) = receipt {
            self.acknowledge(&receipt);
        }
        Ok(())
    }

    /// Waits in line whenever the pool is saturated, and asks the policy only about other reasons.
    pub(crate) async fn submit_async(&self, mut task: Task) -> Result<(), Rejected> {
        let receipt = self.prepare(&mut task);
        let mut unplaced = self.adopt(&mut task, receipt.due).then_some(task);
        if let Some(task) = unplaced.take_if(|_| receipt.too_early) {
            self.refuse_for(task, RejectReason::CannotDelay)?;
        }
        if receipt.due.is_none() && !self.signals.mode().any(Mode::ADMIT_LOCKED | Mode::OWN_ONLY) {
            let pushed = unplaced.map(|task| self.queue().push(task));
            unplaced = pushed.and_then(Result::err).map(PushError::into_inner);
            if self.signals.unattended_after_fence() {
                self.attend();
            }
        }
        while let Some(task) = unplaced.take() {
            let Err(turned) = self.place(task, false) else {
                break;
            };
            if turned.reason != RejectReason::Saturated {
                self.consult_policy(turned, Patience::None)?;
            } else if self.is_own_worker() {
                self.overflow(turned)?;
            } else {
                unplaced = self.join_line(turned, Some(&receipt)).wait().await;
            }
        }
        self.acknowledge(&receipt);
        Ok(())
    }

    /// Starts the task's clocks and lets the hooks see it.
    #[inline(never)]
    fn prepare(&self, task: &mut Task) -> Receipt {
        // One reading of the clock, so that whether a short delay is refused is no matter of timing.
        let now = LazyCell::new(Moment::now);
        task.start_clocks(self.signals.queue_deadline.get(), || *now);
        let too_early = !self.abilities.delays && !starts_by(task, || *now);
        self.hooks().capture(task);
        Receipt {
            notes: task.notes().cloned(),
            priority: task.urgency(),
            due: task.due(),
            too_early,
        }
    }

    #[inline(never)]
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
    #[inline(always)]
    fn adopt(&self, task: &mut Task, due: Option<Moment>) -> bool {
        if self.sampler.picks_submission() {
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

    #[inline(never)]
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
        if receipt.is_some_and(|receipt| receipt.too_early) {
            return self.refuse_for(task, RejectReason::CannotDelay);
        }
        self.place(task, false)
            .or_else(|turned| self.consult_policy(turned, patience))
    }
}
