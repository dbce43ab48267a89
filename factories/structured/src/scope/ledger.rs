//! The tasks that a scope has yet to account for, and what went wrong with the others.

use std::any::Any;
use std::future::poll_fn;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::task::{Poll, Waker};

use pool_api::host::contain;
use pool_api::sync::Mutex;
use pool_api::sync::atomic::AtomicBool;
use pool_api::sync::atomic::Ordering::Relaxed;
use pool_api::{Executor, JoinError, Task};

use super::entry::Entry;
use crate::TaskError;
use crate::waiting::Ticket;

type Payload = Box<dyn Any + Send>;

#[derive(Default)]
pub(super) struct Ledger {
    arrivals: Mutex<Arrivals>,
    /// Set once the scope cancels everything. A task that misses it is cancelled on arrival.
    stopped: AtomicBool,
    first_error: Mutex<Option<TaskError>>,
    first_panic: Mutex<Option<Payload>>,
}

#[derive(Default)]
struct Arrivals {
    backlog: Backlog,
    /// The scope's caller, if it is asleep and wants to hear of a new task.
    listener: Option<Waker>,
}

/// A list of entries that sheds the spent ones whenever it has doubled, so that its length follows
/// the number of unfinished tasks at a constant cost for each.
#[derive(Default)]
pub(super) struct Backlog {
    entries: Vec<Entry>,
    survivors: usize,
}

impl Backlog {
    const MIN_SWEEP: usize = 64;

    #[inline]
    pub(super) fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    #[inline]
    fn is_due_to_shed(&self) -> bool {
        self.entries.len() >= Self::MIN_SWEEP.max(2 * self.survivors)
    }

    /// The spent entries, if it is time, to be [reaped](Ledger::reap) under no lock.
    #[must_use]
    pub(super) fn shed(&mut self) -> Vec<Entry> {
        if !self.is_due_to_shed() {
            return Vec::new();
        }
        let spent = self.entries.extract_if(.., |entry| entry.is_spent());
        let spent = spent.collect();
        self.survivors = self.entries.len();
        spent
    }

    pub(super) fn take(&mut self) -> Vec<Entry> {
        mem::take(self).entries
    }
}

/// An entry on its way into the ledger. If a panic drops it, it still gets there, but no other task's
/// value is dropped while the thread unwinds.
struct Arriving<'a>(&'a Ledger, Option<Entry>);

impl Drop for Arriving<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(entry) = self.1.take() {
            self.0.record(entry, |_| Vec::new());
        }
    }
}

impl Ledger {
    /// Hands `task` to `executor` and records `entry`, even if the executor panics.
    ///
    /// The entry comes second so that whoever sees it can already help with the task.
    #[inline(always)]
    pub(super) fn start(&self, executor: &dyn Executor, task: Task, entry: Entry) {
        let mut arriving = Arriving(self, Some(entry));
        if self.is_stopped() {
            drop(task);
        } else if let Err(rejected) = executor.execute_task(task) {
            self.note_error(rejected.into());
            arriving.1.as_ref().map(Entry::cancel);
        }
        if let Some(entry) = arriving.1.take() {
            self.record(entry, Backlog::shed);
        }
    }

    /// Adds `entry`, wakes the listener, and reaps the entries that `shed` removes.
    #[inline(always)]
    fn record(&self, entry: Entry, shed: fn(&mut Backlog) -> Vec<Entry>) {
        let mut arrivals = self.arrivals.lock();
        arrivals.backlog.push(entry);
        if arrivals.backlog.is_due_to_shed() || arrivals.listener.is_some() {
            let (spent, listener) = (shed(&mut arrivals.backlog), arrivals.listener.take());
            drop(arrivals);
            listener.into_iter().for_each(Waker::wake);
            spent.into_iter().for_each(|entry| self.reap(entry));
        }
    }

    /// The entries recorded since the last call.
    pub(super) fn take(&self) -> Vec<Entry> {
        self.arrivals.lock().backlog.take()
    }

    /// Resolves once there is something to [`take`](Self::take).
    pub(super) fn arrival(&self) -> impl Future<Output = ()> {
        poll_fn(|context| {
            let mut arrivals = self.arrivals.lock();
            if !arrivals.backlog.entries.is_empty() {
                return Poll::Ready(());
            }
            arrivals.listener = Some(context.waker().clone());
            Poll::Pending
        })
    }

    /// Joins a task that is done, drops its value, and notes what went wrong.
    #[inline]
    pub(super) fn reap(&self, entry: Entry) {
        match catch_unwind(AssertUnwindSafe(|| entry.discard())) {
            Ok(Ok(())) => {}
            Ok(Err(JoinError::Panicked(panic))) => self.note_panic(panic.into_payload()),
            Ok(Err(unrun)) => self.note_error(unrun.into()),
            Err(payload) => self.note_panic(payload),
        }
    }

    pub(super) fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    #[inline]
    pub(super) fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    #[cold]
    pub(super) fn note_error(&self, error: TaskError) {
        keep_first(&self.first_error, error);
    }

    #[cold]
    fn note_panic(&self, payload: Payload) {
        keep_first(&self.first_panic, payload).map(log_panic);
    }

    /// How the scope ends, given how its body did.
    pub(super) fn verdict<R>(&self, body: Result<R, Payload>) -> Result<R, TaskError> {
        let error = self.first_error.lock().take();
        let panic = self.first_panic.lock().take();
        match (body, panic) {
            (Ok(value), None) => {
                let Some(error) = error else { return Ok(value) };
                // Rust leaks a returned value if a destructor panics on the way out.
                drop(value);
                Err(error)
            }
            (Ok(value), Some(panic)) => {
                // Dropped before unwinding begins, when a second panic would abort.
                contain("the destructor of a scope's value", || drop(value));
                resume_unwind(panic)
            }
            (Err(of_body), panic) => {
                panic.map(log_panic);
                resume_unwind(of_body)
            }
        }
    }
}

/// Stores `value` if it is the first, and otherwise gives it back to be dropped under no lock.
fn keep_first<T>(first: &Mutex<Option<T>>, value: T) -> Option<T> {
    let mut first = first.lock();
    match *first {
        Some(_) => Some(value),
        None => first.replace(value),
    }
}

/// Also disposes of a payload whose destructor panics.
fn log_panic(payload: Payload) -> Option<()> {
    contain("a scope's task", || resume_unwind(payload))
}
