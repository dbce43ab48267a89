//! When a periodic task runs next.

use std::time::Duration;

use super::work::{Step, Work};
use super::{Header, Outcome};
use crate::{Moment, ScheduleError, unwind};

/// The rhythm of a periodic task.
///
/// ```
/// use std::time::Duration;
/// use pool_api::Cadence;
///
/// let heartbeat = Cadence::fixed_rate(Duration::from_secs(5)).survive_panics();
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Cadence {
    period: Duration,
    rule: Rule,
    survive_panics: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rule {
    Rate,
    RateCatchingUp,
    Delay,
}

impl Cadence {
    /// Runs at the first due time plus whole periods. After a stall it runs once, late, and returns
    /// to that grid.
    pub const fn fixed_rate(period: Duration) -> Self {
        Self::new(period, Rule::Rate)
    }

    /// Like [`fixed_rate`](Self::fixed_rate), but makes up every missed run, as Java does.
    pub const fn fixed_rate_catching_up(period: Duration) -> Self {
        Self::new(period, Rule::RateCatchingUp)
    }

    /// Runs `delay` after the end of the last run.
    pub const fn fixed_delay(delay: Duration) -> Self {
        Self::new(delay, Rule::Delay)
    }

    /// Carries on after a run that panics. The panic still reaches the hooks and the log.
    pub const fn survive_panics(mut self) -> Self {
        self.survive_panics = true;
        self
    }

    const fn new(period: Duration, rule: Rule) -> Self {
        Self {
            period,
            rule,
            survive_panics: false,
        }
    }

    fn next(self, due: Moment, started: Moment, ended: Moment) -> Moment {
        match self.rule {
            Rule::Delay => ended + self.period,
            Rule::RateCatchingUp => due + self.period,
            Rule::Rate => {
                let past_grid = started.since(due).as_nanos() % self.period.as_nanos();
                started.max(due) + (self.period - Duration::from_nanos_u128(past_grid))
            }
        }
    }
}

/// What a periodic task wants after a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    /// Keep to the cadence.
    Continue,
    /// Run next this long from now. A fixed rate continues from there.
    After(Duration),
    /// End the series. The handle gives `Ok(())`.
    Stop,
}

pub(super) struct Periodic<F> {
    cadence: Cadence,
    work: F,
}

impl<F> Periodic<F> {
    pub(super) fn new(cadence: Cadence, work: F) -> Result<Self, ScheduleError> {
        if cadence.period.is_zero() {
            return Err(ScheduleError::ZeroPeriod);
        }
        Ok(Self { cadence, work })
    }
}

impl<F: FnMut() -> Repeat + Send + 'static> Work for Periodic<F> {
    type Output = ();

    const PERIODIC: bool = true;

    fn run(mut self, header: &Header) -> (Step<Self>, Outcome) {
        let started = header.now();
        let (repeat, outcome) = match unwind::catch(&mut self.work) {
            Ok(repeat) => (repeat, Outcome::Completed),
            Err(panic) if self.cadence.survive_panics => {
                let message = unwind::into_message(panic);
                (Repeat::Continue, Outcome::Panicked(message))
            }
            Err(panic) => {
                // Dropped before unwinding resumes, when a second panic would abort.
                unwind::contain("a task's destructor", || drop(self));
                std::panic::resume_unwind(panic)
            }
        };
        let due = header.due().unwrap_or(started);
        header.set_due(match repeat {
            Repeat::Stop => return (Step::Done(()), outcome),
            Repeat::After(delay) => header.now() + delay,
            Repeat::Continue => self.cadence.next(due, started, header.now()),
        });
        (Step::Again(self), outcome)
    }
}
