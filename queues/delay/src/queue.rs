//! The queue as its users see it.

use std::fmt;

use pool_api::sync::Mutex;
use pool_api::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use pool_api::{Abilities, Delayed, Moment, Next, PushError, Queue};

use crate::timers::Timers;

/// Holds each item until it is due. The length counts those that are not.
///
/// ```
/// use std::time::Duration;
/// use pool_api::{Delayed, Moment, Next, Queue};
/// use pool_queue_delay::DelayQueue;
///
/// struct Alarm(Moment);
///
/// impl Delayed for Alarm {
///     fn due(&self) -> Option<Moment> {
///         Some(self.0)
///     }
/// }
///
/// let tomorrow = Moment::after(Duration::from_secs(86_400));
/// let queue = DelayQueue::new();
/// assert!(queue.push(Alarm(tomorrow)).is_ok());
/// assert!(queue.pop().is_none());
/// assert_eq!(queue.next(), Next::At(tomorrow));
/// ```
#[doc(alias = "DelayedWorkQueue")]
pub struct DelayQueue<T> {
    state: Mutex<State<T>>,
    /// The length and the earliest due time, for reading with no lock. The time is written first, and
    /// means nothing while the length is 0.
    len: AtomicUsize,
    earliest: AtomicU64,
}

struct State<T> {
    timers: Timers<T>,
    /// The last reading of the clock.
    now: u64,
    closed: bool,
}

impl<T> DelayQueue<T> {
    /// An empty queue. It has no bound.
    pub fn new() -> Self {
        Self {
            state: Mutex::new(State {
                timers: Timers::default(),
                now: 0,
                closed: false,
            }),
            len: AtomicUsize::new(0),
            earliest: AtomicU64::new(0),
        }
    }

    fn change<R>(&self, change: impl FnOnce(&mut State<T>) -> R) -> R {
        let mut state = self.state.lock();
        let result = change(&mut state);
        if state.timers.len() > 0 {
            self.earliest
                .store(state.timers.earliest(), Ordering::Release);
        }
        self.len.store(state.timers.len(), Ordering::Release);
        result
    }
}

impl<T: Delayed + Send> Queue<T> for DelayQueue<T> {
    fn push_with_slack(&self, item: T, _slack: usize) -> Result<(), PushError<T>> {
        let due = item.due().unwrap_or_else(Moment::now).as_nanos();
        self.change(|state| {
            if state.closed {
                return Err(PushError::Closed(item));
            }
            state.timers.push(due, item);
            Ok(())
        })
    }

    fn pop(&self) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        self.change(|state| {
            // Behind a backlog, an old reading of the clock is good enough for many items.
            if state.timers.earliest() > state.now {
                state.now = Moment::now().as_nanos();
            }
            state.timers.pop_due(state.now)
        })
    }

    fn len(&self) -> usize {
        self.len.load(Ordering::Acquire)
    }

    /// The earliest due time, passed or not: this does not read the clock.
    fn next(&self) -> Next {
        if self.is_empty() {
            Next::Empty
        } else {
            Next::At(Moment::from_nanos(self.earliest.load(Ordering::Acquire)))
        }
    }

    fn capacity(&self) -> Option<usize> {
        None
    }

    fn close(&self) {
        self.state.lock().closed = true;
    }

    fn reopen(&self) {
        self.state.lock().closed = false;
    }

    fn extract(&self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        self.change(|state| state.timers.extract(select))
    }

    fn sweep(&self, select: &mut dyn FnMut(&T) -> bool, sink: &mut dyn FnMut(T)) {
        self.change(|state| state.timers.sweep(select, sink));
    }

    fn abilities(&self) -> Abilities {
        Abilities::DELAYS
    }
}

impl<T> Default for DelayQueue<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for DelayQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DelayQueue")
            .field("len", &self.len.load(Ordering::Acquire))
            .finish()
    }
}
