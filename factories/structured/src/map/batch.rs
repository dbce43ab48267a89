//! Consecutive items that share a task.
//!
//! Each item is claimed, and its result published, on its own. So a slow item hides no finished
//! result, and further tasks can join in on what is left.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use pool_api::host::contain;
use pool_api::sync::Mutex;
use pool_api::sync::atomic::Ordering::Relaxed;
use pool_api::sync::atomic::{AtomicBool, AtomicUsize};
use pool_api::wait::WakeList;
use pool_api::{JoinError, Moment, Task, TaskHandle, interrupt};

use super::pace::Pace;

/// What all the batches of a map share.
pub(super) struct Job<F: ?Sized> {
    pub(super) pace: Pace,
    pub(super) work: F,
}

pub(super) type SharedJob<I, T> = Arc<Job<dyn Fn(I) -> T + Send + Sync>>;

pub(super) struct Batch<I, T> {
    slots: Vec<Mutex<Slot<I, T>>>,
    /// The first item that no task has claimed.
    next: AtomicUsize,
    /// Whether to wake the consumer after each item. The slots' locks order its reads and writes.
    watched: AtomicBool,
    consumer: WakeList,
}

pub(super) enum Slot<I, T> {
    Waiting(I),
    Done(T),
    /// In a handle of its own, which logs the panic if nobody takes it.
    Panicked(TaskHandle<T>),
    Empty,
}

impl<I, T> Batch<I, T> {
    pub(super) fn new(slots: Vec<Mutex<Slot<I, T>>>) -> Self {
        Self {
            slots,
            next: AtomicUsize::new(0),
            watched: AtomicBool::new(false),
            consumer: WakeList::default(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn unclaimed(&self) -> usize {
        self.len().saturating_sub(self.next.load(Relaxed))
    }

    /// Takes the outcome of an item, if it has one.
    #[inline]
    pub(super) fn take(&self, index: usize) -> Option<Result<T, JoinError>> {
        let mut slot = self.slots[index].lock();
        match mem::replace(&mut *slot, Slot::Empty) {
            Slot::Done(value) => Some(Ok(value)),
            Slot::Panicked(handle) => Some(handle.join()),
            unfinished => {
                *slot = unfinished;
                None
            }
        }
    }

    pub(super) fn is_finished(&self, index: usize) -> bool {
        matches!(*self.slots[index].lock(), Slot::Done(_) | Slot::Panicked(_))
    }

    pub(super) async fn finished(&self, index: usize) {
        self.watched.store(true, Relaxed);
        let finished = || self.is_finished(index).then_some(());
        self.consumer.until(finished).await;
    }
}

impl<I, T> Drop for Batch<I, T> {
    /// One at a time, because a second panic among the leftovers would abort the process.
    fn drop(&mut self) {
        for slot in self.slots.drain(..) {
            contain("the destructor of a map's item or result", || drop(slot));
        }
    }
}

impl<I: Send + 'static, T: Send + 'static> Batch<I, T> {
    /// A task that runs items until none is unclaimed or it is interrupted, but at least one.
    pub(super) fn task(self: &Arc<Self>, job: &SharedJob<I, T>) -> (Task, TaskHandle<()>) {
        let (batch, job) = (self.clone(), job.clone());
        let (task, handle) = Task::with_handle(move || {
            let started = Moment::now();
            let mut count = 0;
            while let Some(slot) = batch.slots.get(batch.next.fetch_add(1, Relaxed)) {
                batch.run(slot, &job.work);
                count += 1;
                if interrupt::is_interrupted() {
                    break;
                }
            }
            job.pace.record(count, Moment::now().since(started));
        });
        (task.tethered(), handle)
    }

    fn run(&self, slot: &Mutex<Slot<I, T>>, work: &dyn Fn(I) -> T) {
        let Slot::Waiting(item) = mem::replace(&mut *slot.lock(), Slot::Empty) else {
            unreachable!("an item is claimed once");
        };
        *slot.lock() = match catch_unwind(AssertUnwindSafe(|| work(item))) {
            Ok(value) => Slot::Done(value),
            Err(payload) => {
                let (task, handle) = Task::with_handle(|| resume_unwind(payload));
                task.run();
                Slot::Panicked(handle)
            }
        };
        if self.watched.load(Relaxed) {
            self.consumer.wake_all();
        }
    }
}
