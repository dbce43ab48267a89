//! Counting finished tasks without making threads share a cache line.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use crossbeam_utils::CachePadded;

/// How long a pool may finish nothing before its tasks count as lost.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

static COUNTERS: Mutex<Vec<&'static AtomicU64>> = Mutex::new(Vec::new());

thread_local! {
    static MINE: &'static AtomicU64 = {
        let counter = crate::leak(CachePadded::new(AtomicU64::new(0)));
        COUNTERS.lock().expect("nothing panics under the lock").push(counter);
        counter
    };
}

/// Counts one finished task.
#[inline]
pub(crate) fn count() {
    MINE.with(|mine| mine.store(mine.load(Relaxed) + 1, Release));
}

fn total() -> u64 {
    let counters = COUNTERS.lock().expect("nothing panics under the lock");
    counters.iter().map(|counter| counter.load(Acquire)).sum()
}

/// Accounts for every task offered from now on.
pub(crate) struct Tally<F> {
    start: Instant,
    ran_before: u64,
    turned_away: F,
    turned_away_before: u64,
}

impl<F: Fn() -> u64> Tally<F> {
    /// `turned_away` gives how many tasks the pool has so far refused or discarded.
    pub(crate) fn start(turned_away: F) -> Self {
        Self {
            start: Instant::now(),
            ran_before: total(),
            turned_away_before: turned_away(),
            turned_away,
        }
    }

    /// Waits until each of `offered` tasks has run or been turned away, and returns how many ran.
    pub(crate) fn settle(self, offered: u64) -> Result<u64> {
        let mut progress = (0, Instant::now());
        loop {
            let ran = total() - self.ran_before;
            let ended = ran + (self.turned_away)() - self.turned_away_before;
            ensure!(ended <= offered, "{ended} tasks ended, of {offered}");
            if ended == offered {
                return Ok(ran);
            }
            if ended > progress.0 {
                progress = (ended, Instant::now());
            }
            let left = offered - ended;
            ensure!(
                progress.1.elapsed() < PATIENCE,
                "{left} of {offered} tasks never ran"
            );
            // Spinning would take a core from the workers, so nap, and less as the end nears.
            let estimate = self.start.elapsed().as_secs_f64() * left as f64 / ended.max(1) as f64;
            thread::sleep(Duration::from_secs_f64((estimate / 8.0).clamp(1e-5, 2e-3)));
        }
    }
}
