//! Busy-waiting, only where it has lately paid.

use std::cell::Cell;
use std::hint::spin_loop;
use std::time::Duration;

use crate::Moment;
use crate::sync::{CAN_SPIN, thread_local};

/// About what it costs to put a thread to sleep and wake it again.
const BUDGET: Duration = Duration::from_micros(20);
const POLLS_PER_CLOCK_READ: u32 = 32;

/// Remembers whether spinning has been worth it.
///
/// Each spin that runs out doubles the number of waits that go straight to sleep, up to 255. So
/// under a trickle, or when the awaited thread has no CPU, next to nothing is burnt. It never
/// yields: on a busy machine that gives away a whole time slice.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spin {
    skips_left: u8,
    penalty: u8,
}

impl Spin {
    /// Polls `ready` for up to 20 µs, or not at all. Returns whether it turned true.
    #[inline]
    pub fn until(&mut self, mut ready: impl FnMut() -> bool) -> bool {
        self.gamble(|| {
            let mut deadline = None;
            loop {
                for _ in 0..POLLS_PER_CLOCK_READ {
                    spin_loop();
                    if ready() {
                        return true;
                    }
                }
                let now = Moment::now();
                if now > *deadline.get_or_insert(now + BUDGET) {
                    return false;
                }
            }
        })
    }

    /// Runs some other busy wait, which returns whether it paid, unless it has lately not.
    #[inline]
    pub fn gamble(&mut self, busy_wait: impl FnOnce() -> bool) -> bool {
        if !CAN_SPIN || self.skips_left > 0 {
            self.skips_left = self.skips_left.saturating_sub(1);
            return false;
        }
        let paid = busy_wait();
        if paid {
            self.penalty /= 2;
        } else {
            self.skips_left = self.penalty;
            self.penalty = self.penalty.saturating_mul(2) | 1;
        }
        paid
    }

    /// [`until`](Self::until), with a record that all waits on this thread share.
    #[inline]
    pub fn briefly(ready: impl FnMut() -> bool) -> bool {
        thread_local! {
            static RECORD: Cell<Spin> = const { Cell::new(Spin { skips_left: 0, penalty: 0 }) };
        }
        let mut record = RECORD.with(Cell::get);
        let paid = record.until(ready);
        RECORD.with(|cell| cell.set(record));
        paid
    }
}
