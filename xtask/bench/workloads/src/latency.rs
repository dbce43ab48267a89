//! Workloads for a pool that is mostly idle.

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::meter::timed;
use crate::pool::accounted;
use crate::throughput::near_empty;
use crate::{Pool, Sample, Trial, leak, tally};

const GAP: Duration = Duration::from_millis(1);
const WARM_UP: u64 = 20;

/// How many events a millisecond apart make a trial.
fn events(trial: &Trial) -> u64 {
    (trial.duration * 2).div_duration_f64(GAP).ceil() as u64
}

/// Executes the tasks that `task` makes, a millisecond apart, and returns how many ran.
fn drip<T>(pool: &impl Pool, tasks: u64, task: impl Fn(u64) -> T) -> Result<u64>
where
    T: FnOnce() + Send + 'static,
{
    accounted(pool, || {
        for n in 0..tasks {
            pool.execute(task(n));
            thread::sleep(GAP);
        }
        tasks
    })
}

pub(crate) fn cold_start(pool: &impl Pool, trial: &Trial) -> Result<Sample> {
    let latencies = leak(Latencies::default());
    let probe = |_| latencies.probe(Instant::now());
    drip(pool, WARM_UP, probe)?;
    latencies.take();
    let sample = timed(|| drip(pool, events(trial), probe))?;
    Ok(sample.with_latencies(latencies.take()))
}

pub(crate) fn trickle(pool: &impl Pool, trial: &Trial) -> Result<Sample> {
    drip(pool, WARM_UP, near_empty::<1>)?;
    let mut sample = timed(|| drip(pool, events(trial), near_empty::<1>))?;
    sample.cost = sample.cpu.expect("it was timed");
    Ok(sample)
}

/// Collects how late tasks start.
#[derive(Default)]
pub(crate) struct Latencies(Mutex<Vec<Duration>>);

impl Latencies {
    /// A task that notes how long after `due` it started.
    pub(crate) fn probe(&'static self, due: Instant) -> impl FnOnce() + Send + 'static {
        move || {
            let late = Instant::now().checked_duration_since(due);
            let late = late.expect("a task started early");
            self.0.lock().expect("no probe panics here").push(late);
            tally::count();
        }
    }

    pub(crate) fn take(&self) -> Vec<Duration> {
        std::mem::take(&mut self.0.lock().expect("no probe panics here"))
    }
}
