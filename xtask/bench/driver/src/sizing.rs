//! Finding a pool size for the user's own task.

use std::time::Duration;

use pool_bench_workloads::{PoolLoad, Work, Workload};
use serde::{Deserialize, Serialize};

use crate::options::{MAX_THREADS, Options};
use crate::plan::distinct;
use crate::results::{Entry, Run, Unit};
use crate::row::Row;

/// A smaller pool is preferred while it has this share of the best throughput.
pub(crate) const GOOD_ENOUGH: f64 = 0.95;

/// A task that computes and then waits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Model {
    pub(crate) cpu: Duration,
    pub(crate) wait: Duration,
    /// What the sizing formula says for it.
    pub(crate) formula: usize,
}

/// One pool size, and the time for each task with its best setup.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Point {
    pub(crate) threads: usize,
    pub(crate) cost: f64,
}

impl Model {
    pub(crate) fn from_options(
        options: &Options,
        formula: fn(Duration, Duration) -> usize,
    ) -> Option<Self> {
        let (cpu, wait) = (options.task_cpu?, options.task_wait.unwrap_or_default());
        Some(Self {
            cpu,
            wait,
            formula: formula(wait, cpu),
        })
    }

    pub(crate) fn row(self) -> Row {
        let Self { cpu, wait, .. } = self;
        let about = format!("tasks that compute for {cpu:?} and wait for {wait:?}");
        let work = Work {
            cpu,
            wait,
            uneven: false,
        };
        let row = Row::new("your-task", &about, Workload::Pool(PoolLoad::Work(work)));
        // No size is this row's own, so that every title names one.
        Row {
            peers: false,
            unit: Unit::Rate,
            threads: 0,
            ..row
        }
    }

    /// Sizes on both sides of the formula's.
    pub(crate) fn sizes(self) -> Vec<usize> {
        let scaled = |factor: f64| (self.formula as f64 * factor).round() as usize;
        let sizes = [0.125, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 4.0].map(scaled);
        distinct(sizes.map(|threads| threads.clamp(1, MAX_THREADS)))
    }

    /// Long enough that starting and finishing, when some threads are idle, hardly count.
    pub(crate) fn duration(self) -> Duration {
        ((self.cpu + self.wait) * 40).max(Duration::from_millis(250))
    }
}

/// The sizes that a run measured, from the smallest.
pub(crate) fn sweep(run: &Run) -> Vec<Point> {
    let best = run.cases.iter().filter_map(|case| case.best());
    let point = |entry: &Entry| {
        Some(Point {
            threads: entry.trial.threads,
            cost: entry.cost()?.median,
        })
    };
    let mut points: Vec<_> = best.filter_map(point).collect();
    points.sort_by(|a, b| a.threads.cmp(&b.threads).then(a.cost.total_cmp(&b.cost)));
    points.dedup_by_key(|point| point.threads);
    points
}

/// The smallest size that is nearly as fast as the fastest.
pub(crate) fn recommend(sweep: &[Point]) -> Option<Point> {
    let best = sweep.iter().map(|point| point.cost).reduce(f64::min)?;
    sweep
        .iter()
        .copied()
        .find(|point| best / point.cost >= GOOD_ENOUGH)
}
