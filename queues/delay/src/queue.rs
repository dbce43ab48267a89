//! A ladder keyed by due time.

use std::fmt;

use pool_api::sync::Mutex;
use pool_api::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use pool_api::{Abilities, Delayed, Moment, Next, PushError, Queue};
use pool_queue_priority::ladder::Ladder;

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
    timers: Mutex<Timers<T>>,
    /// The ladder's length and least key, for reading with no lock. The key is written first, and
    /// means nothing while the length is 0.
    len: AtomicUsize,
    earliest: AtomicU64,
}

struct Timers<T> {
    ladder: Ladder<T>,
    closed: bool,
}

impl<T> DelayQueue<T> {
    /// An empty queue. It has no bound.
    pub fn new() -> Self {
        Self {
            timers: Mutex::new(Timers {
                ladder: Ladder::default(),
                closed: false,
            }),
            len: AtomicUsize::new(0),
            earliest: AtomicU64::new(0),
        }
    }

    fn publish_removal(&self, ladder: &mut Ladder<T>) {
        if let Some(earliest) = ladder.first_key() {
            self.earliest.store(earliest, Ordering::Release);
        }
        self.len.store(ladder.len(), Ordering::Release);
    }
}

impl<T: Delayed + Send> Queue<T> for DelayQueue<T> {
    fn push_with_slack(&self, item: T, _slack: usize) -> Result<(), PushError<T>> {
        let due = item.due().unwrap_or_else(Moment::now).as_nanos();
        let mut timers = self.timers.lock();
        if timers.closed {
            return Err(PushError::Closed(item));
        }
        if timers.ladder.is_empty() || due < self.earliest.load(Ordering::Relaxed) {
            self.earliest.store(due, Ordering::Release);
        }
        timers.ladder.push(due, item);
        self.len.store(timers.ladder.len(), Ordering::Release);
        Ok(())
    }

    fn pop(&self) -> Option<T> {
        let Next::At(earliest) = self.next() else {
            return None;
        };
        let now = Moment::now();
        if earliest > now {
            return None;
        }
        let ladder = &mut self.timers.lock().ladder;
        // The item seen above may be gone, and one that came due since `now` in its place.
        let item = ladder
            .pop_first_up_to(now.as_nanos())
            .or_else(|| ladder.pop_first_up_to(Moment::now().as_nanos()))?;
        self.publish_removal(ladder);
        Some(item)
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
        self.timers.lock().closed = true;
    }

    fn reopen(&self) {
        self.timers.lock().closed = false;
    }

    fn extract(&self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        let ladder = &mut self.timers.lock().ladder;
        let picked = ladder.extract(select);
        self.publish_removal(ladder);
        picked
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
