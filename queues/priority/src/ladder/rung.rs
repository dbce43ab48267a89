//! The items of one range of keys.

use std::collections::VecDeque;
use std::{iter, mem};

/// The length up to which a rung is kept sorted, and the unit in which a longer one is stored.
const CHUNK: usize = 32;
/// A split aims at pieces of this length, with a number of pieces between these bounds.
const PIECE: usize = 8;
const FEWEST_PIECES: usize = 8;
const MOST_PIECES: usize = 64;

#[derive(Debug)]
pub(super) struct Entry<T> {
    pub(super) key: u64,
    pub(super) item: T,
}

pub(super) type Chunk<T> = VecDeque<Entry<T>>;

/// A *short* rung is one sorted chunk. A *long* one is sorted only in that ties are in order.
#[derive(Debug)]
pub(super) struct Rung<T> {
    /// Bounds on the keys. They are not narrowed as entries leave.
    low: u64,
    high: u64,
    /// Non-empty chunks, oldest first. Only the first may be short of full.
    earlier: VecDeque<Chunk<T>>,
    latest: Chunk<T>,
}

impl<T> Rung<T> {
    /// A rung of one entry, in the storage of `spare`.
    pub(super) fn reusing(spare: &mut Chunk<T>, entry: Entry<T>) -> Self {
        spare.reserve_exact(CHUNK);
        Self::new(mem::take(spare), entry)
    }

    fn new(mut latest: Chunk<T>, entry: Entry<T>) -> Self {
        let key = entry.key;
        latest.push_back(entry);
        Self {
            low: key,
            high: key,
            earlier: VecDeque::new(),
            latest,
        }
    }

    pub(super) fn into_storage(self) -> Chunk<T> {
        self.latest
    }

    pub(super) fn low(&self) -> u64 {
        self.low
    }

    pub(super) fn high(&self) -> u64 {
        self.high
    }

    pub(super) fn len(&self) -> usize {
        self.chunks().map(Chunk::len).sum()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.latest.is_empty()
    }

    fn is_short(&self) -> bool {
        self.earlier.is_empty()
    }

    /// Whether the entries stand in leaving order. Only then may they be read or removed singly.
    pub(super) fn is_ordered(&self) -> bool {
        self.is_short() || self.low == self.high
    }

    /// A rung widens its range only while it can stay short.
    pub(super) fn admits(&self, key: u64) -> bool {
        (self.low..=self.high).contains(&key) || (self.is_short() && self.latest.len() < CHUNK)
    }

    #[inline]
    pub(super) fn insert(&mut self, entry: Entry<T>) {
        let key = entry.key;
        if self.latest.len() == CHUNK {
            let full = mem::replace(&mut self.latest, Chunk::with_capacity(CHUNK));
            self.earlier.push_back(full);
        }
        if self.is_short() && key < self.high {
            let place = self.latest.partition_point(|other| other.key <= key);
            self.latest.insert(place, entry);
        } else {
            self.latest.push_back(entry);
        }
        self.low = self.low.min(key);
        self.high = self.high.max(key);
    }

    pub(super) fn first_key(&self) -> Option<u64> {
        let chunk = self.earlier.front().unwrap_or(&self.latest);
        chunk.front().map(|entry| entry.key)
    }

    #[inline]
    pub(super) fn pop_first_up_to(&mut self, limit: u64) -> Option<T> {
        let chunk = self.earlier.front_mut().unwrap_or(&mut self.latest);
        let entry = chunk.pop_front_if(|entry| entry.key <= limit)?;
        if chunk.is_empty() {
            self.earlier.pop_front();
            if let Some(slots) = super::trimmed(self.earlier.len(), self.earlier.capacity(), 0) {
                self.earlier.shrink_to(slots);
            }
        }
        Some(entry.item)
    }

    pub(super) fn pop_last_above(&mut self, limit: u64) -> Option<T> {
        let greatest = self.latest.back().filter(|entry| entry.key > limit)?.key;
        if !self.is_short() {
            // Long and ordered, so every key is the same.
            return self.pop_first_up_to(greatest);
        }
        let oldest = self.latest.partition_point(|entry| entry.key < greatest);
        self.latest.remove(oldest).map(|entry| entry.item)
    }

    pub(super) fn chunks(&self) -> impl Iterator<Item = &Chunk<T>> {
        self.earlier.iter().chain([&self.latest])
    }

    pub(super) fn into_chunks(self) -> impl Iterator<Item = Chunk<T>> {
        self.earlier.into_iter().chain([self.latest])
    }

    /// Deals the entries out to rungs of narrower ranges, and gives those in key order.
    pub(super) fn split(self) -> impl Iterator<Item = Self> {
        let expected = self.len() / PIECE;
        let count = expected
            .next_power_of_two()
            .clamp(FEWEST_PIECES, MOST_PIECES);
        let low = self.low;
        let span_bits = u64::BITS - (self.high - low).leading_zeros();
        let shift = span_bits.saturating_sub(count.ilog2());

        let mut pieces: Vec<Option<Self>> = iter::repeat_with(|| None).take(count).collect();
        // Each chunk is freed in time for a piece to reuse its memory.
        for chunk in self.into_chunks() {
            for entry in chunk {
                match &mut pieces[((entry.key - low) >> shift) as usize] {
                    Some(piece) => piece.insert(entry),
                    vacant => *vacant = Some(Self::new(Chunk::with_capacity(PIECE), entry)),
                }
            }
        }
        pieces.into_iter().flatten()
    }
}
