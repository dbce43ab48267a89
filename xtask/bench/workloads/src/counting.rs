//! An allocator that counts.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use anyhow::{Result, ensure};

static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The system allocator, with counters. They are shared, so nothing is timed under it.
#[derive(Debug)]
pub struct CountingAllocator;

// SAFETY: every request goes unchanged to `System`.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller keeps `alloc`'s contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the pointer came from `alloc` above, and so from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// How many allocations the process has made.
pub(crate) fn allocations() -> Result<u64> {
    let allocations = ALLOCATIONS.load(Relaxed);
    ensure!(allocations > 0, "this program does not count allocations");
    Ok(allocations)
}

/// How many bytes the process has allocated and not freed.
pub(crate) fn live_bytes() -> Result<f64> {
    allocations().map(|_| LIVE_BYTES.load(Relaxed) as f64)
}
