//! Boxes whose memory goes round between the threads that make tasks and those that end them.
//!
//! A general allocator is at its slowest when one thread frees what another allocated, which is the
//! life of every task. Here each thread keeps a shelf of spare blocks for each size, and goes to that
//! size's `depot` only for a batch at a time.
//!
//! **Invariant:** a `Recycled<T>` owns an initialised `T`. Its memory is a block of `words::<T>()`
//! words if that is `Some`, and otherwise a `Box`'s.

mod depot;

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::NonNull;

pub(crate) use depot::free_spare_slabs;
use depot::{BATCH, Block, SIZES, Word};

/// A `Box` in recycled memory, if `T` [fits] a block.
pub(super) struct Recycled<T>(NonNull<T>, PhantomData<T>);

// SAFETY: it owns its value, as a `Box` does, and any thread may give a block back.
unsafe impl<T: Send> Send for Recycled<T> {}

/// The size of the blocks that hold a `T`, if any do.
const fn words<T>() -> Option<usize> {
    let words = size_of::<T>().div_ceil(size_of::<Word>());
    // AddressSanitizer can find a use after free only in memory that is really freed.
    if words < SIZES && align_of::<T>() <= align_of::<Word>() && !cfg!(pool_asan) {
        Some(words)
    } else {
        None
    }
}

pub(super) const fn fits<T>() -> bool {
    words::<T>().is_some()
}

impl<T> Recycled<T> {
    /// The memory comes first, so that the value is built where it will live.
    #[inline(always)]
    pub(super) fn new(build: impl FnOnce() -> T) -> Self {
        let memory = match const { words::<T>() } {
            Some(words) => take(words).into_raw().cast(),
            None => NonNull::from(Box::leak(Box::<T>::new_uninit())).cast(),
        };
        // SAFETY: the memory is ours alone, and has the size and alignment for a `T`.
        unsafe { memory.write(build()) };
        Self(memory, PhantomData)
    }

    #[inline]
    pub(super) fn into_inner(self) -> T {
        let emptied = Emptied(self.into_raw());
        // SAFETY: by the invariant there is a value, and this is its last use.
        unsafe { emptied.0.read() }
    }

    #[inline]
    pub(super) fn into_raw(self) -> NonNull<T> {
        ManuallyDrop::new(self).0
    }

    /// # Safety
    /// `raw` came from [`into_raw`](Self::into_raw), and is not used again.
    #[inline]
    pub(super) unsafe fn from_raw(raw: NonNull<T>) -> Self {
        Self(raw, PhantomData)
    }
}

impl<T> Drop for Recycled<T> {
    #[inline]
    fn drop(&mut self) {
        let emptied = Emptied(self.0);
        // SAFETY: by the invariant there is a value, and this is its last use.
        unsafe { emptied.0.drop_in_place() };
    }
}

/// The memory of a [`Recycled`], whose value is gone by the time this is dropped.
struct Emptied<T>(NonNull<T>);

impl<T> Drop for Emptied<T> {
    #[inline]
    fn drop(&mut self) {
        match const { words::<T>() } {
            // SAFETY: by the invariant it is a block of this size, which nothing else reaches now.
            Some(words) => unsafe { put(Block::from_raw(self.0.cast()), words) },
            // SAFETY: by the invariant it is a `Box`'s, which nothing else reaches now.
            None => drop(unsafe { Box::from_raw(self.0.cast::<MaybeUninit<T>>().as_ptr()) }),
        }
    }
}

/// One thread's spare blocks, each under its size in words: up to two batches of a size.
struct Shelves([RefCell<Vec<Block>>; SIZES]);

thread_local! {
    static SHELVES: Shelves = const { Shelves([const { RefCell::new(Vec::new()) }; SIZES]) };
}

#[inline]
fn take(words: usize) -> Block {
    let shelved = SHELVES.try_with(|shelves| {
        let mut shelf = shelves.0[words].borrow_mut();
        shelf
            .pop()
            .unwrap_or_else(|| depot::fetch(&mut shelf, words))
    });
    shelved.unwrap_or_else(|_| take_without_shelves(words))
}

/// For a thread-local's destructor.
#[cold]
fn take_without_shelves(words: usize) -> Block {
    let mut rest = Vec::new();
    let block = depot::fetch(&mut rest, words);
    // SAFETY: they are of this size.
    unsafe { depot::deposit(rest.drain(..), words) };
    block
}

/// # Safety
/// `block` is of this many `words`.
#[inline]
unsafe fn put(block: Block, words: usize) {
    let mut block = Some(block);
    _ = SHELVES.try_with(|shelves| {
        let mut shelf = shelves.0[words].borrow_mut();
        if shelf.len() >= 2 * BATCH {
            // SAFETY: a shelf holds only blocks of its size.
            unsafe { depot::deposit(shelf.drain(..BATCH), words) };
        }
        shelf.extend(block.take());
    });
    if block.is_some() {
        // SAFETY: by the caller's promise.
        unsafe { depot::deposit(block.into_iter(), words) };
    }
}

impl Drop for Shelves {
    fn drop(&mut self) {
        for (words, shelf) in self.0.iter_mut().enumerate() {
            if !shelf.get_mut().is_empty() {
                // SAFETY: a shelf holds only blocks of its size.
                unsafe { depot::deposit(shelf.get_mut().drain(..), words) };
            }
        }
    }
}
