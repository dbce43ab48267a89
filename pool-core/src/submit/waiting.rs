//! The verdicts that keep a submitter: waiting for room, and sleeping before a retry.

use std::time::Duration;

use pool_api::wait::{Spin, Stopped, block_on};
use pool_api::{Moment, PoolState, RejectReason, Rejected};

use super::admission::TurnedAway;
use super::rejection::Then;
use crate::pool::Pool;

impl Pool {
    /// What a pool's own task does instead of waiting for room that only it can make.
    pub(super) fn overflow(&self, turned: TurnedAway) -> Result<(), Rejected> {
        if !self.abilities.overflows {
            return self.refuse_for(turned.task, RejectReason::WouldDeadlock);
        }
        self.place(turned.task, true)
            .or_else(|turned| self.refuse(turned))
    }

    pub(super) fn wait_for_room(&self, mut turned: TurnedAway, deadline: Moment) -> Then {
        if self.rest(&turned.load, deadline) {
            match self.place(turned.task, false) {
                Ok(()) => return Then::Done(Ok(())),
                Err(again) if again.reason == turned.reason && again.recalls == turned.recalls => {
                    turned = TurnedAway {
                        cause: turned.cause,
                        ..again
                    };
                }
                Err(changed) => return Then::Retry(changed.task),
            }
        }
        let (reason, cause) = (turned.reason, turned.cause.take());
        let mut place = self.join_line(turned, None);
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
    pub(super) fn sleep_before_retry(&self, turned: TurnedAway, delay: Duration) -> Then {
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
