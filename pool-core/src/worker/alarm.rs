//! Waking on time for a timer.

use std::cell::Cell;
use std::hint::spin_loop;

use pool_api::sync::{CAN_SPIN, Parker};
use pool_api::wait::park_until;
use pool_api::{Moment, Next, Queue, Task};

/// In nanoseconds. Two steps up for a late waking and one down for an early one settle where two
/// in three are early.
const STEP: u64 = 1_000;
const LONGEST_LEAD: u64 = 50 * STEP;

/// A thread wakes some time after it asked to. This learns how long, asks for that much earlier, and
/// spins for what is left.
#[derive(Default)]
pub(super) struct Alarm {
    lead: Cell<u64>,
}

impl Alarm {
    /// Returns at `due`, or sooner if it is woken while parked or the queue's next item changes.
    pub(super) fn wait(&self, parker: &Parker, due: Moment, queue: &dyn Queue<Task>) {
        if !CAN_SPIN {
            return park_until(parker, due);
        }
        let early = Moment::from_nanos(due.as_nanos().saturating_sub(self.lead.get()));
        if Moment::now() < early {
            park_until(parker, early);
        }
        // With no time to park it counts as early, so that close timers wear a long lead down.
        self.lead.set(match Moment::now() {
            woken if woken < early => return,
            in_time if in_time < due => self.lead.get().saturating_sub(STEP),
            _ => LONGEST_LEAD.min(self.lead.get() + 2 * STEP),
        });
        while queue.next() == Next::At(due) && Moment::now() < due {
            spin_loop();
        }
    }
}

/// Linux lets a timed sleep run 50 µs over by default, to batch wake-ups.
pub(super) fn sharpen_timers() {
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::thread::set_current_timer_slack(std::num::NonZeroU64::new(1)) {
        log::debug!("timers may run late: could not lower the timer slack: {error}");
    }
}
