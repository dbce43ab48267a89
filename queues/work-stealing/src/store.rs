//! Everywhere an item can be, and the order in which to look.
//!
//! An item stays where it was pushed, with two exceptions. A worker takes a chunk of a long inlet as
//! its *share*. And a deque cannot be filtered, so `extract` first sweeps the deques into the spill.
//! Whoever must not miss an item looks along those paths: the inlets and then the shares; the deques,
//! then whether a sweep is under way, then the spill.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;
use std::{iter, ptr};

use pool_api::sync::Mutex;
use pool_api::sync::atomic::{AtomicBool, Ordering, fence};
use pool_api::{Moment, PushError, Queue};
use pool_queue_linked::LinkedQueue;

use crate::deque::{Deque, Owner};
use crate::inlets::{INLETS, Inlets};

/// The inlets and the spill.
const FIFOS: usize = INLETS + 1;
/// One pop in this many goes first to a place that the taker would otherwise get to last.
const TURN: usize = 32;
/// The same, for a taker that is serving an inlet anyway: looking round disturbs every submitter.
const SERVING_TURN: usize = 4 * TURN;
/// One pop in this many takes a deque's oldest item even though the taker has items of its own. Doing
/// so opens another branch of a tree of tasks, so it is rare.
const LONG_TURN: usize = 32 * TURN;

/// Workers that pop one inlet in turn pass its cache lines back and forth for every item, so each takes
/// a chunk of at least this many as its share.
const SMALLEST_SHARE: usize = 32;
/// A share is out of the inlet's order, so only a worker that is this quick with an item takes one.
const QUICK: Duration = Duration::from_micros(10);

/// Where one taker begins to look. It moves round, so that nothing is passed over for ever.
#[derive(Default)]
pub(crate) struct Search {
    /// Counts the taker's pops.
    turn: Cell<usize>,
    /// Counts the times that it has looked round.
    looks: Cell<usize>,
    /// The FIFO that gave an item last time.
    pub(crate) fifo: Cell<Option<usize>>,
    /// When the taker last looked round, and whether the items before that were [`QUICK`].
    last_round: Cell<Option<Moment>>,
    is_quick: Cell<bool>,
}

impl Search {
    /// For a taker that keeps no record of its own, after this many pops.
    pub(crate) fn after(pops: usize) -> Self {
        Self {
            turn: Cell::new(pops),
            looks: Cell::new(pops / SERVING_TURN),
            ..Self::default()
        }
    }

    /// Call once in each [`SERVING_TURN`].
    fn note_pace(&self) {
        let now = Moment::now();
        let in_time = |last| now.since(last) < QUICK * SERVING_TURN as u32;
        self.is_quick
            .set(self.last_round.replace(Some(now)).is_some_and(in_time));
    }
}

pub(crate) struct Store<T> {
    pub(crate) inlets: Inlets<T>,
    /// Items of lanes that their deques do not hold. It is never closed.
    spill: LinkedQueue<T>,
    /// As many as there have ever been lanes at once.
    deques: boxcar::Vec<Arc<Deque<T>>>,
    /// The deques of dropped lanes. Their items can still be stolen, and a new lane takes one over.
    vacant: Mutex<Vec<Owner<T>>>,
    sweep: Mutex<()>,
    sweeping: AtomicBool,
    closed: AtomicBool,
}

impl<T: Send> Store<T> {
    pub(crate) fn new(capacity: Option<usize>) -> Self {
        Self {
            inlets: Inlets::new(capacity),
            spill: LinkedQueue::unbounded(),
            deques: boxcar::Vec::new(),
            vacant: Mutex::new(Vec::new()),
            sweep: Mutex::new(()),
            sweeping: AtomicBool::new(false),
            closed: AtomicBool::new(false),
        }
    }

    pub(crate) fn occupy(&self) -> Owner<T> {
        let mut vacant = self.vacant.lock();
        vacant.pop().unwrap_or_else(|| {
            let owner = Owner::new();
            self.deques.push(owner.deque());
            owner
        })
    }

    pub(crate) fn vacate(&self, owner: Owner<T>) {
        self.vacant.lock().push(owner);
    }

    #[inline(never)]
    pub(crate) fn spill(&self, item: T) {
        let refused = self.spill.push(item).err().map(PushError::into_inner);
        assert!(refused.is_none(), "the spill is unbounded and always open");
    }

    /// One pop of a taker, whose own deque, if it has one, usually comes first.
    #[inline]
    pub(crate) fn pop(&self, search: &Search, own: Option<&Owner<T>>) -> Option<T> {
        let turn = search.turn.get().wrapping_add(1);
        search.turn.set(turn);
        match own {
            Some(own) if !turn.is_multiple_of(TURN) && own.len() > 0 => own.pop(),
            _ => self.pop_elsewhere(search, own),
        }
    }

    #[inline(never)]
    fn pop_elsewhere(&self, search: &Search, own: Option<&Owner<T>>) -> Option<T> {
        let turn = search.turn.get();
        let has_own = own.is_some_and(|own| own.len() > 0);
        let overdue = turn.is_multiple_of(if has_own { TURN } else { SERVING_TURN });
        if overdue && let Some(item) = self.pop_overdue(search, own, has_own) {
            return Some(item);
        }
        match own {
            // Not followed by a search, so that the item goes to the caller without a copy.
            Some(own) if has_own => own.pop(),
            Some(own) if !own.share().is_empty() || self.take_share(search, own) => {
                own.share().pop().or_else(|| self.search(search))
            }
            // With time to spare, it first relieves workers whose items have turned slow.
            Some(_) if !search.is_quick.get() => {
                self.pop_a_share().or_else(|| self.pop_any(search))
            }
            _ => self.pop_any(search),
        }
    }

    #[inline]
    fn take_share(&self, search: &Search, own: &Owner<T>) -> bool {
        let inlet = search.fifo.get().and_then(|index| self.inlets.fifo(index));
        let inlet = inlet.filter(|_| search.is_quick.get());
        // Under the lock that `len` takes, so that the chunk is not counted twice.
        let uncounted = || self.sweep.lock();
        inlet.is_some_and(|inlet| inlet.hand_over_chunk(own.share(), SMALLEST_SHARE, uncounted))
    }

    /// The FIFOs and the other neglected places come first by turns, so that neither hides the other.
    #[cold]
    fn pop_overdue(&self, search: &Search, own: Option<&Owner<T>>, has_own: bool) -> Option<T> {
        let (turn, share) = (search.turn.get(), own.map(Owner::share));
        if own.is_some() && turn.is_multiple_of(SERVING_TURN) {
            search.note_pace();
        }
        let is_long = turn.is_multiple_of(LONG_TURN);
        let neglected = || match has_own && !is_long {
            true => pop_unless_empty(share?),
            false => self.steal(search, share),
        };
        let usual = search.fifo.get();
        search
            .looks
            .update(|looks| looks.wrapping_add((!is_long).into()));
        let overdue = match is_long || search.looks.get().is_multiple_of(2) {
            true => neglected().or_else(|| self.find_fifo(search)),
            false => self.find_fifo(search).or_else(neglected),
        };
        search.fifo.set(usual);
        overdue
    }

    pub(crate) fn pop_a_share(&self) -> Option<T> {
        self.shares().find_map(pop_unless_empty)
    }

    /// Removes an item from anywhere.
    #[inline]
    pub(crate) fn pop_any(&self, search: &Search) -> Option<T> {
        // Asking a busy inlet whether it is empty would disturb its submitter, so just pop.
        if let Some(index) = search.fifo.get() {
            let again = self.fifo(index).pop();
            if again.is_some() {
                return again;
            }
        }
        self.search(search)
    }

    #[inline(never)]
    fn search(&self, search: &Search) -> Option<T> {
        let found = self.find_fifo(search).or_else(|| self.steal(search, None));
        found.or_else(|| {
            // The items that come after a pause may be of another kind.
            search.is_quick.set(false);
            let _no_sweep = self.is_sweeping().then(|| self.sweep.lock());
            pop_unless_empty(&self.spill)
        })
    }

    fn find_fifo(&self, search: &Search) -> Option<T> {
        let (index, item) = rotation(search.looks.get() / 2, FIFOS)
            .find_map(|index| Some((index, pop_unless_empty(self.fifo(index))?)))
            .unzip();
        search.fifo.set(index);
        item
    }

    fn fifo(&self, index: usize) -> &LinkedQueue<T> {
        self.inlets.fifo(index).unwrap_or(&self.spill)
    }

    /// Removes an item from some deque, or from a share other than `except`.
    fn steal(&self, search: &Search, except: Option<&LinkedQueue<T>>) -> Option<T> {
        // Deques are added under one lock, so their indices have no gaps.
        rotation(search.turn.get() / LONG_TURN, self.deques.count()).find_map(|index| {
            let deque = self.deques.get(index)?;
            let share =
                Some(&deque.share).filter(|&share| except.is_none_or(|own| !ptr::eq(own, share)));
            deque.steal().or_else(|| pop_unless_empty(share?))
        })
    }

    pub(crate) fn len(&self) -> usize {
        let _no_sweep = self.sweep.lock();
        let deques = self.deques().map(Deque::len);
        deques.chain(self.fifos().map(Queue::len)).sum()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.deques().all(|deque| deque.len() == 0)
            && !self.is_sweeping()
            && self.fifos().all(Queue::is_empty)
    }

    pub(crate) fn extract(&self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        self.sweep();
        let inlets = self.inlets.fifos();
        let newer: Vec<_> = inlets.flat_map(|fifo| fifo.extract(select)).collect();
        let older = self.shares().chain([&self.spill]);
        older
            .flat_map(|fifo| fifo.extract(select))
            .chain(newer)
            .collect()
    }

    fn sweep(&self) {
        let _sweep = self.sweep.lock();
        for deque in self.deques() {
            // No more than are there now, or a busy owner could keep the sweep going for ever.
            for _ in 0..deque.len() {
                self.sweeping.store(true, Ordering::Release);
                let Some(item) = deque.steal() else { break };
                self.spill(item);
            }
        }
        self.sweeping.store(false, Ordering::Release);
    }

    fn is_sweeping(&self) -> bool {
        self.sweeping.load(Ordering::Acquire)
    }

    pub(crate) fn close(&self) {
        self.closed.store(true, Ordering::Release);
        fence(Ordering::SeqCst);
        self.deques().for_each(Deque::await_push);
        self.inlets.fifos().for_each(Queue::close);
    }

    pub(crate) fn reopen(&self) {
        self.inlets.fifos().for_each(Queue::reopen);
        self.closed.store(false, Ordering::Release);
    }

    #[inline]
    pub(crate) fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Acquire)
    }

    fn deques(&self) -> impl Iterator<Item = &Deque<T>> {
        self.deques.iter().map(|(_, deque)| &**deque)
    }

    /// Lazy, so that a worker that comes while the inlets are being looked at is not missed.
    fn shares(&self) -> impl Iterator<Item = &LinkedQueue<T>> {
        let deques = iter::once(self).flat_map(Self::deques);
        deques.map(|deque| &deque.share)
    }

    fn fifos(&self) -> impl Iterator<Item = &LinkedQueue<T>> {
        let inlets = self.inlets.fifos();
        inlets.chain(self.shares()).chain([&self.spill])
    }
}

/// Every index below `count`, beginning at `first` and wrapping round.
fn rotation(first: usize, count: usize) -> impl Iterator<Item = usize> {
    let first = first.checked_rem(count).unwrap_or(0);
    (first..count).chain(0..first)
}

/// Spares an empty FIFO's lock, which every searcher would otherwise write to.
fn pop_unless_empty<T: Send>(fifo: &LinkedQueue<T>) -> Option<T> {
    if fifo.is_empty() { None } else { fifo.pop() }
}
