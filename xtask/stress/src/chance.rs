//! Random choices and delays.

use std::time::{Duration, Instant};
use std::{hint, thread};

/// Longer than any run.
pub(crate) const DISTANT: Duration = Duration::from_secs(1 << 30);

pub(crate) fn one_in(n: u32) -> bool {
    fastrand::u32(..n) == 0
}

pub(crate) fn pick<T, const N: usize>(options: [T; N]) -> T {
    fastrand::choice(options).expect("there is something to pick")
}

/// Up to a millisecond, and as likely to be a few microseconds as a few hundred.
pub(crate) fn moment() -> Duration {
    Duration::from_nanos(fastrand::u64(1..1 << fastrand::u32(10..=20)))
}

/// Shifts this thread against the others: mostly by about as long as an idle worker spins.
pub(crate) fn jitter() {
    match fastrand::u8(..16) {
        0 => thread::sleep(moment()),
        1 => thread::yield_now(),
        2..6 => {
            let until = Instant::now() + moment() / 16;
            while Instant::now() < until {
                hint::spin_loop();
            }
        }
        _ => {}
    }
}
