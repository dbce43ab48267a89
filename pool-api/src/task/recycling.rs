//! Boxes whose memory goes round between the threads that make tasks and those that end them.
//!
//! A general allocator is at its slowest when one thread frees what another allocated, which is the
//! life of every task. Here each thread keeps a few spare blocks of each size, and trades them with
//! the others a batch at a time.
//!
//! **Invariant:** a [`Block`] is the only pointer to an allocation of the global allocator, which
//! holds no value. Its layout is `[u64; n]`, and it is only ever filed under that `n`.

use std::alloc::{Layout, dealloc};
use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The sizes that are recycled are those below this many words.
const SIZES: usize = 65;
/// How many blocks are traded at once. A thread keeps at most two batches of a size.
const BATCH: usize = 32;
/// The most that a depot keeps.
const DEPOT_BYTES: usize = 256 << 10;

struct Block(NonNull<u8>);

// SAFETY: by the invariant nothing else reaches the memory, and any thread may free it.
unsafe impl Send for Block {}

/// The spare blocks of one size that belong to no thread.
struct Depot {
    blocks: Mutex<Vec<Block>>,
    /// Spares a thread the lock while there is nothing to fetch.
    stocked: AtomicBool,
}

/// One thread's spare blocks, by their size in words.
struct Shelves([RefCell<Vec<Block>>; SIZES]);

static DEPOTS: [Depot; SIZES] = [const { Depot::new() }; SIZES];

thread_local! {
    static SHELVES: Shelves = const { Shelves([const { RefCell::new(Vec::new()) }; SIZES]) };
}

/// The size of `layout` in words, if such blocks are recycled.
#[inline]
const fn words(layout: Layout) -> Option<usize> {
    let words = layout.size() / size_of::<u64>();
    match layout.align() == align_of::<u64>() && layout.size().is_multiple_of(size_of::<u64>()) {
        true if 0 < words && words < SIZES => Some(words),
        _ => None,
    }
}

/// Whether the memory of a `Box<T>` is recycled.
pub(super) const fn applies_to<T>() -> bool {
    words(Layout::new::<T>()).is_some()
}

/// [`Box::new_uninit`], in a spare block if there is one.
#[inline]
pub(super) fn vacant<T>() -> Box<MaybeUninit<T>> {
    let take = |words| SHELVES.try_with(|shelves| shelves.take(words)).ok()?;
    match words(Layout::new::<T>()).and_then(take) {
        // SAFETY: by the invariant the block is ours alone, and has the layout of `T`.
        Some(Block(block)) => unsafe { Box::from_raw(block.cast().as_ptr()) },
        None => Box::new_uninit(),
    }
}

/// Moves the value out of its box, and keeps the memory.
#[inline]
pub(super) fn unbox<T>(boxed: Box<T>) -> T {
    let Some(words) = words(Layout::new::<T>()) else {
        return *boxed;
    };
    let value = NonNull::from(Box::leak(boxed));
    let _emptied = Emptied(value.cast(), words);
    // SAFETY: the box has been given up, so this is the last use of its value.
    unsafe { value.read() }
}

/// Drops the value in a box, and keeps the memory.
#[inline]
pub(super) fn discard<T>(boxed: Box<T>) {
    let Some(words) = words(Layout::new::<T>()) else {
        return;
    };
    let value = NonNull::from(Box::leak(boxed));
    let _emptied = Emptied(value.cast(), words);
    // SAFETY: the box has been given up, so this is the last use of its value.
    unsafe { value.drop_in_place() };
}

/// Frees the blocks that belong to no thread.
pub(crate) fn empty_depots() {
    for (words, depot) in DEPOTS.iter().enumerate() {
        let mut blocks = depot.lock();
        depot.stocked.store(false, Relaxed);
        free(std::mem::take(&mut *blocks), words);
    }
}

/// The memory of a box of this many words, which is spare by the time this is dropped.
struct Emptied(NonNull<u8>, usize);

impl Drop for Emptied {
    #[inline]
    fn drop(&mut self) {
        let Self(block, words) = *self;
        let shelve = || SHELVES.try_with(|shelves| shelves.put(Block(block), words));
        // AddressSanitizer can find a use after free only in memory that is really freed.
        if cfg!(pool_asan) || shelve().is_err() {
            free([Block(block)], words);
        }
    }
}

impl Shelves {
    #[inline]
    fn take(&self, words: usize) -> Option<Block> {
        let mut shelf = self.0[words].borrow_mut();
        if shelf.is_empty() && DEPOTS[words].stocked.load(Relaxed) {
            DEPOTS[words].fetch(&mut shelf);
        }
        shelf.pop()
    }

    #[inline]
    fn put(&self, block: Block, words: usize) {
        let mut shelf = self.0[words].borrow_mut();
        if shelf.len() == 2 * BATCH {
            DEPOTS[words].deposit(&mut shelf, words);
        }
        shelf.push(block);
    }
}

impl Drop for Shelves {
    fn drop(&mut self) {
        for (words, shelf) in self.0.iter().enumerate() {
            free(shelf.take(), words);
        }
    }
}

impl Depot {
    const fn new() -> Self {
        Self {
            blocks: Mutex::new(Vec::new()),
            stocked: AtomicBool::new(false),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Block>> {
        self.blocks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(never)]
    fn fetch(&self, shelf: &mut Vec<Block>) {
        let mut blocks = self.lock();
        let left = blocks.len().saturating_sub(BATCH);
        shelf.extend(blocks.drain(left..));
        self.stocked.store(left > 0, Relaxed);
    }

    /// Takes a batch off a full shelf, and frees it if there is no room.
    #[inline(never)]
    fn deposit(&self, shelf: &mut Vec<Block>, words: usize) {
        let batch = shelf.drain(BATCH..);
        let mut blocks = self.lock();
        if (blocks.len() + BATCH) * words * size_of::<u64>() <= DEPOT_BYTES {
            blocks.extend(batch);
            self.stocked.store(true, Relaxed);
        } else {
            drop(blocks);
            free(batch, words);
        }
    }
}

fn free(blocks: impl IntoIterator<Item = Block>, words: usize) {
    let layout = Layout::array::<u64>(words).expect("the sizes are small");
    for Block(block) in blocks {
        // SAFETY: by the invariant the block is ours alone, and was allocated with this layout.
        unsafe { dealloc(block.as_ptr(), layout) };
    }
}

#[cfg(all(test, not(pool_asan)))]
mod tests {
    use std::collections::BTreeSet;
    use std::thread;

    use super::*;

    // The depots are the process's, so each test has a size to itself.

    fn boxes<const WORDS: usize>(count: usize) -> Vec<Box<[u64; WORDS]>> {
        let fill = |n| Box::write(vacant(), [n as u64; WORDS]);
        (0..count).map(fill).collect()
    }

    #[test]
    fn memory_freed_on_one_thread_is_reused_on_another() {
        let address = |boxed: &[u64; 61]| boxed.as_ptr().addr();
        let first = boxes::<61>(10 * BATCH);
        let known: BTreeSet<_> = first.iter().map(|boxed| address(boxed)).collect();
        let freeing = thread::spawn(|| first.into_iter().for_each(discard));
        freeing.join().unwrap();
        assert_eq!(DEPOTS[61].lock().len(), 8 * BATCH);

        let second = boxes::<61>(8 * BATCH);
        assert!(second.iter().all(|boxed| known.contains(&address(boxed))));
        for (n, boxed) in (0..).zip(second) {
            assert_eq!(unbox(boxed), [n; 61]);
        }
    }

    #[test]
    fn a_burst_leaves_a_bounded_amount_behind() {
        boxes::<62>(10_000).into_iter().for_each(discard);
        let in_depot = DEPOTS[62].lock().len() * size_of::<[u64; 62]>();
        assert!((DEPOT_BYTES / 2..=DEPOT_BYTES).contains(&in_depot));
        assert!(SHELVES.with(|shelves| shelves.0[62].borrow().len()) <= 2 * BATCH);
    }
}
