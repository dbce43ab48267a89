//! Letting a long queue drain before waiting in line for it.
//!
//! The line admits a task, and wakes its submitter, for every place that comes free. Behind a long
//! queue that is a context switch per task, for no gain: the workers have plenty to do. So the
//! submitter first rests until the queue is half empty, or for a millisecond, and then finds room
//! for many. A missed wake-up here costs no more than that millisecond.

use std::time::Duration;

use pool_api::wait::{Spin, block_on};
use pool_api::{Load, Moment};

use crate::control::Control;
use crate::pool::Pool;
use crate::signals::Mode;

const LONGEST_REST: Duration = Duration::from_millis(1);
/// Reading the length takes a cache line from the workers, so it is not done on every poll or pop.
pub(crate) const LOOK_EVERY: u64 = 16;

impl Pool {
    /// Returns whether it rested, which it does only behind a long queue and an empty line.
    pub(super) fn rest(&self, load: &Load, deadline: Moment) -> bool {
        if self.signals.mode().any(Mode::TIGHT | Mode::CROWDED) {
            return false;
        }
        let half_empty = || self.queue().len() <= load.queue_capacity.unwrap_or(0) / 2;
        let mut polls = 0_u64;
        let drained_soon = Spin::briefly(|| {
            polls += 1;
            polls.is_multiple_of(LOOK_EVERY) && half_empty()
        });
        if !drained_soon {
            let mut control = self.lock();
            control.resting = true;
            self.tend(control);
            let relieved = self
                .relief
                .until(|| (!self.signals.mode().any(Mode::RESTING)).then_some(()));
            if block_on(relieved, deadline.min(Moment::after(LONGEST_REST))).is_err() {
                // Others may be resting too. They only go on to their own time limits.
                let mut control = self.lock();
                control.resting = false;
                self.publish(&control);
            }
        }
        true
    }

    /// For a worker that has seen [`Mode::RESTING`].
    #[cold]
    pub(crate) fn relieve_if_half_empty(&self) {
        if self.queue().len() <= self.signals.low_water() {
            self.attend();
        }
    }

    /// Ends the rest if the queue is half empty, and returns whether it did.
    pub(crate) fn end_rest(&self, control: &mut Control) -> bool {
        let over = control.resting && self.queue().len() <= self.signals.low_water();
        control.resting &= !over;
        over
    }
}
