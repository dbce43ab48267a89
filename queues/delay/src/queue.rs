//! Timers, and beside them a FIFO for the items that are ready when they come.
//!
//! A tie between the two goes to the timer. So before a timer is added, the ready items that it could
//! tie with become timers themselves. That is the only way an item moves.

use std::fmt;

use pool_api::sync::Mutex;
use pool_api::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use pool_api::{Abilities, Delayed, Moment, Next, Packed, PushError, Queue};
use pool_queue_linked::LinkedQueue;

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
pub struct DelayQueue<T, P = T> {
    /// Items with no due time, under the time they came.
    ready: LinkedQueue<(u64, T)>,
    /// The timers' number and earliest due time, for reading with no lock. The time is written first,
    /// and means nothing while the number is 0.
    timer_count: AtomicUsize,
    earliest: AtomicU64,
    /// Odd while ready items are becoming timers.
    conversions: AtomicUsize,
    /// Whoever takes this lock and one of `ready` takes this one first.
    state: Mutex<State<P>>,
}

struct State<P> {
    timers: Timers<P>,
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
            ready: LinkedQueue::unbounded(),
            timer_count: AtomicUsize::new(0),
            earliest: AtomicU64::new(0),
            conversions: AtomicUsize::new(0),
            state: Mutex::new(State {
                timers: Timers::default(),
                closed: false,
            }),
        }
    }
}

/// Keeps the count of conversions odd while it lives. Left odd, it would hold back every ready item.
struct Conversion<'a, T: Send, P: Packed<T>> {
    queue: &'a DelayQueue<T, P>,
    timers: &'a mut Timers<P>,
}

impl<'a, T: Send, P: Packed<T>> Conversion<'a, T, P> {
    fn start(queue: &'a DelayQueue<T, P>, timers: &'a mut Timers<P>) -> Self {
        queue.conversions.fetch_add(1, Ordering::Release);
        Self { queue, timers }
    }
}

impl<T: Send, P: Packed<T>> Drop for Conversion<'_, T, P> {
    fn drop(&mut self) {
        self.queue.publish(self.timers);
        self.queue.conversions.fetch_add(1, Ordering::Release);
    }
}

impl<T: Send, P: Packed<T>> DelayQueue<T, P> {
    #[inline]
    fn change<R>(&self, change: impl FnOnce(&mut Timers<P>) -> R) -> R {
        let timers = &mut self.state.lock().timers;
        let result = change(timers);
        self.publish(timers);
        result
    }

    /// Call with the lock held.
    #[inline]
    fn publish(&self, timers: &Timers<P>) {
        if timers.len() > 0 {
            self.earliest.store(timers.earliest(), Ordering::Release);
        }
        self.timer_count.store(timers.len(), Ordering::Release);
    }

    #[inline]
    fn earliest_timer(&self) -> Option<u64> {
        let any = self.timer_count.load(Ordering::Acquire) > 0;
        any.then(|| self.earliest.load(Ordering::Acquire))
    }

    /// Removes the oldest ready item, unless a timer may go first.
    #[inline]
    fn pop_ready(&self) -> Option<T> {
        let entry = self.ready.pop_if(|&(came, _)| {
            self.conversions.load(Ordering::Acquire).is_multiple_of(2)
                && self.earliest_timer().is_none_or(|due| came < due)
        });
        Some(entry?.1)
    }

    /// Makes timers of the ready items that came by `limit`.
    #[cold]
    fn convert_ready(&self, timers: &mut Timers<P>, limit: Moment) {
        let conversion = Conversion::start(self, timers);
        let mut due = 0;
        while let Some((came, item)) = self.ready.pop_if(|entry| entry.0 <= limit.as_nanos()) {
            // A pusher can be overtaken after it has read the clock. Its item keeps its place.
            due = came.max(due);
            conversion.timers.push(due, P::pack(item));
        }
    }

    /// What `look` sees while no item is being converted. It seldom needs the lock for that.
    #[inline]
    fn observe<R>(&self, look: impl Fn() -> R) -> R {
        let before = self.conversions.load(Ordering::Acquire);
        let seen = look();
        if before.is_multiple_of(2) && before == self.conversions.load(Ordering::Acquire) {
            return seen;
        }
        let _no_conversion = self.state.lock();
        look()
    }

    #[inline(always)]
    fn push_timer(&self, due: Moment, item: T) -> Result<(), PushError<T>> {
        let mut state = self.state.lock();
        if state.closed {
            return Err(PushError::Closed(item));
        }
        let timers = &mut state.timers;
        if !self.ready.is_empty() && due <= Moment::now() {
            self.convert_ready(timers, due);
        }
        timers.push(due.as_nanos(), P::pack(item));
        self.publish(timers);
        Ok(())
    }
}

impl<T: Delayed + Send, P: Packed<T> + Send> Queue<T> for DelayQueue<T, P> {
    fn push_with_slack(&self, item: T, _slack: usize) -> Result<(), PushError<T>> {
        if let Some(due) = item.due() {
            return self.push_timer(due, item);
        }
        let pushed = self.ready.push((Moment::now().as_nanos(), item));
        pushed.map_err(|closed| PushError::Closed(closed.into_inner().1))
    }

    fn pop(&self) -> Option<T> {
        self.pop_ready().or_else(|| {
            // Another taker may have had the timer that went first.
            self.change(|timers| {
                // The clock first, or a timer could pass an item that came before it was due.
                timers.catch_up(|| Moment::now().as_nanos());
                self.pop_ready().or_else(|| timers.pop_due().map(P::unpack))
            })
        })
    }

    fn len(&self) -> usize {
        self.observe(|| self.ready.len() + self.timer_count.load(Ordering::Acquire))
    }

    /// The earliest due time, passed or not: this does not read the clock.
    fn next(&self) -> Next {
        let came = || self.ready.peek(|entry| entry.0);
        let earliest = self.observe(|| came().into_iter().chain(self.earliest_timer()).min());
        earliest.map_or(Next::Empty, |due| Next::At(Moment::from_nanos(due)))
    }

    fn capacity(&self) -> Option<usize> {
        None
    }

    fn close(&self) {
        // Held over both halves, so that nobody finds one closed and the other open.
        let mut state = self.state.lock();
        state.closed = true;
        self.ready.close();
    }

    fn reopen(&self) {
        let mut state = self.state.lock();
        state.closed = false;
        self.ready.reopen();
    }

    fn extract(&self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        let picked = self.change(|timers| {
            self.convert_ready(timers, Moment::now());
            timers.extract(&mut |packed| P::peek(packed, &mut *select))
        });
        picked.into_iter().map(P::unpack).collect()
    }

    fn sweep(&self, select: &mut dyn FnMut(&T) -> bool, sink: &mut dyn FnMut(T)) {
        self.change(|timers| {
            self.ready
                .sweep(&mut |entry| select(&entry.1), &mut |entry| sink(entry.1));
            let select = |packed: &P| P::peek(packed, &mut *select);
            timers.sweep(select, |packed| sink(P::unpack(packed)));
        });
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

impl<T: Delayed + Send, P: Packed<T> + Send> fmt::Debug for DelayQueue<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DelayQueue")
            .field("len", &self.len())
            .finish()
    }
}
