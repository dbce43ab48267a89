//! Tasks that compute and sleep for a given time.

use std::hint::black_box;
use std::num::NonZero;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{iter, thread};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::meter::timed;
use crate::pool::accounted;
use crate::throughput::on_threads;
use crate::{Pool, Sample, Trial, tally};

/// What one task does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// How long it computes.
    pub cpu: Duration,
    /// How long it then sleeps.
    pub wait: Duration,
    /// Whether one task in a hundred computes a hundred times as long.
    pub uneven: bool,
}

/// Steps of computation per nanosecond on this machine. A task does a fixed number of steps rather
/// than watch the clock, or time spent off the CPU would count as work.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SpinRate(pub f64);

impl SpinRate {
    /// Takes the best of several tries, as interference only ever slows one down.
    pub fn calibrate() -> Self {
        const STEPS: u64 = 500_000;
        let rates = (0..20).map(|_| {
            let start = Instant::now();
            spin(STEPS);
            STEPS as f64 / start.elapsed().as_nanos() as f64
        });
        Self(rates.fold(0.0, f64::max))
    }

    /// How many steps take `time`.
    pub fn steps(self, time: Duration) -> u64 {
        (self.0 * time.as_nanos() as f64) as u64
    }
}

/// Never inlined, so that every contestant runs the same instructions.
#[inline(never)]
pub(crate) fn spin(steps: u64) {
    let mix = |state: u64, _| (state ^ state >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    black_box((0..black_box(steps)).fold(black_box(1), mix));
}

impl Work {
    fn task(self, steps: u64, n: u64) -> impl FnOnce() + Send + 'static {
        let long = self.uneven && n.is_multiple_of(100);
        let steps = if long { steps * 100 } else { steps };
        let wait = self.wait.as_nanos() as u64;
        move || {
            spin(steps);
            if wait > 0 {
                thread::sleep(Duration::from_nanos(wait));
            }
            tally::count();
        }
    }

    /// Enough tasks to last about `duration`, and the same number for each thread.
    pub fn tasks_per_thread(self, threads: usize, duration: Duration) -> u64 {
        let cpus = thread::available_parallelism().map_or(1, NonZero::get);
        let cpu = self.cpu * if self.uneven { 2 } else { 1 };
        let crowded = cpu.mul_f64(threads as f64 / cpus as f64);
        let each = crowded.max(cpu + self.wait).max(Duration::from_nanos(500));
        duration.div_duration_f64(each).ceil() as u64
    }

    /// Warms up with `batch`, then times it. It is told how many tasks to run for each thread.
    fn measure(self, trial: &Trial, mut batch: impl FnMut(u64) -> Result<u64>) -> Result<Sample> {
        batch(self.tasks_per_thread(trial.threads, trial.duration / 4))?;
        let tasks = self.tasks_per_thread(trial.threads, trial.duration);
        timed(|| batch(tasks.max(4)))
    }
}

pub(crate) fn run(pool: &impl Pool, work: Work, trial: &Trial) -> Result<Sample> {
    let steps = trial.spin_rate.steps(work.cpu);
    let mut before = pool.turned_away();
    let sample = work.measure(trial, |per_thread| {
        before = pool.turned_away();
        let share = (per_thread * trial.threads as u64).div_ceil(trial.submitters as u64);
        let offer = || {
            (0..share).for_each(|n| pool.execute(work.task(steps, n)));
            share
        };
        accounted(pool, || on_threads(trial.submitters, &offer))
    })?;
    Ok(Sample {
        turned_away: pool.turned_away().since(before),
        ..sample
    })
}

/// Measures plain threads that share `work` out in slices. An even split would be less than ideal:
/// it waits for whichever thread the system disturbed most.
pub fn run_ideal(work: Work, trial: &Trial) -> Result<Sample> {
    const SLICES_PER_THREAD: u64 = 500;
    let steps = trial.spin_rate.steps(work.cpu);
    work.measure(trial, |per_thread| {
        let tasks = per_thread * trial.threads as u64;
        let slice = per_thread.div_ceil(SLICES_PER_THREAD);
        let next = AtomicU64::new(0);
        Ok(on_threads(trial.threads, &|| {
            let starts = iter::repeat_with(|| next.fetch_add(slice, Relaxed));
            let starts = starts.take_while(|&start| start < tasks);
            let mine = starts.flat_map(|start| start..tasks.min(start + slice));
            mine.inspect(|&n| work.task(steps, n)()).count() as u64
        }))
    })
}
