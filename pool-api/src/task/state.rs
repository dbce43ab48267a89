//! The state word of a task with a handle, and every step it can take.
//!
//! ```text
//!            claim             settle
//! waiting ──────────► claimed ────────► done
//!         ◄──────────
//!           unclaim (a periodic task, or one that has not run)
//! ```
//!
//! The upper half of the word is the id of the host that holds the task, so that a canceller learns
//! whom to tell in the same step that wins the task.

use std::num::NonZeroU32;

use crate::host::HostId;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

/// Somebody has won the right to run or abandon the task.
const CLAIMED: u64 = 1;
/// The output is written.
const DONE: u64 = 1 << 1;
/// The task has been, or is being, ended as cancelled.
const CANCELLED: u64 = 1 << 2;
/// The handle has asked the running task to stop.
const INTERRUPTED: u64 = 1 << 3;
/// The handle is gone, so whoever settles the task drops the output.
const DETACHED: u64 = 1 << 4;
/// The wake list may have entries.
const WATCHED: u64 = 1 << 5;
/// The task runs more than once. Never changes.
const PERIODIC: u64 = 1 << 6;
/// The handle has left a waker. It stays set once the task is done or detached.
const AWAITED: u64 = 1 << 7;

/// One in the count of the cell's owners: its task, its handle, and any threads that are helping it.
/// The 24 bits are more than there can be threads.
const OWNER: u64 = 1 << 8;
const OWNERS: u64 = FLAGS & !(OWNER - 1);

const HOST_SHIFT: u32 = 32;
const FLAGS: u64 = (1 << HOST_SHIFT) - 1;

pub(super) struct State(AtomicU64);

#[derive(Clone, Copy)]
pub(super) struct Snapshot(u64);

/// What a request to cancel achieved.
pub(super) enum Cancel {
    /// The canceller holds the claim, and must tell this host.
    Claimed(Option<HostId>),
    /// The task runs, and is now marked interrupted.
    Interrupted(Snapshot),
    /// Nothing changed.
    TooLate,
}

impl State {
    #[inline]
    pub(super) fn with_two_owners(periodic: bool) -> Self {
        Self(AtomicU64::new(
            2 * OWNER + if periodic { PERIODIC } else { 0 },
        ))
    }

    /// Called by an owner.
    #[inline]
    pub(super) fn add_owner(&self) {
        // Only by leaking millions of claims to one task could the count come near its limit.
        if self.0.fetch_add(OWNER, Relaxed) & OWNERS > OWNERS / 2 {
            std::process::abort();
        }
    }

    /// Returns whether the caller was the last owner. A sole owner need not write, since nobody is
    /// left to add another.
    #[inline]
    pub(super) fn remove_owner(&self) -> bool {
        self.0.load(Acquire) & OWNERS == OWNER || self.0.fetch_sub(OWNER, AcqRel) & OWNERS == OWNER
    }

    #[inline]
    pub(super) fn load(&self) -> Snapshot {
        Snapshot(self.0.load(Acquire))
    }

    /// [`load`](Self::load) by a thread that will write to the cell next. Unlike a load, it gets the
    /// cache line for itself in one trip.
    #[inline]
    pub(super) fn load_to_write(&self) -> Snapshot {
        // A swap that always fails, since a task cannot be done without being claimed.
        let (Ok(word) | Err(word)) = self.0.compare_exchange(DONE, DONE, AcqRel, Acquire);
        Snapshot(word)
    }

    /// Takes a step if `step` allows one, and returns the state before it either way.
    #[inline]
    fn update(&self, step: impl Fn(Snapshot) -> Option<u64>) -> Result<Snapshot, Snapshot> {
        let stepped = self
            .0
            .fetch_update(AcqRel, Acquire, |word| step(Snapshot(word)));
        stepped.map(Snapshot).map_err(Snapshot)
    }

    /// Records who holds the task, if it is still waiting.
    #[inline]
    pub(super) fn set_host(&self, host: Option<HostId>) -> bool {
        let host = host.map_or(0, |host| u64::from(host.0.get())) << HOST_SHIFT;
        self.update(|now| now.is_waiting().then_some(now.0 & FLAGS | host))
            .is_ok()
    }

    /// Waiting → claimed. Returns whether the caller won.
    #[inline]
    pub(super) fn claim(&self) -> bool {
        // `CLAIMED` stays set once the task is done, so a loser changes nothing.
        self.0.fetch_or(CLAIMED, AcqRel) & CLAIMED == 0
    }

    /// [`claim`](Self::claim), but only while `host` still holds the task. One that has been handed
    /// back is counted as such, and may be in another pool by now.
    #[inline]
    pub(super) fn claim_from(&self, host: HostId) -> bool {
        let held = |now: Snapshot| now.is_waiting() && now.host() == Some(host);
        self.update(|now| held(now).then_some(now.0 | CLAIMED))
            .is_ok()
    }

    /// Claimed → waiting, unless the handle has interrupted the task.
    pub(super) fn unclaim(&self) -> bool {
        self.update(|now| (!now.is_interrupted()).then_some(now.0 & !CLAIMED))
            .is_ok()
    }

    /// Claims a waiting task, or else marks a running one if `interrupt` is set.
    #[inline]
    pub(super) fn cancel(&self, interrupt: bool) -> Cancel {
        let stepped = self.update(|now| {
            let running = now.0 & (DONE | CANCELLED) == 0;
            match now.is_waiting() {
                true => Some(now.0 | CLAIMED | CANCELLED),
                false => (running && interrupt).then_some(now.0 | INTERRUPTED),
            }
        });
        match stepped {
            Ok(before) if before.is_waiting() => Cancel::Claimed(before.host()),
            Ok(before) => Cancel::Interrupted(before),
            Err(_) => Cancel::TooLate,
        }
    }

    /// Claimed → done, and cancelled if `mark_cancelled`, which it must not be already. Returns the
    /// state before.
    #[inline]
    pub(super) fn settle(&self, mark_cancelled: bool) -> Snapshot {
        let flags = DONE | if mark_cancelled { CANCELLED } else { 0 };
        // One instruction, where `fetch_or` with a result is a loop.
        let before = self.0.fetch_add(flags, AcqRel);
        debug_assert_eq!(before & flags, 0);
        Snapshot(before)
    }

    /// Claimed → done, and one owner fewer, if that is all there is to do: the handle is there to keep
    /// the cell, and nobody waits to be woken. Returns whether it was.
    #[inline]
    pub(super) fn settle_and_leave(&self) -> bool {
        debug_assert!(!self.load().is_done());
        let quiet = |now: Snapshot| now.0 & (DETACHED | WATCHED | AWAITED) == 0;
        self.update(|now| quiet(now).then_some(now.0 + DONE - OWNER))
            .is_ok()
    }

    /// Records that the handle is gone, unless the task is done. Returns the state before.
    #[inline]
    pub(super) fn detach(&self) -> Snapshot {
        match self.load() {
            now if now.is_done() => now,
            _ => Snapshot(self.0.fetch_add(DETACHED, AcqRel)),
        }
    }

    /// Records that the handle has left a waker, unless the task is done. Returns whether it did.
    #[inline]
    pub(super) fn start_awaiting(&self) -> bool {
        self.update(|now| (!now.is_done()).then_some(now.0 | AWAITED))
            .is_ok()
    }

    /// Undoes that, if need be. Returns the state before, unless the task is done.
    #[inline]
    pub(super) fn stop_awaiting(&self) -> Option<Snapshot> {
        let awaiting = |now: Snapshot| now.is_awaited() && !now.is_done();
        let (Ok(before) | Err(before)) =
            self.update(|now| awaiting(now).then_some(now.0 & !AWAITED));
        (!before.is_done()).then_some(before)
    }

    /// From now on, settling or interrupting the task wakes its list.
    pub(super) fn watch(&self) {
        self.0.fetch_or(WATCHED, AcqRel);
    }
}

impl Snapshot {
    #[inline]
    pub(super) fn is_waiting(self) -> bool {
        self.0 & CLAIMED == 0
    }
    #[inline]
    pub(super) fn is_done(self) -> bool {
        self.0 & DONE != 0
    }
    pub(super) fn is_cancelled(self) -> bool {
        self.0 & (DONE | CANCELLED) == DONE | CANCELLED
    }
    #[inline]
    pub(super) fn is_interrupted(self) -> bool {
        self.0 & INTERRUPTED != 0
    }
    #[inline]
    pub(super) fn is_detached(self) -> bool {
        self.0 & DETACHED != 0
    }
    #[inline]
    pub(super) fn is_watched(self) -> bool {
        self.0 & WATCHED != 0
    }
    #[inline]
    pub(super) fn is_awaited(self) -> bool {
        self.0 & AWAITED != 0
    }
    #[inline]
    pub(super) fn is_periodic(self) -> bool {
        self.0 & PERIODIC != 0
    }
    #[inline]
    pub(super) fn host(self) -> Option<HostId> {
        NonZeroU32::new((self.0 >> HOST_SHIFT) as u32).map(HostId)
    }
}
