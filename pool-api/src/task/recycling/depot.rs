//! Where blocks come from: slabs of the global allocator's memory, each a batch of one size.
//!
//! A slab is words: its [`Ledger`], and then for each block its number and the block itself. So a
//! block leads to its slab, and costs one word more than it holds, as it would from `malloc`.
//!
//! **Invariants:**
//! 1. A block is either *home*, with its bit set in its slab's ledger, or away as one [`Block`].
//! 2. Once a block of a slab has left [`fetch`], its ledger is reached only under its depot's lock.
//! 3. A slab is freed only with every block home, and so outlives each `Block`.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Blocks are smaller than this many words.
pub(super) const SIZES: usize = 65;
/// The blocks in a slab.
pub(super) const BATCH: usize = u32::BITS as usize;
/// The most that a depot keeps in slabs of which no block is in use.
const SPARE_BYTES: usize = 256 << 10;

/// Aligned as an `AtomicU64` is, which a `u64` is not on every target.
#[repr(align(8))]
pub(super) struct Word(u64);

/// The only pointer to some uninitialised words.
pub(super) struct Block(NonNull<Word>);

// SAFETY: by invariant 1 nothing else reaches the words.
unsafe impl Send for Block {}

impl Block {
    #[inline]
    pub(super) fn into_raw(self) -> NonNull<Word> {
        self.0
    }

    /// # Safety
    /// `raw` came from [`into_raw`](Self::into_raw), and is not used again. A pointer remade from a
    /// reference will not do, since it may not reach the rest of the slab.
    #[inline]
    pub(super) unsafe fn from_raw(raw: NonNull<Word>) -> Self {
        Self(raw)
    }
}

#[derive(Clone, Copy)]
struct Slab(NonNull<Word>);

// SAFETY: by invariant 2 the depot's lock guards all that is reached through it.
unsafe impl Send for Slab {}

/// The first word of a slab.
struct Ledger {
    /// A bit for each block that is home.
    home: u32,
    /// The slab's index in [`Depot::mixed`], while it is there.
    place: u32,
}

const _: () = assert!(size_of::<Ledger>() <= size_of::<Word>());

/// The slabs of one size that have blocks at home.
struct Depot {
    /// Those with some blocks away. They are used up first, so that the others can be freed.
    mixed: Vec<Slab>,
    spare: Vec<Slab>,
}

static DEPOTS: [Mutex<Depot>; SIZES] = [const {
    Mutex::new(Depot {
        mixed: Vec::new(),
        spare: Vec::new(),
    })
}; SIZES];

fn lock(words: usize) -> MutexGuard<'static, Depot> {
    DEPOTS[words].lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns a block of this many `words`, and stocks the empty `shelf` with under two batches more.
#[inline(never)]
pub(super) fn fetch(shelf: &mut Vec<Block>, words: usize) -> Block {
    shelf.reserve(2 * BATCH);
    let mut depot = lock(words);
    while shelf.len() < BATCH
        && let Some(slab) = depot.mixed.pop().or_else(|| depot.spare.pop())
    {
        // SAFETY: the slab is of this size, and the lock is held.
        unsafe { slab.send_away(shelf, words) };
    }
    drop(depot);
    if shelf.is_empty() {
        // SAFETY: the slab is of this size, and no other thread knows of it.
        unsafe { Slab::new(words).send_away(shelf, words) };
    }
    shelf.pop().expect("a new slab has blocks")
}

/// Brings `blocks` home.
///
/// # Safety
/// They are of this many `words`.
#[inline(never)]
pub(super) unsafe fn deposit(blocks: impl Iterator<Item = Block>, words: usize) {
    let mut depot = lock(words);
    for Block(block) in blocks {
        // SAFETY: by invariant 3 the slab is alive, and `Slab::new` wrote the number, which never
        // changes. The lock is held, and `depot` lists only live slabs.
        unsafe {
            let number = block.sub(1).read().0 as usize;
            let slab = Slab(block.sub(offset(number, words)));
            let ledger = slab.ledger();
            if ledger.home == 0 {
                ledger.place = depot.mixed.len().try_into().expect("fewer slabs fit");
                depot.mixed.push(slab);
            }
            ledger.home |= 1 << number;
            if ledger.home == u32::MAX {
                depot.retire(slab, words);
            }
        }
    }
}

/// Frees the slabs of which no block is in use or on a shelf.
pub(crate) fn free_spare_slabs() {
    for words in 0..SIZES {
        let spare = std::mem::take(&mut lock(words).spare);
        for slab in spare {
            // SAFETY: a spare slab has every block home, and is now listed nowhere.
            unsafe { slab.free(words) };
        }
    }
}

impl Depot {
    /// Keeps a slab as a spare, or frees it.
    ///
    /// # Safety
    /// This is the depot for `words`. The slab is in `mixed`, and now has every block home.
    unsafe fn retire(&mut self, slab: Slab, words: usize) {
        // SAFETY: the slabs are alive, and `&mut self` shows that the lock is held.
        unsafe {
            let place = slab.ledger().place;
            self.mixed.swap_remove(place as usize);
            if let Some(moved) = self.mixed.get(place as usize) {
                moved.ledger().place = place;
            }
        }
        if (self.spare.len() + 1) * layout(words).size() <= SPARE_BYTES {
            self.spare.push(slab);
        } else {
            // SAFETY: every block is home, and the slab is now listed nowhere.
            unsafe { slab.free(words) };
        }
    }
}

/// How many words of a slab come before the block with this number.
const fn offset(number: usize, words: usize) -> usize {
    1 + number * (1 + words) + 1
}

fn layout(words: usize) -> Layout {
    Layout::array::<Word>(1 + BATCH * (1 + words)).expect("the sizes are small")
}

impl Slab {
    fn new(words: usize) -> Self {
        let layout = layout(words);
        // SAFETY: the layout is not empty.
        let memory = NonNull::new(unsafe { alloc(layout) });
        let slab = memory
            .unwrap_or_else(|| handle_alloc_error(layout))
            .cast::<Word>();
        let (home, place) = (u32::MAX, 0);
        // SAFETY: the ledger is one word, and each number is within the layout.
        unsafe {
            slab.cast().write(Ledger { home, place });
            for number in 0..BATCH {
                slab.add(offset(number, words) - 1)
                    .write(Word(number as u64));
            }
        }
        Self(slab)
    }

    /// # Safety
    /// The slab is alive, and invariant 2 holds for as long as this is the only such reference.
    unsafe fn ledger<'a>(self) -> &'a mut Ledger {
        // SAFETY: by the caller's promise.
        unsafe { self.0.cast().as_mut() }
    }

    /// Shelves the blocks that are home, so that they come off in the order of their addresses.
    ///
    /// # Safety
    /// As for [`ledger`](Self::ledger). The slab is of this many `words`, and is listed nowhere.
    unsafe fn send_away(self, shelf: &mut Vec<Block>, words: usize) {
        // SAFETY: by the caller's promise.
        let mut home = std::mem::take(unsafe { &mut self.ledger().home });
        let numbers = (0..home.count_ones()).map(|_| {
            let highest = home.ilog2();
            home ^= 1 << highest;
            highest as usize
        });
        // SAFETY: each block is within the slab, and was home.
        shelf.extend(numbers.map(|number| Block(unsafe { self.0.add(offset(number, words)) })));
    }

    /// # Safety
    /// The slab is of this many `words`, has every block home, and is not used again.
    unsafe fn free(self, words: usize) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { dealloc(self.0.cast().as_ptr(), layout(words)) };
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::thread;

    use super::*;

    // The depots are the process's, so each test has a size to itself.

    fn blocks(count: usize, words: usize) -> Vec<Block> {
        let mut blocks = Vec::new();
        while blocks.len() < count {
            let mut shelf = Vec::new();
            blocks.push(fetch(&mut shelf, words));
            assert!(shelf.len() < 2 * BATCH);
            blocks.append(&mut shelf);
        }
        blocks
    }

    fn give_back(blocks: impl IntoIterator<Item = Block>, words: usize) {
        // SAFETY: each test has one size.
        unsafe { deposit(blocks.into_iter(), words) };
    }

    fn addresses(blocks: &[Block]) -> BTreeSet<usize> {
        blocks.iter().map(|block| block.0.addr().get()).collect()
    }

    #[test]
    fn a_burst_leaves_a_bounded_amount_behind() {
        give_back(blocks(10_000, 61), 61);
        let depot = lock(61);
        let kept = depot.spare.len() * layout(61).size();
        assert!(depot.mixed.is_empty());
        assert!((SPARE_BYTES / 2..=SPARE_BYTES).contains(&kept));
    }

    #[test]
    fn the_blocks_beside_one_that_lives_long_are_used_again() {
        let all = blocks(100 * BATCH, 62).into_iter().enumerate();
        let (kept, returned): (Vec<_>, _) = all.partition(|(n, _)| n % BATCH == 7);
        let returned: Vec<_> = returned.into_iter().map(|(_, block)| block).collect();
        let known = addresses(&returned);
        give_back(returned, 62);

        let again = blocks(known.len(), 62);
        assert_eq!(addresses(&again), known);
        give_back(again, 62);
        give_back(kept.into_iter().map(|(_, block)| block), 62);
        assert!(lock(62).mixed.is_empty());
    }

    #[test]
    fn no_two_blocks_overlap_whatever_the_order_they_come_and_go_in() {
        const WORDS: usize = 63;
        let churn = |seed: u64| {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut held = Vec::new();
            for _ in 0..200 {
                for block in blocks(random.usize(..100), WORDS) {
                    let mark = [random.u64(..); WORDS];
                    // SAFETY: the block is ours, and of this size.
                    unsafe { block.0.cast().write(mark) };
                    held.push((block, mark));
                }
                random.shuffle(&mut held);
                let leaving = held.split_off(random.usize(..=held.len()));
                for (block, mark) in leaving {
                    // SAFETY: it was written above.
                    assert_eq!(unsafe { block.0.cast::<[u64; WORDS]>().read() }, mark);
                    give_back([block], WORDS);
                }
            }
            give_back(held.into_iter().map(|(block, _)| block), WORDS);
        };
        thread::scope(|scope| (0..4).for_each(|seed| _ = scope.spawn(move || churn(seed))));
        assert!(lock(WORDS).mixed.is_empty());
    }
}
