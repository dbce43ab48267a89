//! Workloads that measure a pool's overhead with near-empty tasks.

use std::hint::black_box;
use std::thread;
use std::time::Instant;

use anyhow::Result;

use crate::meter::{keep_up, repeat_shedding, timed};
use crate::pool::accounted;
use crate::{Pool, Sample, Trial, tally};

const FLOOD: u64 = 1_000_000;
/// How deep a tree of tasks goes.
pub const TREE_DEPTH: u32 = 19;

/// How many tasks to submit between two looks at the clock.
const STRIDE: u64 = 1_000;

/// A task that captures `WORDS` words and only counts itself.
#[inline]
pub(crate) fn near_empty<const WORDS: usize>(seed: u64) -> impl FnOnce() + Send + 'static {
    let captured = [seed; WORDS];
    move || {
        black_box(&captured);
        tally::count();
    }
}

pub(crate) fn flood<const WORDS: usize>(pool: &impl Pool, trial: &Trial) -> Result<Sample> {
    flood_with(pool, trial, |n| pool.execute(near_empty::<WORDS>(n)))
}

pub(crate) fn priority(pool: &impl Pool, levels: u32, trial: &Trial) -> Result<Sample> {
    let mut random = fastrand::Rng::with_seed(1);
    let keys: Vec<_> = (0..FLOOD).map(|_| random.u32(..levels) as i32).collect();
    flood_with(pool, trial, |n| {
        pool.execute_at(keys[n as usize], near_empty::<1>(n));
    })
}

fn flood_with(pool: &impl Pool, trial: &Trial, execute: impl Fn(u64) + Sync) -> Result<Sample> {
    let share = FLOOD / trial.submitters as u64;
    let offer = |give_up: Instant| {
        let mut offered = 0;
        while offered < share && (offered == 0 || Instant::now() < give_up) {
            let end = share.min(offered + STRIDE);
            (offered..end).for_each(&execute);
            offered = end;
        }
        offered
    };
    repeat_shedding(
        trial,
        || pool.turned_away(),
        |give_up| accounted(pool, || on_threads(trial.submitters, &|| offer(give_up))),
    )
}

/// Runs `body` on `threads` threads at once, this one among them, and sums what they return.
pub fn on_threads(threads: usize, body: &(dyn Fn() -> u64 + Sync)) -> u64 {
    thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(body)).collect();
        let mine = body();
        let theirs = others.into_iter().map(|other| other.join());
        mine + theirs
            .sum::<Result<u64, _>>()
            .expect("a submitter panicked")
    })
}

pub(crate) fn results(pool: &impl Pool, batch: usize, trial: &Trial) -> Result<Sample> {
    let until = |end: Instant| {
        let mut ran = 0;
        while ran == 0 || Instant::now() < end {
            ran += submit_and_join(pool, batch, (STRIDE as usize).div_ceil(batch));
        }
        ran
    };
    repeat_shedding(
        trial,
        || pool.turned_away(),
        |give_up| {
            let end = give_up.min(Instant::now() + trial.duration);
            Ok(on_threads(trial.submitters, &|| until(end)))
        },
    )
}

/// Submits `batch` tasks and joins them, `times` times. Returns how many gave their value.
pub(crate) fn submit_and_join(pool: &impl Pool, batch: usize, times: usize) -> u64 {
    let mut joins = Vec::with_capacity(batch);
    let mut ran = 0;
    for _ in 0..times {
        joins.extend((0..batch as u64).map(|n| pool.submit(move || black_box(n) + 1)));
        for (join, expected) in joins.drain(..).zip(1..) {
            if let Some(value) = join() {
                assert_eq!(value, expected, "a handle gave another task's value");
                ran += 1;
            }
        }
    }
    ran
}

pub(crate) fn spawn_tree(pool: &'static impl Pool, trial: &Trial) -> Result<Sample> {
    fn node(pool: &'static impl Pool, depth: u32) {
        if depth > 0 {
            pool.execute_inside(move || node(pool, depth - 1));
            pool.execute_inside(move || node(pool, depth - 1));
        }
        tally::count();
    }
    let tree = |depth: u32| {
        accounted(pool, || {
            pool.execute(move || node(pool, depth));
            (2 << depth) - 1
        })
    };
    // A tree cannot be cut short, so the warm-up's trees are smaller.
    keep_up(trial.duration / 4, || tree(TREE_DEPTH - 4))?;
    timed(|| keep_up(trial.duration, || tree(TREE_DEPTH)))
}
