//! The trait of a scheduler, and the workloads for it.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::counting::live_bytes;
use crate::footprint::resident_bytes;
use crate::latency::Latencies;
use crate::meter::timed;
use crate::tally::Tally;
use crate::throughput::near_empty;
use crate::{Sample, leak};

const WARM_UP: u64 = 10_000;

/// Something that runs closures later.
pub trait Timers {
    /// What cancels a timer. Dropping it leaves the timer pending.
    type Handle;

    /// Runs `task` after `delay`.
    fn schedule(&self, delay: Duration, task: impl FnOnce() + Send + 'static) -> Self::Handle;

    /// Cancels a pending timer.
    fn cancel(&self, handle: Self::Handle);

    /// Waits for whatever work the calls so far have left to other threads.
    fn catch_up(&self) {}
}

/// A workload for [`Timers`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TimerLoad {
    /// Schedule this many distant timers, then cancel them all.
    Churn(u64),
    /// The bytes still allocated for each of this many timers, once all are cancelled.
    Residue(u64),
    /// Resident bytes for each of this many pending timers.
    Memory(u64),
    /// How late this many timers start, when they are about a millisecond apart.
    Lateness(u64),
}

/// Measures `timers`.
pub fn run_timers(timers: &impl Timers, load: TimerLoad) -> Result<Sample> {
    match load {
        TimerLoad::Churn(count) => {
            churn(timers, WARM_UP);
            timed(|| Ok(churn(timers, count)))
        }
        TimerLoad::Residue(count) => {
            churn(timers, 1);
            let before = live_bytes()?;
            churn(timers, count);
            Ok(Sample::share((live_bytes()? - before).max(0.0), count))
        }
        TimerLoad::Memory(count) => {
            churn(timers, 1);
            let before = resident_bytes()?;
            distant(timers, count).for_each(drop);
            timers.catch_up();
            Ok(Sample::share(resident_bytes()? - before, count))
        }
        TimerLoad::Lateness(count) => {
            lateness(timers, 20)?;
            lateness(timers, count)
        }
    }
}

/// Schedules timers that are due in one to two hours, in random order.
fn distant<T: Timers>(timers: &T, count: u64) -> impl Iterator<Item = T::Handle> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(move |n| {
        let delay = Duration::from_millis(random.u64(3_600_000..7_200_000));
        timers.schedule(delay, near_empty::<1>(n))
    })
}

fn churn(timers: &impl Timers, count: u64) -> u64 {
    let handles: Vec<_> = distant(timers, count).collect();
    handles.into_iter().for_each(|handle| timers.cancel(handle));
    timers.catch_up();
    count
}

fn lateness(timers: &impl Timers, count: u64) -> Result<Sample> {
    // No multiple of a millisecond, so that the timers fall all over a wheel's tick.
    const SPACING: Duration = Duration::from_micros(1_037);
    let latencies = leak(Latencies::default());
    let sample = timed(|| {
        let tally = Tally::start(|| 0);
        let delay = |n: u64| SPACING * (n as u32 + 5);
        for delay in (0..count).map(delay) {
            timers.schedule(delay, latencies.probe(Instant::now() + delay));
        }
        // Polling meanwhile would keep a core awake, and make everyone look more punctual.
        std::thread::sleep(delay(count));
        tally.settle(count)
    })?;
    Ok(sample.with_latencies(latencies.take()))
}
