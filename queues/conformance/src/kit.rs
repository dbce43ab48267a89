//! The description of a queue under test.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, panic, thread};

use pool_api::Queue;

use crate::Item;

const WATCHDOG: Duration = Duration::from_secs(120);

/// The order in which a queue gives its items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// As they came.
    Fifo,
    /// Most urgent first, ties as they came. Eviction takes the oldest of the least urgent.
    Priority,
    /// Earliest due first, ties as they came.
    Due,
    /// Some other order, which the kit does not check.
    Other,
}

/// How to make the queue under test, and which of the trait's liberties it takes.
pub struct Kit {
    make: Box<dyn Fn(usize) -> Box<dyn Queue<Item>> + Send + Sync>,
    pub(crate) order: Order,
    pub(crate) fixed_storage: bool,
    pub(crate) exact_up_to: usize,
    pub(crate) seed: u64,
}

impl Kit {
    /// `make` is asked for an empty queue of some capacity. One that has no say in its capacity
    /// ignores the number: the checks go by what [`Queue::capacity`] answers.
    pub fn new<Q: Queue<Item> + 'static>(
        order: Order,
        make: impl Fn(usize) -> Q + Send + Sync + 'static,
    ) -> Self {
        Self {
            make: Box::new(move |capacity| Box::new(make(capacity))),
            order,
            fixed_storage: false,
            exact_up_to: usize::MAX,
            seed: 0,
        }
    }

    /// The queue may grant less slack than is asked, as long as it has room for one item.
    #[must_use]
    pub fn fixed_storage(mut self) -> Self {
        self.fixed_storage = true;
        self
    }

    /// The queue may overshoot a bound that is greater than `capacity`.
    #[must_use]
    pub fn exact_up_to(mut self, capacity: usize) -> Self {
        self.exact_up_to = capacity;
        self
    }

    /// Chooses other random scripts. The default is 0.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Runs one of the [`checks`](crate::checks).
    ///
    /// # Panics
    ///
    /// If the queue fails it, or it has not ended after two minutes.
    pub fn run(self, check: fn(&Self)) {
        let (alive, ended) = mpsc::channel::<()>();
        let checker = thread::spawn(move || {
            let _alive = alive;
            check(&self);
        });
        let hung = ended.recv_timeout(WATCHDOG) == Err(RecvTimeoutError::Timeout);
        assert!(!hung, "the check has not ended after {WATCHDOG:?}");
        checker
            .join()
            .unwrap_or_else(|panic| panic::resume_unwind(panic));
    }

    pub(crate) fn queue(&self, capacity: usize) -> Box<dyn Queue<Item>> {
        (self.make)(capacity)
    }

    /// The queue's capacity, if it has one and promises to keep to it.
    pub(crate) fn exact_bound(&self, queue: &dyn Queue<Item>) -> Option<usize> {
        queue
            .capacity()
            .filter(|&capacity| capacity <= self.exact_up_to)
    }
}

impl fmt::Debug for Kit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kit")
            .field("order", &self.order)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

/// Pushes with ample slack, so that even a queue of capacity 0 can be made to hold a few items.
pub(crate) fn store(queue: &dyn Queue<Item>, item: Item) {
    queue
        .push_with_slack(item, usize::MAX)
        .expect("the queue is open and has room");
}
