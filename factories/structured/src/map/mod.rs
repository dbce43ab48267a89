//! An iterator's items through an executor, in order.

mod batch;
mod flight;
mod pace;

use std::collections::VecDeque;
use std::iter::FusedIterator;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, mem};

use pool_api::wait::{Help, block_on};
use pool_api::{Executor, JoinError, Moment, TaskHandle};

use self::batch::{Batch, Finished, Job, SharedJob};
use self::flight::Flight;
use self::pace::{BATCH_TIME, Limits, Pace};
use crate::TaskError;
use crate::waiting::{cancel_all, offer, sleep_once};

/// The longest that the consumer sleeps without looking for a finished result.
const PATIENCE: Duration = Duration::from_millis(5);

/// Reading the clock costs more than reading most items. An input that does not promise its items,
/// such as a channel, may have to wait for each, and so is timed after each all the same.
const ITEMS_PER_CLOCK_READ: usize = 64;

/// The results of [`StructuredExt::map`](crate::StructuredExt::map), in input order.
///
/// An item that panics, or whose task is cancelled, discarded or expires, yields that error, and
/// the map goes on. A refusal only holds the map back while it has other tasks to wait for. With
/// none, the refusal is yielded and the map ends, as it does when its wait is interrupted or would
/// deadlock. Ending or dropping the map cancels what is in flight. A panic in the destructor of an
/// unrun item, or of a result that was not yielded, is logged.
///
/// A panic in the input unwinds out of `next`. If it is caught, the map can go on, and has lost no
/// item.
///
/// # Batches
/// Items that take well under 500 µs share a task, up to 512 of them, so the executor's statistics,
/// hooks and run limit see batches. A result is yielded within about 5 ms of finishing, however slow
/// the next item is, unless this thread is running that item itself.
///
/// # Input that blocks
/// The input is read on this thread, a batch at a time, and only when the next result is not ready.
/// Until the batch has been read, its items do not start and nothing is yielded. A slow read ends
/// the batch: at once, or within 64 items if the input's [`size_hint`](Iterator::size_hint) promises
/// that it will fill the batch, as a range's does and a channel's does not.
///
/// So an input that stalls after many quick items holds back the last of them until it moves again.
/// With [`in_flight(32)`](Self::in_flight) or less, each item is submitted before the next is read.
/// If the input waits for an earlier result to be consumed, use `in_flight(1)`.
#[must_use = "a map does nothing until it is iterated"]
pub struct Map<'a, E: ?Sized, I: Iterator, T> {
    executor: &'a E,
    /// `None` once it has ended.
    input: Option<I>,
    job: SharedJob<I::Item, T>,
    limits: Limits,
    flights: VecDeque<Flight<I::Item, T>>,
    /// The items of `flights` whose outcomes have not been taken.
    in_flight: usize,
    /// Taken from a flight, and next to be yielded. Nothing else is done until it is empty.
    ready: Finished<T>,
    last_batch_size: usize,
    /// Whether a batch has been refused since one was last retired.
    held_back: bool,
    /// How long to wait for a result before the next read, because the last one was slow.
    linger: Duration,
    /// Tasks whose results have all been taken, but which may still occupy a worker.
    landing: Vec<TaskHandle<()>>,
}

impl<'a, E, I, T> Map<'a, E, I, T>
where
    E: Executor + ?Sized,
    I: Iterator<Item: Send + 'static>,
    T: Send + 'static,
{
    pub(crate) fn new(
        executor: &'a E,
        input: I,
        work: impl Fn(I::Item) -> T + Send + Sync + 'static,
    ) -> Self {
        let pace = Pace::default();
        Self {
            executor,
            input: Some(input),
            job: Arc::new(Job { pace, work }),
            limits: Limits::default(),
            flights: VecDeque::new(),
            in_flight: 0,
            ready: Finished::default(),
            last_batch_size: 1,
            held_back: false,
            linger: Duration::ZERO,
            landing: Vec::new(),
        }
    }

    /// Reads at most `items` ahead of what has been yielded, and at least one.
    ///
    /// The default is four tasks for each CPU and at least 32, each with one slow item or a batch of
    /// quick ones. Raise it for a pool with more threads than that, and lower it for large items.
    pub fn in_flight(mut self, items: usize) -> Self {
        self.limits = Limits::of_items(items);
        self
    }

    /// Waits for the next results, unless the map is at its end.
    #[inline(never)]
    fn fill_ready(&mut self) -> Result<(), TaskError> {
        while self.in_flight > 0 || self.input.is_some() {
            let taken = self.flights.front_mut().map(Flight::take);
            if let Some(ready) = taken.filter(|ready| ready.0.len() > 0) {
                self.in_flight -= ready.0.len();
                self.ready = ready;
                if self.flights[0].is_spent() {
                    self.retire_front();
                }
                break;
            }
            self.advance()?;
        }
        Ok(())
    }

    /// Takes one step towards the next result, which is not ready.
    fn advance(&mut self) -> Result<(), TaskError> {
        if let Some(front) = self.flights.front_mut() {
            front.reap();
            if front.is_ready() {
                return Ok(());
            }
            if front.is_unsent() {
                return self.send_front();
            }
        }
        let unsent = self.flights.back().is_some_and(Flight::is_unsent);
        if self.held_back || !(unsent || self.may_read()) {
            self.wait()?;
        } else if let Some(back) = self.flights.back_mut().filter(|_| unsent) {
            self.held_back = back.send(self.executor, &self.job).is_err();
        } else if let Some(front) = self.flights.front().filter(|_| !self.linger.is_zero()) {
            _ = block_on(front.progress(), Moment::after(mem::take(&mut self.linger)));
        } else {
            self.read_batch();
        }
        Ok(())
    }

    /// With no other batch to wait for, a refusal is final. So it must not be for want of a worker
    /// that this map still occupies.
    fn send_front(&mut self) -> Result<(), TaskError> {
        for task in self.landing.drain(..) {
            task.wait()?;
        }
        Ok(self.flights[0].send(self.executor, &self.job)?)
    }

    fn may_read(&self) -> bool {
        let room = self.in_flight < self.limits.items && self.flights.len() < self.limits.batches;
        room && self.input.is_some()
    }

    fn read_batch(&mut self) {
        let (promised, left) = self.input.as_ref().map_or((0, None), I::size_hint);
        let size = self.job.pace.batch_after(self.last_batch_size, left);
        let room = self.limits.items - self.in_flight;
        let size = size.min(self.limits.batch_size).min(room);
        let stride = if promised < size {
            1
        } else {
            ITEMS_PER_CLOCK_READ
        };
        let mut items = Vec::with_capacity(size);
        let mut reading = Duration::ZERO;
        // The items read before a panic still get their batch.
        let read = catch_unwind(AssertUnwindSafe(|| {
            let started = Moment::now();
            while let Some(input) = &mut self.input
                && items.len() < size
                && reading <= BATCH_TIME
            {
                let goal = size.min(items.len() + stride);
                items.extend(input.take(goal - items.len()));
                if items.len() < goal {
                    self.input = None;
                }
                reading = Moment::now().since(started);
            }
        }));
        if !items.is_empty() {
            let slow = reading > BATCH_TIME;
            self.last_batch_size = if slow { 0 } else { items.len() };
            self.in_flight += items.len();
            self.flights.push_back(Flight::new(Batch::new(items)));
            self.linger = if slow { reading / 8 } else { Duration::ZERO };
        }
        read.unwrap_or_else(|payload| resume_unwind(payload));
    }

    /// Runs a batch on this thread if it can, and otherwise sleeps.
    fn wait(&mut self) -> Result<(), JoinError> {
        let mut answer = Help::NotNeeded;
        for task in self.flights.iter().flat_map(Flight::tasks) {
            answer = answer.max(offer(task)?);
            match answer {
                Help::Ran => return Ok(()),
                Help::Later(_) => return sleep_once(self.flights[0].progress(), answer),
                _ => {}
            }
        }
        if self.doze() {
            return Ok(());
        }
        sleep_once(self.flights[0].progress(), answer)
    }

    /// Sleeps through half of what is in flight, or all if there is no more to read, since waking for
    /// each result would take a core from the workers. Returns false if there is nothing more to do
    /// until the next item finishes.
    fn doze(&mut self) -> bool {
        let deadline = Moment::after(PATIENCE);
        let last = self.flights.len() - 1;
        let enough = self.input.as_ref().map_or(last, |_| last.div_ceil(2));
        let awaited = [enough, 0].map(|index| self.flights[index].tasks().first());
        let in_time = |task: &TaskHandle<()>| block_on(task.settled(), deadline).is_ok();
        if awaited.into_iter().flatten().all(in_time) {
            return true;
        }
        let front = &mut self.flights[0];
        let spare = front.has_spare_items() && front.tasks().len() < self.limits.batches;
        if spare && front.has_started() && !front.tasks()[0].is_done() {
            // The items have turned slow, and those behind the running one should not wait for it.
            front.reinforce(self.executor, &self.job);
        }
        spare
    }

    fn retire_front(&mut self) {
        let tasks = self.flights.pop_front().map(Flight::into_tasks);
        self.landing.extend(tasks.into_iter().flatten());
        self.landing
            .retain(|task| !task.cancel_if_waiting() && !task.is_done());
        self.held_back = false;
    }
}

impl<E: ?Sized, I: Iterator, T> Map<'_, E, I, T> {
    fn end(&mut self) {
        let flights = mem::take(&mut self.flights);
        cancel_all(flights.iter().flat_map(Flight::tasks));
        self.in_flight = 0;
        self.input = None;
    }
}

impl<E, I, T> Iterator for Map<'_, E, I, T>
where
    E: Executor + ?Sized,
    I: Iterator<Item: Send + 'static>,
    T: Send + 'static,
{
    type Item = Result<T, TaskError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.0.len() == 0
            && let Err(error) = self.fill_ready()
        {
            self.end();
            return Some(Err(error));
        }
        let outcome = self.ready.0.next().flatten()?;
        Some(outcome.into_result().map_err(TaskError::Join))
    }
}

impl<E, I, T> FusedIterator for Map<'_, E, I, T>
where
    Self: Iterator,
    E: ?Sized,
    I: Iterator,
{
}

impl<E: ?Sized, I: Iterator, T> Drop for Map<'_, E, I, T> {
    fn drop(&mut self) {
        self.end();
    }
}

impl<E: ?Sized, I: Iterator, T> fmt::Debug for Map<'_, E, I, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map")
            .field("in_flight", &(self.in_flight + self.ready.0.len()))
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
