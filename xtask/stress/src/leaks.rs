//! Whether a round left threads or memory behind.

use std::alloc::System;
use std::num::NonZeroUsize;

use num_threads::num_threads;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use crate::polling::poll_until;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// For lazily made statics, and the garbage that crossbeam-deque frees late. It is for the whole
/// run and not for each round, so the smallest leak passes it in the end.
const ALLOWANCE: usize = 256 << 10;

/// What the process held before the first round.
pub(crate) struct Baseline {
    /// `None` where the OS does not say.
    threads: Option<NonZeroUsize>,
    bytes: usize,
}

impl Baseline {
    pub(crate) fn take() -> Self {
        // ThreadSanitizer starts a thread of its own with the program's first, which this is on.
        Self {
            threads: num_threads(),
            bytes: live_bytes(),
        }
    }

    pub(crate) fn check(&self) {
        // The OS lists a thread for a moment after it has been joined.
        poll_until(|| num_threads() <= self.threads);
        let growth = live_bytes().saturating_sub(self.bytes);
        assert!(growth <= ALLOWANCE, "{growth} bytes have leaked so far");
    }
}

fn live_bytes() -> usize {
    let heap = HEAP.stats();
    heap.bytes_allocated.saturating_sub(heap.bytes_deallocated)
}
