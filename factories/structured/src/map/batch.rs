//! Consecutive items that share a task.
//!
//! Each item is claimed, and its result published, on its own. So a slow item hides no finished
//! result, and further tasks can join in on what is left. One turn of the lock publishes a result
//! and claims the next item.

use std::iter::Enumerate;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::{mem, vec};

use pool_api::host::contain;
use pool_api::sync::Mutex;
use pool_api::wait::WakeList;
use pool_api::{JoinError, Moment, Task, TaskHandle, Unrun, interrupt};

use super::pace::Pace;

/// What all the batches of a map share.
pub(super) struct Job<F: ?Sized> {
    pub(super) pace: Pace,
    pub(super) work: F,
}

/// The map's closure. The loop over a batch is behind the trait object, so the closure is inlined.
pub(super) trait Work<I, T>: Send + Sync {
    /// Runs items until none is unclaimed or it is interrupted, but at least one. Returns how many.
    fn run(&self, batch: &Batch<I, T>) -> u32;
}

pub(super) type SharedJob<I, T> = Arc<Job<dyn Work<I, T>>>;

pub(super) struct Batch<I, T> {
    len: usize,
    state: Mutex<State<I, T>>,
    consumer: WakeList,
}

struct State<I, T> {
    /// With their indices.
    unclaimed: Leftovers<Enumerate<vec::IntoIter<I>>>,
    outcomes: Vec<Option<Outcome<T>>>,
    /// How many items have had an outcome.
    finished: usize,
    /// Whether to wake the consumer after each item.
    watched: bool,
}

pub(super) enum Outcome<T> {
    Done(T),
    /// In a handle of its own, which logs the panic if nobody takes it.
    Panicked(Box<TaskHandle<T>>),
    Unrun(Unrun),
}

/// Outcomes in order, of which none is missing.
pub(super) type Finished<T> = Leftovers<vec::IntoIter<Option<Outcome<T>>>>;

/// Items or results. They are dropped one at a time, since a second panic would abort the process.
#[derive(Default)]
pub(super) struct Leftovers<I: Iterator>(pub(super) I);

impl<I: Iterator> Drop for Leftovers<I> {
    fn drop(&mut self) {
        for value in &mut self.0 {
            contain("the destructor of a map's item or result", || drop(value));
        }
    }
}

impl<I, T> Drop for State<I, T> {
    fn drop(&mut self) {
        drop(Leftovers(self.outcomes.drain(..)));
    }
}

impl<T> Outcome<T> {
    #[inline]
    pub(super) fn into_result(self) -> Result<T, JoinError> {
        match self {
            Self::Done(value) => Ok(value),
            Self::Panicked(handle) => take_panic(*handle),
            Self::Unrun(why) => Err(why.into()),
        }
    }
}

#[cold]
fn take_panic<T>(handle: TaskHandle<T>) -> Result<T, JoinError> {
    handle.join()
}

impl<I, T> Batch<I, T> {
    pub(super) fn new(items: Vec<I>) -> Self {
        Self {
            len: items.len(),
            state: Mutex::new(State {
                outcomes: items.iter().map(|_| None).collect(),
                unclaimed: Leftovers(items.into_iter().enumerate()),
                finished: 0,
                watched: false,
            }),
            consumer: WakeList::default(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn unclaimed(&self) -> usize {
        self.state.lock().unclaimed.0.len()
    }

    /// Takes the outcomes from `index` up to the first that is missing.
    pub(super) fn take_from(&self, index: usize) -> Vec<Option<Outcome<T>>> {
        let mut state = self.state.lock();
        if index == 0 && state.finished == self.len {
            return mem::take(&mut state.outcomes);
        }
        let rest = state.outcomes.iter_mut().skip(index);
        rest.map_while(Option::take).map(Some).collect()
    }

    pub(super) fn is_finished(&self, index: usize) -> bool {
        matches!(self.state.lock().outcomes.get(index), Some(Some(_)))
    }

    pub(super) async fn finished(&self, index: usize) {
        self.state.lock().watched = true;
        let finished = || self.is_finished(index).then_some(());
        self.consumer.until(finished).await;
    }
}

impl<I: Send + 'static, T: Send + 'static> Batch<I, T> {
    /// A task that [works](Work::run) on the batch.
    pub(super) fn task(self: &Arc<Self>, job: &SharedJob<I, T>) -> (Task, TaskHandle<()>) {
        let (batch, job) = (self.clone(), job.clone());
        let (task, handle) = Task::with_handle(move || {
            let started = Moment::now();
            let count = job.work.run(&batch);
            job.pace.record(count, Moment::now().since(started));
        });
        (task.tethered(), handle)
    }
}

impl<I, T: Send + 'static, F: Fn(I) -> T + Send + Sync> Work<I, T> for F {
    fn run(&self, batch: &Batch<I, T>) -> u32 {
        let mut count = 0;
        let mut next = batch.state.lock().unclaimed.0.next();
        while let Some((index, item)) = next {
            let outcome = catch_unwind(AssertUnwindSafe(|| self(item)));
            let outcome = outcome.map_or_else(panicked, Outcome::Done);
            count += 1;
            let interrupted = interrupt::is_interrupted();

            let mut state = batch.state.lock();
            // What it replaces is `None`.
            mem::forget(state.outcomes[index].replace(outcome));
            state.finished += 1;
            next = if interrupted {
                None
            } else {
                state.unclaimed.0.next()
            };
            let watched = state.watched;
            drop(state);
            if watched {
                batch.consumer.wake_all();
            }
        }
        count
    }
}

#[cold]
fn panicked<T: Send + 'static>(payload: Box<dyn std::any::Any + Send>) -> Outcome<T> {
    let (task, handle) = Task::with_handle(|| resume_unwind(payload));
    task.run();
    Outcome::Panicked(Box::new(handle))
}
