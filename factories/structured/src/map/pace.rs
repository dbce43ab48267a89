//! How many items go into a batch, and how many batches are in flight.

use std::num::NonZero;
use std::sync::LazyLock;
use std::time::Duration;

use pool_api::sync::atomic::AtomicU64;
use pool_api::sync::atomic::Ordering::Relaxed;

/// How long a batch should take to read, and to run: long enough to hide the cost of a task.
pub(super) const BATCH_TIME: Duration = Duration::from_micros(500);

const MAX_BATCH: usize = 512;

static CPUS: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

/// Enough to keep every core busy while the consumer sleeps through half of them.
static DEFAULT_TASKS: LazyLock<usize> = LazyLock::new(|| (4 * *CPUS).max(32));

/// How many items would fill [`BATCH_TIME`], going by the last batch that ran.
#[derive(Default)]
pub(super) struct Pace(AtomicU64);

impl Pace {
    pub(super) fn record(&self, items: u32, elapsed: Duration) {
        if items > 0 {
            let fitting = (BATCH_TIME * items).as_nanos() / elapsed.as_nanos().max(1);
            self.0.store(fitting.min(MAX_BATCH as u128) as u64, Relaxed);
        }
    }

    /// The size of the batch that follows one of `previous` items. It at most doubles, so that one
    /// quick item does not commit many slow ones to the same task. It shrinks with the items that are
    /// `left`, if that is known, so that the workers finish together.
    pub(super) fn batch_after(&self, previous: usize, left: Option<usize>) -> usize {
        let share = left.map_or(usize::MAX, |left| left / *CPUS);
        (self.0.load(Relaxed) as usize)
            .min(2 * previous)
            .min(share)
            .max(1)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) items: usize,
    pub(super) batches: usize,
    pub(super) batch_size: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            batches: *DEFAULT_TASKS,
            ..Self::of_items(*DEFAULT_TASKS * MAX_BATCH)
        }
    }
}

impl Limits {
    pub(super) fn of_items(items: usize) -> Self {
        Self {
            items: items.max(1),
            batches: items.max(1),
            batch_size: (items / *DEFAULT_TASKS).max(1),
        }
    }
}
