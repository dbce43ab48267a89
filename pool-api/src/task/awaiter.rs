//! The waker of a handle that is being awaited. It lies beside the state word, so that awaiting
//! takes no allocation, no lock and no further cache line.
//!
//! 1. **While the state is not awaited,** the slot is empty, and only the handle touches it.
//! 2. **While it is,** the slot holds a waker, and nobody touches it.
//! 3. **The first of three steps to find it awaited wins the waker:** the handle's `stop_awaiting`,
//!    its `detach`, or `settle`. After either of the last two, the slot is not filled again.

use std::mem::MaybeUninit;
use std::task::Waker;

use super::state::State;
use crate::sync::UnsafeCell;

pub(super) struct Awaiter(UnsafeCell<MaybeUninit<Waker>>);

// SAFETY: by invariants 1 to 3 one thread at a time reaches the waker, which is `Send`.
unsafe impl Sync for Awaiter {}

impl Awaiter {
    #[inline]
    pub(super) fn empty() -> Self {
        Self(UnsafeCell::new(MaybeUninit::uninit()))
    }

    /// Leaves `waker`, in place of any other, for whoever settles the task. Returns false if the task
    /// is done instead.
    ///
    /// # Safety
    /// `state` is this task's. The caller is its handle, and has it exclusively.
    #[inline]
    pub(super) unsafe fn leave(&self, waker: Waker, state: &State) -> bool {
        let Some(before) = state.stop_awaiting() else {
            return false;
        };
        // SAFETY: invariant 3. Its destructor is user code, and runs last.
        let _displaced = before.is_awaited().then(|| unsafe { self.take() });
        // SAFETY: invariant 1.
        self.0
            .with_mut(|slot| unsafe { slot.write(MaybeUninit::new(waker)) });
        let left = state.start_awaiting();
        if !left {
            // SAFETY: invariant 1: no other thread has learnt of the waker just written.
            drop(unsafe { self.take() });
        }
        left
    }

    /// # Safety
    /// The slot holds a waker, which the caller has won.
    #[inline]
    pub(super) unsafe fn take(&self) -> Waker {
        // SAFETY: by the caller's promise.
        self.0.with_mut(|slot| unsafe { slot.read().assume_init() })
    }
}
