//! Turning a workload into figures.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use serde::{Deserialize, Serialize};

use crate::Trial;

/// The percentiles in [`Sample::percentiles`].
pub const PERCENTILES: [f64; 5] = [10.0, 50.0, 75.0, 90.0, 99.0];

/// The outcome of one trial.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sample {
    /// The workload's figure, where less is better: nanoseconds, bytes or a count.
    pub cost: f64,
    /// The whole process's CPU time for each task that ran, in nanoseconds.
    pub cpu: Option<f64>,
    /// Tasks that ran.
    pub ran: u64,
    /// Tasks that did not.
    pub turned_away: TurnedAway,
    /// For a latency, its [`PERCENTILES`] in nanoseconds.
    pub percentiles: Vec<f64>,
}

/// Tasks that were offered and never ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnedAway {
    /// The submitter got an error.
    pub refused: u64,
    /// The policy dropped or stored them.
    pub discarded: u64,
}

impl TurnedAway {
    /// Both kinds.
    pub fn total(self) -> u64 {
        self.refused + self.discarded
    }

    pub(crate) fn since(self, earlier: Self) -> Self {
        Self {
            refused: self.refused - earlier.refused,
            discarded: self.discarded - earlier.discarded,
        }
    }
}

impl Sample {
    /// An amount that is not a time, shared among `tasks`.
    pub(crate) fn share(amount: f64, tasks: u64) -> Self {
        Self {
            cost: amount / tasks as f64,
            ran: tasks,
            ..Self::default()
        }
    }

    /// Makes the median of `latencies` the cost.
    pub(crate) fn with_latencies(mut self, mut latencies: Vec<Duration>) -> Self {
        latencies.sort();
        let at = |percentile: f64| {
            let rank = (percentile / 100.0 * latencies.len() as f64).ceil() as usize;
            latencies[rank - 1].as_nanos() as f64
        };
        self.percentiles = PERCENTILES.map(at).into();
        self.cost = at(50.0);
        self
    }
}

/// Times `body`, which returns how many tasks ran.
pub(crate) fn timed(body: impl FnOnce() -> Result<u64>) -> Result<Sample> {
    let (cpu, wall) = (ProcessTime::now(), Instant::now());
    let ran = body()?;
    let (wall, cpu) = (wall.elapsed(), cpu.elapsed());
    ensure!(ran > 0, "no task ran");
    Ok(Sample {
        cpu: Some(cpu.as_nanos() as f64 / ran as f64),
        ..Sample::share(wall.as_nanos() as f64, ran)
    })
}

/// Runs `batch` until `duration` has passed, at least once, and sums what it returns.
pub(crate) fn keep_up(duration: Duration, mut batch: impl FnMut() -> Result<u64>) -> Result<u64> {
    let start = Instant::now();
    let mut ran = batch()?;
    while start.elapsed() < duration {
        ran += batch()?;
    }
    Ok(ran)
}

/// Warms up with `batch`, then repeats it for the trial's duration. A batch returns how many tasks
/// ran. It is told when to give up, so that a slow contestant does not hold up the whole run.
pub fn repeat(trial: &Trial, batch: impl FnMut(Instant) -> Result<u64>) -> Result<Sample> {
    repeat_shedding(trial, TurnedAway::default, batch)
}

/// Like [`repeat`], for a pool that may turn tasks away.
pub(crate) fn repeat_shedding(
    trial: &Trial,
    turned_away: impl Fn() -> TurnedAway,
    mut batch: impl FnMut(Instant) -> Result<u64>,
) -> Result<Sample> {
    let mut run = |at_least: Duration, at_most: Duration| {
        let give_up = Instant::now() + at_most;
        keep_up(at_least, || batch(give_up))
    };
    run(trial.duration / 4, trial.duration / 4)?;
    let before = turned_away();
    let sample = timed(|| run(trial.duration, trial.duration * 2))?;
    Ok(Sample {
        turned_away: turned_away().since(before),
        ..sample
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cost_of_a_latency_is_its_median() {
        let latencies = (1..=200).rev().map(Duration::from_nanos).collect();
        let sample = Sample::default().with_latencies(latencies);
        assert_eq!(sample.cost, 100.0);
        assert_eq!(sample.percentiles, [20.0, 100.0, 150.0, 180.0, 198.0]);
    }
}
