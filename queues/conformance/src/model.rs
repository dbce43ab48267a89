//! A sorted list that says what a queue may answer.
//!
//! Each method takes the queue's answer to one operation, panics if it is not allowed, and follows it.

use pool_api::{CapacityError, Eviction, Moment, Next, PushError, Queue};

use crate::item::{ids, sorted};
use crate::{Item, Kit, Order};

/// A script's due times are either before this moment, which has passed, or centuries after it.
pub(crate) const PRESENT: Moment = Moment::from_nanos(1 << 20);

/// What the model remembers of an item.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    id: usize,
    urgency: i32,
    due: Moment,
}

impl Facts {
    pub(crate) fn of(item: &Item) -> Self {
        Self {
            id: item.id,
            urgency: item.urgency,
            due: item.due.unwrap_or(PRESENT),
        }
    }
}

pub(crate) struct Model<'a> {
    kit: &'a Kit,
    /// In leaving order, if the kit names one.
    items: Vec<Facts>,
    capacity: Option<usize>,
    delays: bool,
    pub(crate) closed: bool,
}

impl<'a> Model<'a> {
    pub(crate) fn new(kit: &'a Kit, queue: &dyn Queue<Item>) -> Self {
        Self {
            kit,
            items: Vec::new(),
            capacity: queue.capacity(),
            delays: queue.abilities().delays,
            closed: false,
        }
    }

    /// Follows a push with `slack`, or with `None` one through a lane.
    pub(crate) fn push(
        &mut self,
        new: Facts,
        slack: Option<usize>,
        answer: Result<(), PushError<Item>>,
    ) {
        let len = self.items.len();
        let (must_take, must_refuse) = match self.capacity.zip(slack) {
            None => (true, false),
            Some((capacity, slack)) => {
                let fits = len < capacity + slack;
                let out_of_storage = self.kit.fixed_storage && len >= capacity.max(1);
                (
                    fits && !out_of_storage,
                    !fits && capacity <= self.kit.exact_up_to,
                )
            }
        };
        let allowed = match &answer {
            Ok(()) => !self.closed && !must_refuse,
            Err(PushError::Full(item)) => !self.closed && !must_take && item.id == new.id,
            Err(PushError::Closed(item)) => self.closed && item.id == new.id,
        };
        assert!(
            allowed,
            "a push at length {len} with slack {slack:?} gave {answer:?}"
        );
        if answer.is_ok() {
            let place = self.items.partition_point(|old| match self.kit.order {
                Order::Priority => old.urgency >= new.urgency,
                Order::Due => old.due <= new.due,
                Order::Fifo | Order::Other => true,
            });
            self.items.insert(place, new);
        }
    }

    pub(crate) fn pop(&mut self, answer: Option<Item>) {
        let first = self.first_due();
        if self.kit.order == Order::Other {
            assert_eq!(
                answer.is_some(),
                first.is_some(),
                "whether `pop` gave an item"
            );
        } else {
            assert_eq!(
                answer.as_ref().map(Item::id),
                first,
                "the item that `pop` gave"
            );
        }
        if let Some(item) = answer {
            let facts = self.remove(&item);
            assert!(self.is_due(&facts), "{item:?} left early");
        }
    }

    pub(crate) fn extract(&mut self, picks: impl Fn(usize) -> bool, answer: Vec<Item>) {
        let mut given = ids(answer);
        if self.kit.order == Order::Other {
            given.sort_unstable();
        }
        assert_eq!(given, self.take(picks), "the items that `extract` gave");
    }

    pub(crate) fn sweep(&mut self, picks: impl Fn(usize) -> bool, answer: Vec<Item>) {
        let (given, expected) = (sorted(ids(answer)), sorted(self.take(picks)));
        assert_eq!(given, expected, "the items that `sweep` gave");
    }

    pub(crate) fn evict(&mut self, newcomer: &Item, answer: Eviction<Item>) {
        let given = match &answer {
            Eviction::Evicted(item) => Eviction::Evicted(item.id),
            Eviction::Newcomer => Eviction::Newcomer,
            Eviction::Nothing => Eviction::Nothing,
        };
        let next_to_leave = self
            .first_due()
            .map_or(Eviction::Nothing, Eviction::Evicted);
        let expected = match self.kit.order {
            // Whatever such a queue holds has been promised to a taker.
            _ if self.capacity == Some(0) && given == Eviction::Nothing => given,
            Order::Fifo | Order::Due => next_to_leave,
            Order::Priority => match self.items.iter().min_by_key(|facts| facts.urgency) {
                Some(least) if least.urgency < newcomer.urgency => Eviction::Evicted(least.id),
                Some(_) => Eviction::Newcomer,
                None => Eviction::Nothing,
            },
            Order::Other if given == Eviction::Nothing => next_to_leave,
            Order::Other => given,
        };
        assert_eq!(given, expected, "the answer of `evict`");
        if let Eviction::Evicted(item) = answer {
            self.remove(&item);
        }
    }

    pub(crate) fn set_capacity(
        &mut self,
        capacity: Option<usize>,
        answer: Result<(), CapacityError>,
    ) {
        match answer {
            Ok(()) => self.capacity = capacity,
            Err(_) => assert_ne!(capacity, self.capacity, "it refused the capacity it has"),
        }
    }

    pub(crate) fn remove(&mut self, item: &Item) -> Facts {
        let place = self.items.iter().position(|facts| facts.id == item.id);
        self.items
            .remove(place.unwrap_or_else(|| panic!("{item:?} has left twice")))
    }

    /// Compares everything that can be read without changing the queue.
    pub(crate) fn compare(&self, queue: &dyn Queue<Item>) {
        assert_eq!(queue.len(), self.items.len(), "the length");
        assert_eq!(queue.is_empty(), self.items.is_empty(), "`is_empty`");
        assert_eq!(queue.capacity(), self.capacity, "the capacity");
        let next = queue.next();
        if self.first_due().is_some() {
            assert!(next.is_due(), "an item is due, and `next` gave {next:?}");
        } else {
            let earliest = self.items.iter().map(|facts| facts.due).min();
            assert_eq!(next, earliest.map_or(Next::Empty, Next::At), "`next`");
        }
    }

    /// Removes the ids that `picks` accepts, and gives them in order.
    fn take(&mut self, picks: impl Fn(usize) -> bool) -> Vec<usize> {
        let picked = self.items.extract_if(.., |facts| picks(facts.id));
        picked.map(|facts| facts.id).collect()
    }

    fn first_due(&self) -> Option<usize> {
        let first = self.items.iter().find(|facts| self.is_due(facts));
        first.map(|facts| facts.id)
    }

    fn is_due(&self, facts: &Facts) -> bool {
        !self.delays || facts.due <= PRESENT
    }
}
