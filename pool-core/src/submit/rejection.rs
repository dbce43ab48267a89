//! Asking the policy about a task that was turned away, and doing what it says.

use std::time::Duration;

use pool_api::host::contain;
use pool_api::{
    Moment, Outcome, RejectReason, Rejected, Rejection, RunTiming, Task, Unrun, Verdict,
};

use super::Patience;
use super::admission::{TurnedAway, starts_by};
use crate::pool::Pool;

/// What is left to do after acting on a verdict.
pub(super) enum Then {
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
            // A policy may store a payload, so no handle may say `Cancelled` while it decides.
            let storable = turned.task.info().payload.is_some();
            if storable && turned.task.claim_in_place().is_none() {
                return self.refuse(turned);
            }
            let verdict = self.ask(&mut turned, attempt, waited);
            if storable && verdict != Verdict::Persisted {
                let Some(task) = self.unclaim(turned.task) else {
                    break;
                };
                turned.task = task;
            }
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

    /// Lets a claimed task wait again, or ends it if its handle has cancelled it meanwhile.
    fn unclaim(&self, task: Task) -> Option<Task> {
        let cancelled = |task| self.abandon(self.lock(), vec![task], Unrun::Cancelled);
        task.claim()?.unclaim().map_err(cancelled).ok()
    }

    fn ask(&self, turned: &mut TurnedAway, attempt: u32, waited: Duration) -> Verdict {
        let Some(policy) = turned.policy.take() else {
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
            Verdict::RunOnCaller if blocking && starts_by(&turned.task, Moment::now) => {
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

    pub(super) fn refuse_for(&self, task: Task, reason: RejectReason) -> Result<(), Rejected> {
        let turned = TurnedAway::new(self, &self.lock(), task, reason);
        self.refuse(turned)
    }

    fn drop_task(&self, task: Task, why: Unrun) -> Then {
        self.end_unrun(self.lock(), [task], why);
        Then::Done(Ok(()))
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
}
