//! The queue as its users see it.

use std::fmt;

use pool_api::sync::Mutex;
use pool_api::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use pool_api::{Abilities, Delayed, Moment, Next, Packed, PushError, Queue};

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
#[repr(C, align(64))]
pub struct DelayQueue<T, P = T> {
    /// The length and the earliest due time, for reading with no lock. The time is written first, and
    /// means nothing while the length is 0.
    len: AtomicUsize,
    earliest: AtomicU64,
    state: Mutex<State<T, P>>,
}

#[repr(C)]
struct State<T, P> {
    timers: Timers<T, P>,
    closed: bool,
}

impl<T> DelayQueue<T> {
    /// An empty queue. It has no bound.
    pub fn new() -> Self {
        Self::packed()
    }

    /// An empty queue that keeps items with a due time in a smaller form, `P`.
    ///
    /// For a pool, [`PackedTask`](pool_api::PackedTask) saves a third of the memory of a timer
    /// that has no attributes:
    ///
    /// ```
    /// use pool_api::{PackedTask, Task};
    /// use pool_queue_delay::DelayQueue;
    ///
    /// let queue = DelayQueue::<Task>::packed::<PackedTask>();
    /// ```
    pub fn packed<P: Packed<T>>() -> DelayQueue<T, P> {
        DelayQueue {
            len: AtomicUsize::new(0),
            earliest: AtomicU64::new(0),
            state: Mutex::new(State {
                timers: Timers::default(),
                closed: false,
            }),
        }
    }
}

impl<T, P: Packed<T>> DelayQueue<T, P> {
    #[inline]
    fn change<R>(&self, change: impl FnOnce(&mut Timers<T, P>) -> R) -> R {
        let timers = &mut self.state.lock().timers;
        let result = change(timers);
        self.publish(timers);
        result
    }

    /// Call with the lock held.
    #[inline]
    fn publish(&self, timers: &Timers<T, P>) {
        if timers.len() > 0 {
            self.earliest.store(timers.earliest(), Ordering::Release);
        }
        self.len.store(timers.len(), Ordering::Release);
    }
}

impl<T: Delayed + Send, P: Packed<T> + Send> Queue<T> for DelayQueue<T, P> {
    fn push_with_slack(&self, item: T, _slack: usize) -> Result<(), PushError<T>> {
        let due = item.due().ok_or_else(Moment::now);
        let mut state = self.state.lock();
        match due {
            _ if state.closed => return Err(PushError::Closed(item)),
            Ok(due) => state.timers.push(due.as_nanos(), item),
            Err(now) => state.timers.push_ready(now.as_nanos(), item),
        }
        self.publish(&state.timers);
        Ok(())
    }

    fn pop(&self) -> Option<T> {
        // No look at the length first: behind a backlog that would fetch the lock's line twice.
        self.change(|timers| timers.pop_due(|| Moment::now().as_nanos()))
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
        self.change(|timers| timers.extract(select))
    }

    fn sweep(&self, select: &mut dyn FnMut(&T) -> bool, sink: &mut dyn FnMut(T)) {
        self.change(|timers| timers.sweep(select, sink));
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

impl<T, P> fmt::Debug for DelayQueue<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DelayQueue")
            .field("len", &self.len.load(Ordering::Acquire))
            .finish()
    }
}
