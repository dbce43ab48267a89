//! The tasks that a scope has yet to account for, and what went wrong with the others.

use std::any::Any;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;
use std::task::{Poll, Waker};

use pool_api::host::contain;
use pool_api::sync::Mutex;
use pool_api::sync::atomic::AtomicBool;
use pool_api::sync::atomic::Ordering::Relaxed;
use pool_api::{Executor, JoinError, Task, TaskHandle};

use super::backlog::{self, Backlog, ScopeId};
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

impl Ledger {
    /// Hands `task` to `executor` and records `entry`, even if the executor panics.
    ///
    /// The entry comes second so that whoever sees it can already help with the task.
    #[inline(always)]
    pub(super) fn start(&self, executor: &dyn Executor, task: Task, entry: Entry) {
        let mut refused = false;
        let offered = catch_unwind(AssertUnwindSafe(|| {
            if self.is_stopped() {
                drop(task);
            } else if let Err(rejected) = executor.execute_task(task) {
                refused = true;
                self.note_error(rejected.into());
            }
        }));
        if refused {
            // Only a host can make this unwind, and by then the task is sure to settle unrun.
            entry.cancel();
        }
        let is_due_to_shed = self.with_backlog(|backlog| backlog.push(entry));
        offered.unwrap_or_else(|payload| resume_unwind(payload));
        if is_due_to_shed {
            self.reap_all(self.with_backlog(Backlog::shed));
        }
    }

    /// Calls `action` on the backlog that this thread adds to.
    #[inline(always)]
    fn with_backlog<R>(&self, action: impl FnOnce(&mut Backlog) -> R) -> R {
        match backlog::is_in_body(self.id()) {
            true => backlog::with_backlog_of_body(action),
            false => self.with_arrivals(action),
        }
    }

    /// Also wakes the listener.
    #[inline(never)]
    fn with_arrivals<R>(&self, action: impl FnOnce(&mut Backlog) -> R) -> R {
        let mut arrivals = self.arrivals.lock();
        let (result, listener) = (action(&mut arrivals.backlog), arrivals.listener.take());
        drop(arrivals);
        listener.into_iter().for_each(Waker::wake);
        result
    }

    #[inline]
    pub(super) fn id(&self) -> ScopeId {
        ptr::from_ref(self).addr()
    }

    /// The entries recorded since the last call.
    pub(super) fn take(&self) -> Vec<Entry> {
        self.arrivals.lock().backlog.take()
    }

    /// Resolves once there is something to [`take`](Self::take).
    pub(super) fn arrival(&self) -> impl Future<Output = ()> {
        poll_fn(|context| {
            let mut arrivals = self.arrivals.lock();
            if !arrivals.backlog.is_empty() {
                return Poll::Ready(());
            }
            arrivals.listener = Some(context.waker().clone());
            Poll::Pending
        })
    }

    /// Joins a task that is done, drops its value, and notes what went wrong.
    #[inline(always)]
    pub(super) fn reap(&self, entry: Entry) {
        let joined = match entry {
            // Unlike `join`, this begins with no atomic write, so the misses of many entries overlap.
            Entry::Plain(handle) => Ok(handle.try_join().unwrap_or_else(TaskHandle::join)),
            Entry::Shared(shared) => catch_unwind(AssertUnwindSafe(move || shared.discard())),
        };
        match joined {
            Ok(Ok(())) => {}
            Ok(Err(JoinError::Panicked(panic))) => self.note_panic(panic.into_payload()),
            Ok(Err(unrun)) => self.note_error(unrun.into()),
            Err(payload) => self.note_panic(payload),
        }
    }

    pub(super) fn reap_all(&self, entries: Vec<Entry>) {
        entries.into_iter().for_each(|entry| self.reap(entry));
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
