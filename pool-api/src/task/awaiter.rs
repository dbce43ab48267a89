//! The waker of a handle that is being awaited. It lies beside the state word, so that awaiting
//! takes no allocation, no lock and no further cache line.
//!
//! 1. **While the state is not awaited,** only the handle touches the slot, which is empty except
//!    during [`Awaiter::leave`].
//! 2. **While it is awaited, and neither done nor detached,** the slot holds a waker, and nobody
//!    touches it.
//! 3. **The step that ends 2 wins the waker,** and whoever took that step empties the slot. It is the
//!    handle's `stop_awaiting`, its `detach`, or `settle`. After either of the last two the state
//!    stays awaited, and the slot is not filled again.
//!
//! So the slot is empty by the time the cell is freed, and needs no destructor.

use std::mem::MaybeUninit;
use std::task::Waker;

use super::state::State;
use crate::sync::UnsafeCell;
use crate::unwind::drop_waker;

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
            drop_waker(waker);
            return false;
        };
        // SAFETY: invariant 3.
        let displaced = before.is_awaited().then(|| unsafe { self.take() });
        // SAFETY: invariant 1.
        self.0
            .with_mut(|slot| unsafe { slot.write(MaybeUninit::new(waker)) });
        let left = state.start_awaiting();
        if !left {
            // SAFETY: invariant 1: no other thread has learnt of the waker just written.
            drop_waker(unsafe { self.take() });
        }
        // Last, so that no user code runs while the slot and the state disagree.
        if let Some(displaced) = displaced {
            drop_waker(displaced);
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
