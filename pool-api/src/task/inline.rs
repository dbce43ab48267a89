//! A closure stored without an allocation.
//!
//! **Invariant:** `storage` holds one initialised value of the type that `vtable` was made for.
//! The value is `Send` and `'static`, and fits the storage in size and alignment.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};

use super::recycling::{self, Recycled};

/// What a closure without a handle returns: the message of its `Err`, if it had one.
pub(super) type Failure = Option<Box<str>>;

type Storage = MaybeUninit<[u64; 6]>;

pub(super) struct InlineFn {
    vtable: &'static VTable,
    storage: Storage,
    /// The closure need not be `Sync`, and only the thread that holds a task may adopt it.
    ///
    /// ```compile_fail,E0277
    /// fn shared<T: Sync>() {}
    /// shared::<pool_api::Task>();
    /// ```
    not_sync: PhantomData<Cell<()>>,
}

/// Each function consumes the value it is pointed at.
struct VTable {
    call: unsafe fn(*mut ()) -> Failure,
    drop: unsafe fn(*mut ()),
}

struct VTableOf<F>(PhantomData<F>);

impl<F: FnOnce() -> Failure> VTableOf<F> {
    const VTABLE: &'static VTable = &VTable {
        // SAFETY: the caller passes an initialised `F` and never touches it again.
        call: |closure| unsafe { closure.cast::<F>().read() }(),
        // SAFETY: as for `call`.
        drop: |closure| unsafe { closure.cast::<F>().drop_in_place() },
    };
}

/// Stands for a closure that has been called: it describes no bytes at all.
static SPENT: VTable = VTable {
    call: |_| None,
    drop: |_| {},
};

const fn fits<F>() -> bool {
    size_of::<F>() <= size_of::<Storage>() && align_of::<F>() <= align_of::<Storage>()
}

impl InlineFn {
    /// Stores `closure`, boxed if it is too large or too strictly aligned.
    #[inline]
    pub(super) fn new<F: FnOnce() -> Failure + Send + 'static>(closure: F) -> Self {
        if const { fits::<F>() } {
            Self::store(closure)
        } else if const { recycling::fits::<F>() } {
            let boxed = Recycled::new(|| closure);
            Self::store(move || boxed.into_inner()())
        } else {
            // A `Box` can be called in place, which spares the stack a copy of a large closure.
            Self::store(Box::new(closure))
        }
    }

    #[inline]
    fn store<F: FnOnce() -> Failure + Send + 'static>(closure: F) -> Self {
        assert!(fits::<F>());
        let mut storage = Storage::uninit();
        // SAFETY: `F` fits, as just asserted. The write establishes the invariant.
        unsafe { storage.as_mut_ptr().cast::<F>().write(closure) };
        Self {
            vtable: VTableOf::<F>::VTABLE,
            storage,
            not_sync: PhantomData,
        }
    }

    /// Calls the closure. Later calls do nothing.
    #[inline]
    pub(super) fn call(&mut self) -> Failure {
        let vtable = mem::replace(&mut self.vtable, &SPENT);
        // SAFETY: by the invariant the storage matches `vtable`. `SPENT` is already in place, so
        // the value is not used again, even if the call unwinds.
        unsafe { (vtable.call)(self.storage.as_mut_ptr().cast()) }
    }
}

impl Drop for InlineFn {
    #[inline]
    fn drop(&mut self) {
        if !std::ptr::eq(self.vtable, &SPENT) {
            // SAFETY: by the invariant the storage matches the vtable, and this is its last use.
            unsafe { (self.vtable.drop)(self.storage.as_mut_ptr().cast()) }
        }
    }
}
