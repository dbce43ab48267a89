//! The trait of a pool that takes many items in one call, and the workloads for it.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::footprint::resident_bytes;
use crate::work::spin;
use crate::{Sample, Trial, repeat};

/// A pool with a parallel map and a scope.
pub trait Bulk {
    /// The sum of `work` over `items`, which can only be read one after another.
    fn map_sum(
        &self,
        items: impl Iterator<Item = u64> + Send,
        work: impl Fn(u64) -> u64 + Copy + Send + Sync + 'static,
    ) -> u64;

    /// Calls `work` on each of `items`, as one task each.
    fn scope_each(&self, items: &mut [u64], work: impl Fn(&mut u64) + Copy + Send + Sync);
}

/// A workload for [`Bulk`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BulkLoad {
    /// Map items that each take this long.
    Map(Duration),
    /// Run borrowing tasks that each take this long.
    Scope(Duration),
    /// How many resident bytes the process gains, after the first million, mapping this many items.
    LongMap(u64),
}

/// Measures `pool`.
pub fn run_bulk(pool: &impl Bulk, load: BulkLoad, trial: &Trial) -> Result<Sample> {
    let items_for = |each| Duration::from_millis(50).div_duration_f64(each).ceil() as u64;
    match load {
        BulkLoad::Map(each) => {
            let (items, steps) = (items_for(each), trial.spin_rate.steps(each));
            repeat(trial, |_| checked_map(pool, 0..items, items, steps))
        }
        BulkLoad::Scope(each) => {
            let steps = trial.spin_rate.steps(each);
            repeat(trial, |_| {
                let mut items = vec![0; items_for(each) as usize];
                pool.scope_each(&mut items, move |item| {
                    spin(steps);
                    *item += 1;
                });
                ensure!(items.iter().all(|&runs| runs == 1), "an item was missed");
                Ok(items.len() as u64)
            })
        }
        BulkLoad::LongMap(items) => long_map(pool, items),
    }
}

/// Maps `items`, which are the numbers below `count`, and checks the sum.
fn checked_map(
    pool: &impl Bulk,
    items: impl Iterator<Item = u64> + Send,
    count: u64,
    steps: u64,
) -> Result<u64> {
    let sum = pool.map_sum(items, move |n| {
        spin(steps);
        n + 1
    });
    ensure!(sum == count * (count + 1) / 2, "the map's sum is wrong");
    Ok(count)
}

fn long_map(pool: &impl Bulk, count: u64) -> Result<Sample> {
    const EVERY: u64 = 1_000_000;
    let mut readings = Vec::with_capacity((count / EVERY) as usize);
    let items = (0..count).inspect(|&n| {
        if (n + 1).is_multiple_of(EVERY) {
            readings.push(resident_bytes());
        }
    });
    let ran = checked_map(pool, items, count, 0)?;
    let readings = readings.into_iter().collect::<Result<Vec<_>>>()?;
    let growth = readings.iter().map(|reading| reading - readings[0]);
    Ok(Sample {
        cost: growth.fold(0.0, f64::max),
        ran,
        ..Sample::default()
    })
}
