//! Asking the policy about a task that was turned away, and doing what it says.

use std::time::Duration;

use pool_api::host::contain;
use pool_api::wait::{Spin, Stopped, block_on};
use pool_api::{
    Eviction, Moment, Outcome, PoolState, RejectReason, Rejected, Rejection, RunTiming, Task,
    Unrun, Verdict,
};

use super::Patience;
use super::admission::{TurnedAway, starts_now};
use crate::pool::Pool;

/// What is left to do after acting on a verdict.
enum Then {
    Done(Result<(), Rejected>),
    Retry(Task),
}

impl Pool {
    pub(super) fn consult_policy(
        &self,
        mut turned: TurnedAway,
        patience: Patience,
    ) -> Result<(), Rejected> {
        let began = Moment::now();
        let mut waited = Duration::ZERO;
        for attempt in 1.. {
            let verdict = self.ask(&mut turned, attempt, waited);
            let task = match self.act(verdict, turned, patience, began) {
                Then::Done(result) => return result,
                Then::Retry(task) => task,
            };
            match self.place(task, false) {
                Ok(()) => break,
                Err(again) => turned = again,
            }
            waited = Moment::now().since(began);
        }
        Ok(())
    }

    fn ask(&self, turned: &mut TurnedAway, attempt: u32, waited: Duration) -> Verdict {
        let policy = turned.policy.take();
        let Some(policy) = policy.filter(|_| turned.reason != RejectReason::CannotDelay) else {
            return Verdict::Refuse;
        };
        let mut rejection = Rejection::new(turned.reason, &self.name);
        rejection.load = turned.load;
        rejection.task = turned.task.info();
        rejection.attempt = attempt;
        rejection.waited = waited;
        let verdict = contain("the rejection policy", || policy.decide(&rejection));
        // If the policy has been replaced meanwhile, this runs its destructor.
        contain("the rejection policy's destructor", || drop(policy));
        let cause = match verdict {
            None => Some("the rejection policy panicked".to_owned()),
            Some(Verdict::EvictAndRetry | Verdict::RetryAfter(_))
                if attempt > Verdict::MAX_RETRIES =>
            {
                Some(format!("the policy retried {} times", Verdict::MAX_RETRIES))
            }
            Some(verdict) => {
                turned.cause = rejection.take_explanation().or(turned.cause.take());
                return verdict;
            }
        };
        turned.cause = cause;
        Verdict::Refuse
    }

    fn act(&self, verdict: Verdict, turned: TurnedAway, patience: Patience, began: Moment) -> Then {
        let blocking = patience == Patience::Blocking;
        match verdict {
            Verdict::Persisted => self.drop_task(turned.task, Unrun::Persisted),
            _ if turned.reason == RejectReason::ShutDown => Then::Done(self.refuse(turned)),
            Verdict::Discard => self.drop_task(turned.task, Unrun::Discarded),
            Verdict::EvictAndRetry => self.evict_for(turned),
            Verdict::RunOnCaller if blocking && starts_now(&turned.task) => {
                self.run_on_caller(turned.task)
            }
            Verdict::Wait(_) if blocking && self.is_own_worker() => {
                Then::Done(self.overflow(turned))
            }
            // With no worker, no room will ever come.
            Verdict::Wait(limit)
                if blocking && turned.load.pool_size > 0 && !self.depends_on_caller() =>
            {
                self.wait_for_room(turned, began + limit)
            }
            Verdict::RetryAfter(delay) if blocking => self.sleep_before_retry(turned, delay),
            _ => Then::Done(self.refuse(turned)),
        }
    }

    /// Returns the task in an error, unless its handle has cancelled it meanwhile.
    pub(super) fn refuse(&self, mut turned: TurnedAway) -> Result<(), Rejected> {
        if !turned.task.release() {
            self.lock().vacant -= 1;
            return Ok(());
        }
        let (info, reason) = (turned.task.info(), turned.reason);
        self.lock().totals.count_refusal(reason);
        self.hooks()
            .each("task_refused", |hook| hook.task_refused(info, reason));
        let error = Rejected::new(turned.task, reason).by_pool(&self.name, turned.load);
        Err(turned.cause.into_iter().fold(error, Rejected::because))
    }

    fn refuse_for(&self, task: Task, reason: RejectReason) -> Result<(), Rejected> {
        let turned = TurnedAway::new(self, &self.lock(), task, reason);
        self.refuse(turned)
    }

    fn drop_task(&self, task: Task, why: Unrun) -> Then {
        self.end_unrun(self.lock(), [task], why);
        Then::Done(Ok(()))
    }

    /// Evicts and pushes in one step, so that the victim is not dropped for another submitter.
    fn evict_for(&self, turned: TurnedAway) -> Then {
        let mut control = self.lock();
        if !control.accepts(self.is_own_worker()) {
            return Then::Retry(turned.task);
        }
        // Room may have come while the policy was deciding.
        let task = match self.push_into_room(&mut control, turned.task) {
            Ok(()) => {
                self.tend(control);
                return Then::Done(Ok(()));
            }
            Err(full) => full.into_inner(),
        };
        // One out, one in, even if the queue is above a bound that has been lowered.
        let excess = self
            .queue()
            .len()
            .saturating_sub(control.settings.capacity.unwrap_or(usize::MAX));
        let victim = loop {
            match self.queue().evict(&task) {
                Eviction::Evicted(victim) => match control.claim(victim) {
                    Some(victim) => break victim,
                    None => continue,
                },
                Eviction::Newcomer => {
                    self.end_unrun(control, [task], Unrun::Discarded);
                    return Then::Done(Ok(()));
                }
                // Workers have emptied the queue since the push failed.
                Eviction::Nothing
                    if turned.reason == RejectReason::Saturated
                        && turned.load.queue_capacity != Some(0)
                        && self.queue().is_empty() =>
                {
                    return Then::Retry(task);
                }
                Eviction::Nothing => {
                    drop(control);
                    return Then::Done(self.refuse(TurnedAway { task, ..turned }));
                }
            }
        };
        let pushed = self
            .queue()
            .push_with_slack(task, control.slack().max(excess));
        self.abandon(control, vec![victim], Unrun::Discarded);
        pushed.map_or_else(
            |full| Then::Retry(full.into_inner()),
            |()| Then::Done(Ok(())),
        )
    }

    fn run_on_caller(&self, task: Task) -> Then {
        let claimed = self.lock().claim(task);
        if let Some(mut task) = claimed {
            if task.has_expired() {
                self.abandon(self.lock(), vec![task], Unrun::Expired);
                return Then::Done(Ok(()));
            }
            let outcome =
                self.hooks()
                    .run_between(&mut task.by_ref(), &[], || {}, RunTiming::default);
            let totals = &mut self.lock().totals;
            totals.ran_on_caller += 1;
            match outcome {
                Outcome::Panicked(_) => totals.panicked += 1,
                Outcome::Failed(_) | Outcome::Completed => totals.completed += 1,
            }
            totals.failed += u64::from(matches!(outcome, Outcome::Failed(_)));
        }
        Then::Done(Ok(()))
    }

    /// What a pool's own task does instead of waiting for room that only it can make.
    pub(super) fn overflow(&self, turned: TurnedAway) -> Result<(), Rejected> {
        if !self.abilities.overflows {
            return self.refuse_for(turned.task, RejectReason::WouldDeadlock);
        }
        self.place(turned.task, true)
            .or_else(|turned| self.refuse(turned))
    }

    fn wait_for_room(&self, mut turned: TurnedAway, deadline: Moment) -> Then {
        if self.rest(&turned.load, deadline) {
            match self.place(turned.task, false) {
                Ok(()) => return Then::Done(Ok(())),
                Err(again) if again.reason == turned.reason && again.recalls == turned.recalls => {
                    turned = again
                }
                Err(changed) => return Then::Retry(changed.task),
            }
        }
        let (reason, cause) = (turned.reason, turned.cause.take());
        let mut place = self.join_line(turned);
        Spin::briefly(|| place.line_is_gone());
        let stopped = match block_on(place.wait(), deadline) {
            Ok(None) => return Then::Done(Ok(())),
            Ok(Some(recalled)) => return Then::Retry(recalled),
            Err(stopped) => stopped,
        };
        Then::Done(place.leave().map_or(Ok(()), |task| match stopped {
            Stopped::Interrupted => self.refuse_for(task, RejectReason::Interrupted),
            Stopped::TimedOut => self.refuse_for(task, reason).map_err(|error| {
                error.because(cause.unwrap_or_else(|| "timed out waiting for room".to_owned()))
            }),
        }))
    }

    /// Shutdown cuts the sleep short, since the answer is then known.
    fn sleep_before_retry(&self, turned: TurnedAway, delay: Duration) -> Then {
        let shut_down = || (self.state() != PoolState::Running).then_some(());
        let closing = self.is_own_worker() && shut_down().is_some();
        let sleep = self.milestones.until(|| shut_down().filter(|()| !closing));
        match block_on(sleep, Moment::after(delay)) {
            Err(Stopped::Interrupted) => {
                Then::Done(self.refuse_for(turned.task, RejectReason::Interrupted))
            }
            _ => Then::Retry(turned.task),
        }
    }
}
