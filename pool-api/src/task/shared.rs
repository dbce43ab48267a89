//! Shared ownership of a task's cell, counted in the cell's own state word.
//!
//! `Arc` would add two counters to a cell of seven words, and three atomic steps to its life.
//!
//! **Invariant:** the count in the state word is the number of `Shared`s that point at the cell,
//! which is a raw [`Recycled`]. So the cell lives as long as any of them, and the last one frees it.
//! One that has left by `State::settle_and_leave` no longer counts, and is neither used nor dropped.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::NonNull;

use super::Header;
use super::recycling::Recycled;

#[repr(C)]
pub(super) struct Cell<S: ?Sized> {
    pub(super) header: Header,
    pub(super) slot: S,
}

/// What a cell can hold.
///
/// # Safety
/// `destructor` returns [`destroy`] for the type that implements it.
pub(super) unsafe trait Contents {
    /// Knowing the cell's type, and so its size, makes this quicker than dropping a trait object.
    fn destructor(&self) -> unsafe fn(NonNull<()>);
}

/// # Safety
/// `cell` is a raw `Recycled<Cell<S>>`, and is not used again.
pub(super) unsafe fn destroy<S>(cell: NonNull<()>) {
    // SAFETY: by the caller's promise.
    drop(unsafe { Recycled::from_raw(cell.cast::<Cell<S>>()) });
}

pub(super) struct Shared<S: ?Sized + Contents>(NonNull<Cell<S>>);

// SAFETY: as for `Arc`: any thread may reach the cell, and any may drop it.
unsafe impl<S: ?Sized + Contents + Send + Sync> Send for Shared<S> {}
// SAFETY: as for `Send`, since a reference can be cloned.
unsafe impl<S: ?Sized + Contents + Send + Sync> Sync for Shared<S> {}

impl<S: Contents> Shared<S> {
    /// A new cell and its two first owners.
    #[inline(always)]
    pub(super) fn pair(periodic: bool, slot: S) -> (Self, Self) {
        let cell = Recycled::new(|| Cell {
            header: Header::with_two_owners(periodic),
            slot,
        });
        let cell = cell.into_raw();
        (Self(cell), Self(cell))
    }
}

impl<S: ?Sized + Contents> Shared<S> {
    /// The same owner, seeing the slot as a trait object.
    ///
    /// # Safety
    /// `unsize` returns its argument, coerced.
    #[inline(always)]
    pub(super) unsafe fn coerce<U: ?Sized + Contents>(
        self,
        unsize: impl FnOnce(NonNull<Cell<S>>) -> NonNull<Cell<U>>,
    ) -> Shared<U> {
        Shared(unsize(ManuallyDrop::new(self).0))
    }
}

impl<S: ?Sized + Contents> Deref for Shared<S> {
    type Target = Cell<S>;

    #[inline]
    fn deref(&self) -> &Cell<S> {
        // SAFETY: by the invariant the cell outlives `self`, and nobody has it exclusively.
        unsafe { self.0.as_ref() }
    }
}

impl<S: ?Sized + Contents> Clone for Shared<S> {
    #[inline]
    fn clone(&self) -> Self {
        self.header.state.add_owner();
        Self(self.0)
    }
}

impl<S: ?Sized + Contents> Drop for Shared<S> {
    #[inline]
    fn drop(&mut self) {
        if self.header.state.remove_owner() {
            // SAFETY: by the invariant this was the last owner, and `remove_owner` has ordered
            // every other owner's use before this.
            unsafe { self.slot.destructor()(self.0.cast()) };
        }
    }
}
