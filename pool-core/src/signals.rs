//! What the fast paths need to know of [`Control`](crate::control::Control), without its lock.

use std::ops::BitOr;
use std::time::Duration;

use crossbeam_utils::CachePadded;
use pool_api::Moment;
use pool_api::sync::atomic::Ordering::{Relaxed, SeqCst};
use pool_api::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize, fence};

/// Conditions that take a submitter or a worker off its fast path.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Mode(u8);

impl Mode {
    /// Submitters must go through the rules of admission.
    pub(crate) const ADMIT_LOCKED: Self = Self(1);
    /// The pool is closing: only its own tasks may submit.
    pub(crate) const OWN_ONLY: Self = Self(1 << 1);
    /// Hooks or a queue deadline apply to every submission.
    pub(crate) const PREPARE: Self = Self(1 << 2);
    /// Workers must check in before they take a task: the pool is paused, stopping or too large.
    pub(crate) const CHECK_IN: Self = Self(1 << 3);
    /// Submitters are waiting for room.
    pub(crate) const CROWDED: Self = Self(1 << 4);
    /// One idle worker more or less decides a task's fate.
    pub(crate) const TIGHT: Self = Self(1 << 5);
    /// Hooks or the monitor apply to every run.
    pub(crate) const OBSERVE: Self = Self(1 << 6);
    /// Submitters are waiting for the queue to be half empty.
    pub(crate) const RESTING: Self = Self(1 << 7);

    /// The conditions that concern a submitter.
    pub(crate) const SCREEN: Self = Self(Self::ADMIT_LOCKED.0 | Self::OWN_ONLY.0 | Self::PREPARE.0);

    pub(crate) fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::default() }
    }

    #[inline]
    pub(crate) fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }
}

impl BitOr for Mode {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Written only under the control lock.
#[derive(Default)]
pub(crate) struct Signals {
    mode: AtomicU8,
    /// Half the capacity.
    low_water: AtomicUsize,
    pub(crate) queue_deadline: Limit,
    pub(crate) run_limit: Limit,
    pub(crate) stuck_after: Limit,
    /// No worker is sure to look at the queue, and one could be woken or started. It changes far
    /// more often than the rest, so it has a cache line of its own.
    unattended: CachePadded<AtomicBool>,
    /// A sleeper will wake by this moment, and no thread is wanted: later timers need no attention.
    watch: AtomicU64,
}

impl Signals {
    #[inline]
    pub(crate) fn mode(&self) -> Mode {
        Mode(self.mode.load(Relaxed))
    }

    /// The mode, ordered after this thread's last change to the queue or to its seat.
    #[inline]
    pub(crate) fn mode_after_fence(&self) -> Mode {
        fence(SeqCst);
        self.mode()
    }

    /// Whether the task just pushed needs somebody fetched for it.
    #[inline]
    pub(crate) fn unattended_after_fence(&self) -> bool {
        fence(SeqCst);
        self.unattended.load(Relaxed)
    }

    /// Whether a sleeper will wake in time for a timer. Call after the fence.
    pub(crate) fn is_watched(&self, due: Moment) -> bool {
        (1..=due.as_nanos()).contains(&self.watch.load(Relaxed))
    }

    pub(crate) fn low_water(&self) -> usize {
        self.low_water.load(Relaxed)
    }

    pub(crate) fn set_capacity(&self, capacity: Option<usize>) {
        self.low_water
            .store(capacity.unwrap_or(usize::MAX) / 2, Relaxed);
    }

    /// Stores what has changed, since every store costs each reader a cache miss.
    pub(crate) fn publish(&self, mode: Mode, unattended: bool, watch: Option<Moment>) {
        let watch = watch.map_or(0, Moment::as_nanos);
        if self.watch.load(Relaxed) != watch {
            self.watch.store(watch, Relaxed);
        }
        if self.mode() != mode {
            self.mode.store(mode.0, Relaxed);
        }
        if self.unattended.load(Relaxed) != unattended {
            self.unattended.store(unattended, Relaxed);
        }
    }
}

/// An optional duration, in nanoseconds plus one.
#[derive(Default)]
pub(crate) struct Limit(AtomicU64);

impl Limit {
    pub(crate) fn get(&self) -> Option<Duration> {
        let nanos = self.0.load(Relaxed).checked_sub(1);
        nanos.map(Duration::from_nanos)
    }

    pub(crate) fn set(&self, limit: Option<Duration>) {
        let encode = |limit: Duration| u64::try_from(limit.as_nanos() + 1).unwrap_or(u64::MAX);
        self.0.store(limit.map_or(0, encode), Relaxed);
    }
}
