//! Waiting for items and for room.
//!
//! Every wait is listen, look, sleep, and every change is act, notify, so no wake-up is lost. A
//! listener that is dropped with a notification unused passes it on.

use std::fmt;
use std::time::Duration;

use event_listener::{Event, IntoNotification};
use pool_api::sync::Mutex;
use pool_api::sync::atomic::{AtomicBool, Ordering};
use pool_api::wait::{Stopped, block_on};
use pool_api::{Moment, Next, PushError, Queue};

use crate::{PutError, TakeError};

/// A [`Queue`] that threads can wait on. Share it by reference or in an `Arc`.
///
/// Items leave in the order of the queue inside. Waiters are woken longest-waiting first, but a
/// newcomer may get in ahead of them.
pub struct BlockingQueue<T> {
    queue: Box<dyn Queue<T>>,
    /// Set once `queue` is closed, so whoever reads it sees every item there will be.
    closed: AtomicBool,
    takers: Mutex<Takers>,
    arrival: Event,
    room: Event,
}

struct Takers {
    /// The slack that a put may use. A taker is struck off only together with a last look at the
    /// queue, so an item that was accepted on its account is received.
    waiting: usize,
    /// When some taker will wake by itself for a delayed item. The others need not.
    alarm: Moment,
}

impl<T> BlockingQueue<T> {
    /// Takes over `queue` with whatever it holds, and opens it if it was closed.
    pub fn new(queue: impl Queue<T> + 'static) -> Self {
        queue.reopen();
        Self {
            queue: Box::new(queue),
            closed: AtomicBool::new(false),
            takers: Mutex::new(Takers {
                waiting: 0,
                alarm: Moment::NEVER,
            }),
            arrival: Event::new(),
            room: Event::new(),
        }
    }

    /// Adds `item`, waiting for room.
    pub fn put(&self, item: T) -> Result<(), PutError<T>> {
        self.put_timeout(item, Duration::MAX)
    }

    /// Adds `item`, waiting up to `timeout` for room.
    pub fn put_timeout(&self, item: T, timeout: Duration) -> Result<(), PutError<T>> {
        match self.try_put(item) {
            Err(PutError::Full(item)) => self.wait_to_put(item, Moment::after(timeout)),
            done => done,
        }
    }

    /// Adds `item` if there is room, or a taker is waiting for it.
    #[doc(alias = "offer", alias = "add")]
    pub fn try_put(&self, item: T) -> Result<(), PutError<T>> {
        match self.queue.push(item) {
            Err(PushError::Full(item)) => {
                let takers = self.takers.lock();
                self.queue.push_with_slack(item, takers.waiting)?;
            }
            done => done?,
        }
        self.arrival.notify(1.additional());
        Ok(())
    }

    /// Removes the next item, waiting until one is due. A closed queue first gives all it holds.
    pub fn take(&self) -> Result<T, TakeError> {
        self.take_timeout(Duration::MAX)
    }

    /// [`take`](Self::take), waiting no longer than `timeout`.
    pub fn take_timeout(&self, timeout: Duration) -> Result<T, TakeError> {
        match self.try_take() {
            Err(TakeError::Empty) => self.wait_to_take(Moment::after(timeout)),
            done => done,
        }
    }

    /// Removes the next item if one is due. A thread that waits in `put` has not added its item
    /// yet, so on a synchronous queue one side has to use a form that waits, and it is the taker.
    #[doc(alias = "poll")]
    pub fn try_take(&self) -> Result<T, TakeError> {
        self.look().inspect(|_| self.made_room(1))
    }

    /// Removes every item, due or not, in the order they would have left.
    #[doc(alias = "drainTo", alias = "clear")]
    pub fn drain(&self) -> Vec<T> {
        let items = self.queue.drain();
        self.made_room(items.len());
        items
    }

    /// Refuses all further items and wakes every waiter. What is queued can still be taken.
    pub fn close(&self) {
        self.queue.close();
        self.closed.store(true, Ordering::Release);
        self.arrival.notify(usize::MAX);
        self.room.notify(usize::MAX);
    }

    /// Whether [`close`](Self::close) has been called.
    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Acquire)
    }

    /// How many items are stored, due or not.
    #[doc(alias = "size")]
    pub fn len(&self) -> usize {
        self.queue.len()
    }

    /// Whether nothing is stored.
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// The bound, or `None` if there is none.
    pub fn capacity(&self) -> Option<usize> {
        self.queue.capacity()
    }

    fn wait_to_put(&self, mut item: T, deadline: Moment) -> Result<(), PutError<T>> {
        loop {
            let room = self.room.listen();
            item = match self.try_put(item) {
                Err(PutError::Full(item)) => item,
                done => return done,
            };
            if let Err(why) = block_on(room, deadline) {
                return Err(PutError::stopped(why, item));
            }
        }
    }

    fn wait_to_take(&self, deadline: Moment) -> Result<T, TakeError> {
        self.takers.lock().waiting += 1;
        self.room.notify(1.additional());

        let mut stopped = None;
        let taken = loop {
            let arrival = self.arrival.listen();
            let mut takers = self.takers.lock();
            let found = self.look();
            if !matches!(found, Err(TakeError::Empty)) || stopped.is_some() {
                takers.waiting -= 1;
                break found.map_err(|error| stopped.map_or(error, TakeError::from));
            }
            let alarm = takers.set_alarm(self.queue.next());
            drop(takers);

            stopped = block_on(arrival, alarm.min(deadline))
                .err()
                .filter(|why| *why == Stopped::Interrupted || deadline <= alarm);
            self.takers.lock().clear_alarm(alarm);
        };

        // This taker may have been the one to watch for the next delayed item.
        if !self.is_empty() {
            self.arrival.notify(1);
        }
        taken.inspect(|_| self.made_room(1))
    }

    fn look(&self) -> Result<T, TakeError> {
        match self.queue.pop() {
            Some(item) => Ok(item),
            None if self.is_exhausted() => Err(TakeError::Closed),
            None => Err(TakeError::Empty),
        }
    }

    fn made_room(&self, places: usize) {
        self.room.notify(places.additional());
        // Takers outlast `close` while it leaves them delayed items to wait for.
        if self.is_exhausted() {
            self.arrival.notify(usize::MAX);
        }
    }

    fn is_exhausted(&self) -> bool {
        self.is_closed() && self.is_empty()
    }
}

impl Takers {
    /// When the caller must wake by itself: never, unless nobody else will in time for `next`.
    fn set_alarm(&mut self, next: Next) -> Moment {
        match next {
            Next::At(due) if due < self.alarm => {
                self.alarm = due;
                due
            }
            _ => Moment::NEVER,
        }
    }

    fn clear_alarm(&mut self, alarm: Moment) {
        if self.alarm == alarm {
            self.alarm = Moment::NEVER;
        }
    }
}

impl<T> fmt::Debug for BlockingQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BlockingQueue")
            .field("len", &self.len())
            .field("capacity", &self.capacity())
            .field("closed", &self.is_closed())
            .finish()
    }
}
