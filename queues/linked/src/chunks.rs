//! The items behind the head chunk, and the empty chunks kept for reuse.

use std::collections::{TryReserveError, VecDeque};
use std::mem;

/// Items in a chunk that is allocated on demand. For each chunk a taker needs the pushers' lock, and
/// with many pushers that is a long wait. From 2,048 tasks on, glibc would map each chunk by itself.
pub(crate) const CHUNK_LEN: usize = 2000;
/// Slots kept in empty chunks, so that a backlog that comes and goes does not allocate.
const SPARE_SLOTS: usize = 4096;
/// A reserved queue is cut into about this many chunks, however large it is.
const RESERVED_CHUNKS: usize = 16;
const SHORTEST_RESERVED_CHUNK: usize = 512;

/// Takers wait while a chunk is wiped, and no core's own cache holds much more than this.
const MOST_WIPED: usize = 8192;

/// Every slot in use is `Some`. See [`Head::wipe`] for why there is an `Option` at all.
pub(crate) type Chunk<T> = VecDeque<Option<T>>;

/// The chunk that items leave from.
pub(crate) struct Head<T> {
    pub(crate) chunk: Chunk<T>,
    /// How many items it had when it became the head.
    used: usize,
}

impl<T> Head<T> {
    pub(crate) fn new(chunk: Chunk<T>) -> Self {
        let used = chunk.len();
        Self { chunk, used }
    }

    #[inline]
    pub(crate) fn peek(&self) -> Option<&T> {
        self.chunk.front()?.as_ref()
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<T> {
        self.chunk.pop_front()?
    }

    /// Readies the emptied chunk for a pusher, by *writing* to the slots that were used.
    ///
    /// A cache line that was only read stays shared with the pusher's core, and winning it back
    /// stalls every push: the hardware prefetches lines that a core lacks, but not the right to write
    /// those it shares. Writing as each item leaves would stall the takers in the same way.
    pub(crate) fn wipe(&mut self) {
        // Rewinds the ring, so that a short queue stays in the same few cache lines.
        self.chunk.clear();
        let used = mem::take(&mut self.used);
        self.chunk.resize_with(used.min(MOST_WIPED), || None);
        self.chunk.clear();
    }
}

pub(crate) struct Chunks<T> {
    /// The newest items.
    last: Chunk<T>,
    chunk_len: usize,
    /// Older items, oldest first. Each of these chunks is full.
    full: VecDeque<Chunk<T>>,
    spare: Vec<Chunk<T>>,
    max_spare: usize,
}

impl<T> Chunks<T> {
    /// Storage that grows and shrinks. The first chunks start small.
    pub(crate) fn on_demand(chunk_len: usize) -> Self {
        Self {
            last: VecDeque::new(),
            chunk_len,
            full: VecDeque::new(),
            spare: Vec::new(),
            max_spare: SPARE_SLOTS.div_ceil(chunk_len),
        }
    }

    /// A head chunk and storage that together hold `slots` items without allocating again.
    pub(crate) fn reserved(slots: usize) -> Result<(Chunk<T>, Self), TryReserveError> {
        let chunk = |len| {
            let mut chunk = VecDeque::new();
            chunk.try_reserve_exact(len).map(|()| chunk)
        };
        // An OS that overcommits would grant in pieces what it cannot give in all.
        drop(std::hint::black_box(chunk(slots)?));
        let chunk_len = slots.div_ceil(RESERVED_CHUNKS);
        let chunk_len = chunk_len.max(SHORTEST_RESERVED_CHUNK).min(slots);
        // Beyond the full ones: sifting has a source and a target chunk, both part full.
        let count = slots.div_ceil(chunk_len) + 1;
        let mut spare = Vec::with_capacity(count + 1);
        for _ in 0..count {
            spare.push(chunk(chunk_len)?);
        }
        let chunks = Self {
            last: chunk(chunk_len)?,
            chunk_len,
            full: VecDeque::with_capacity(count + 1),
            spare,
            max_spare: usize::MAX,
        };
        Ok((chunk(chunk_len)?, chunks))
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        // With the growing out of the way, the item goes straight into its slot.
        if self.last.len() == self.chunk_len || self.last.len() == self.last.capacity() {
            return self.grow_and_push(item);
        }
        self.last.push_back(Some(item));
    }

    #[cold]
    #[inline(never)]
    fn grow_and_push(&mut self, item: T) {
        if self.last.len() == self.chunk_len {
            self.start_chunk();
        }
        self.last.push_back(Some(item));
    }

    fn start_chunk(&mut self) {
        let empty = self.spare.pop();
        let empty = empty.unwrap_or_else(|| VecDeque::with_capacity(self.chunk_len));
        self.full.push_back(mem::replace(&mut self.last, empty));
    }

    /// Exchanges the empty `head` for the oldest chunk.
    pub(crate) fn refill(&mut self, head: &mut Head<T>) {
        match self.full.pop_front() {
            Some(oldest) => self.recycle(mem::replace(&mut head.chunk, oldest)),
            None => mem::swap(&mut head.chunk, &mut self.last),
        }
        head.used = head.chunk.len();
    }

    /// Passes each item to `keep`, in order, and packs those it returns into full chunks.
    pub(crate) fn sift(&mut self, mut keep: impl FnMut(T) -> Option<T>) {
        if self.last.is_empty() && self.full.is_empty() {
            return;
        }
        self.start_chunk();
        for _ in 0..self.full.len() {
            let mut chunk = self.full.pop_front().unwrap_or_default();
            for item in chunk.drain(..).flatten().filter_map(&mut keep) {
                self.push(item);
            }
            self.recycle(chunk);
        }
    }

    fn recycle(&mut self, empty: Chunk<T>) {
        if self.spare.len() < self.max_spare {
            self.spare.push(empty);
        } else if self.full.len() < self.full.capacity() / 4 {
            self.full.shrink_to(self.full.capacity() / 2);
        }
    }
}
