//! Items in key order, ties in arrival order, sorted no sooner than they must be.
//!
//! A heap walks a cold path of the tree for every item, and needs a sequence number to keep ties in
//! order. A ladder cuts the keys into ranges, its rungs, and a push only adds to the end of one. When
//! a long rung of mixed keys is next to leave, it is split into narrower ones, as in a radix sort. A
//! long rung's range never widens, so an item is moved only a few times.
//!
//! A handful of distinct keys ends up as one FIFO each, and rising keys are never moved at all.
//!
//! It is shared with `pool-queue-delay` and is not public API.

mod rung;

use std::collections::BTreeMap;
use std::collections::btree_map::OccupiedEntry;
use std::mem;

use rung::{Chunk, Entry, Rung};

type Rungs<T> = BTreeMap<u64, Rung<T>>;
type End<'a, T> = OccupiedEntry<'a, u64, Rung<T>>;

/// A stable double-ended priority queue whose memory follows its length.
#[derive(Debug)]
pub struct Ladder<T> {
    /// None is empty. Each is filed under its floor, and owns the keys up to the next one's.
    rungs: Rungs<T>,
    /// The storage of the last rung to run out, since a new one often follows.
    spare: Chunk<T>,
    len: usize,
}

impl<T> Default for Ladder<T> {
    fn default() -> Self {
        Self {
            rungs: Rungs::new(),
            spare: Chunk::new(),
            len: 0,
        }
    }
}

impl<T> Ladder<T> {
    /// How many items there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds `item` behind all those whose key is no greater.
    #[inline]
    pub fn push(&mut self, key: u64, item: T) {
        self.len += 1;
        let entry = Entry { key, item };
        let owner = match self.rungs.last_entry() {
            Some(last) if *last.key() <= key => Some(last.into_mut()),
            _ => self
                .rungs
                .range_mut(..=key)
                .next_back()
                .map(|(_, rung)| rung),
        };
        let (floor, rung) = match owner {
            Some(owner) if owner.admits(key) => return owner.insert(entry),
            // The new rung takes over the floor, and the old one moves up to where its keys begin.
            Some(owner) if key < owner.low() => {
                let moved = mem::replace(owner, Rung::reusing(&mut self.spare, entry));
                (moved.low(), moved)
            }
            Some(owner) => (owner.high() + 1, Rung::reusing(&mut self.spare, entry)),
            None => (0, Rung::reusing(&mut self.spare, entry)),
        };
        self.rungs.insert(floor, rung);
    }

    /// The least key.
    pub fn first_key(&mut self) -> Option<u64> {
        self.at_end(Rungs::first_entry, |rung| rung.first_key())
    }

    /// Removes the oldest item with the least key, if that key is at most `limit`.
    #[inline]
    pub fn pop_first_up_to(&mut self, limit: u64) -> Option<T> {
        let item = self.at_end(Rungs::first_entry, |rung| rung.pop_first_up_to(limit))?;
        self.len -= 1;
        Some(item)
    }

    /// Removes the oldest item with the greatest key, if that key is above `limit`.
    pub fn pop_last_above(&mut self, limit: u64) -> Option<T> {
        let item = self.at_end(Rungs::last_entry, |rung| rung.pop_last_above(limit))?;
        self.len -= 1;
        Some(item)
    }

    /// Removes the items that `select` picks, in order.
    pub fn extract(&mut self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        // Every verdict is in before anything moves, so a panic in `select` loses nothing.
        let mut verdicts = Vec::with_capacity(self.len);
        for chunk in self.rungs.values().flat_map(Rung::chunks) {
            verdicts.extend(chunk.iter().map(|entry| select(&entry.item)));
        }
        let mut picked = Vec::with_capacity(verdicts.iter().filter(|&&picked| picked).count());

        let mut verdicts = verdicts.as_slice();
        for (floor, rung) in mem::take(self).rungs {
            let own;
            (own, verdicts) = verdicts.split_at(rung.len());
            if own.contains(&true) {
                self.sift(rung, own, &mut picked);
            } else {
                self.len += own.len();
                self.rungs.insert(floor, rung);
            }
        }
        picked
    }

    /// Adds a rung's picked items to `picked` in order, and pushes the others, which packs them.
    fn sift(&mut self, rung: Rung<T>, verdicts: &[bool], picked: &mut Vec<T>) {
        let ordered = rung.is_ordered();
        let first = picked.len();
        let mut keys = Vec::new();
        let mut verdicts = verdicts.iter();
        for chunk in rung.into_chunks() {
            for (Entry { key, item }, &is_picked) in chunk.into_iter().zip(&mut verdicts) {
                if !is_picked {
                    self.push(key, item);
                    continue;
                }
                picked.push(item);
                if !ordered {
                    keys.push((key, keys.len()));
                }
            }
        }
        arrange(&mut picked[first..], keys);
    }

    /// Splits the rung at one end until it is in order, and lets `access` read or shorten it.
    #[inline]
    fn at_end<R>(
        &mut self,
        end: impl Fn(&mut Rungs<T>) -> Option<End<'_, T>>,
        access: impl FnOnce(&mut Rung<T>) -> Option<R>,
    ) -> Option<R> {
        loop {
            let mut rung = end(&mut self.rungs)?;
            if rung.get().is_ordered() {
                let found = access(rung.get_mut());
                if rung.get().is_empty() {
                    self.spare = rung.remove().into_storage();
                }
                return found;
            }
            let (floor, mixed) = rung.remove_entry();
            self.split(floor, mixed);
        }
    }

    #[inline(never)]
    fn split(&mut self, floor: u64, mixed: Rung<T>) {
        let mut floor = Some(floor);
        for piece in mixed.split() {
            self.rungs
                .insert(floor.take().unwrap_or(piece.low()), piece);
        }
    }
}

/// The capacity to shrink a list to, once it is mostly empty and has more than `kept` slots.
#[inline]
pub fn trimmed(len: usize, capacity: usize, kept: usize) -> Option<usize> {
    (len < capacity / 4 && capacity > kept).then(|| kept.max(2 * len))
}

/// Puts `items` in the order of their `(key, index)` pairs, moving each once.
fn arrange<T>(items: &mut [T], mut keys: Vec<(u64, usize)>) {
    keys.sort_unstable_by_key(|&(key, index)| u128::from(key) << 64 | index as u128);
    let mut sources: Vec<usize> = keys.into_iter().map(|(_, index)| index).collect();
    for start in 0..sources.len() {
        let mut place = start;
        loop {
            let source = mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            items.swap(place, source);
            place = source;
        }
    }
}
