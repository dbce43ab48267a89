//! What the allocator has been asked for.

use anyhow::{Result, ensure};
use stats_alloc::{INSTRUMENTED_SYSTEM, Stats};

fn stats() -> Result<Stats> {
    let stats = INSTRUMENTED_SYSTEM.stats();
    ensure!(
        stats.allocations > 0,
        "this program does not count allocations"
    );
    Ok(stats)
}

/// How many allocations the process has made.
pub(crate) fn allocations() -> Result<u64> {
    stats().map(|stats| (stats.allocations + stats.reallocations) as u64)
}

/// How many bytes the process has allocated and not freed.
pub(crate) fn live_bytes() -> Result<f64> {
    stats().map(|stats| stats.bytes_allocated as f64 - stats.bytes_deallocated as f64)
}
