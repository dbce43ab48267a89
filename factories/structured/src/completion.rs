//! Outcomes in the order in which tasks finish.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use pool_api::sync::Mutex;
use pool_api::wait::{Help, WakeList, block_on};
use pool_api::{Cancellation, Executor, JoinError, Moment, Rejected, Task, TaskHandle, interrupt};

use crate::waiting::{cancel_all, offer, sleep_once};

/// Submits tasks to an executor, and yields their outcomes in the order in which they finish.
///
/// Every accepted task is yielded once, cancelled and discarded ones too. As an [`Iterator`] it
/// ends when none is outstanding, and goes on if more are submitted. Dropping it detaches the
/// tasks, as dropping their handles would.
///
/// The iterator yields [`JoinError::Interrupted`] or [`JoinError::WouldDeadlock`] if it cannot wait,
/// and then ends once, so that a loop over it stops. The tasks stay outstanding.
///
/// ```
/// use pool_structured::CompletionService;
///
/// # let pool = pool_api::from_fn(|job| drop(std::thread::spawn(job)));
/// let mut service = CompletionService::new(&pool);
/// for n in 1..=3 {
///     service.submit(move || n * n)?;
/// }
/// assert_eq!(service.sum::<Result<i32, _>>()?, 14);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "ExecutorCompletionService")]
pub struct CompletionService<E, T> {
    executor: E,
    outstanding: BTreeMap<TaskId, TaskHandle<T>>,
    line: Arc<FinishLine>,
    next_id: TaskId,
    /// Tasks before this one have started, or cannot be helped from the thread that last waited.
    help_from: TaskId,
    wait_failed: bool,
}

/// Identifies a task within its [`CompletionService`]. Later submissions compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId(u64);

/// A task that has ended.
#[derive(Debug)]
pub struct Finished<T> {
    /// What [`CompletionService::submit`] returned for it.
    pub id: TaskId,
    /// What joining it gave.
    pub outcome: Result<T, JoinError>,
}

#[derive(Default)]
struct FinishLine {
    crossed: Mutex<VecDeque<TaskId>>,
    waiters: WakeList,
}

/// Travels with a closure, and crosses the line when that has run or been dropped.
struct Baton(TaskId, Arc<FinishLine>);

impl Drop for Baton {
    fn drop(&mut self) {
        self.1.crossed.lock().push_back(self.0);
        self.1.waiters.wake_all();
    }
}

impl FinishLine {
    async fn crossing(&self) {
        let first = || self.crossed.lock().front().map(drop);
        self.waiters.until(first).await;
    }
}

impl<E: Executor, T: Send + 'static> CompletionService<E, T> {
    /// Submits to `executor`, which may be a reference or an `Arc`.
    pub fn new(executor: E) -> Self {
        Self {
            executor,
            outstanding: BTreeMap::new(),
            line: Arc::default(),
            next_id: TaskId(0),
            help_from: TaskId(0),
            wait_failed: false,
        }
    }

    /// Starts `work`. A task that is refused is not yielded.
    pub fn submit(
        &mut self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<TaskId, Rejected> {
        let id = self.next_id;
        self.next_id.0 += 1;
        let baton = Baton(id, self.line.clone());
        let (task, handle) = Task::with_handle(move || {
            let _baton = baton;
            work()
        });
        self.executor.execute_task(task.tethered())?;
        self.outstanding.insert(id, handle);
        Ok(id)
    }

    /// How many tasks have been accepted and not yet yielded.
    pub fn outstanding(&self) -> usize {
        self.outstanding.len()
    }

    /// Waits for the next task to finish, or gives `None` if none is outstanding. On a worker of the
    /// same pool it runs an unstarted one itself.
    ///
    /// It fails only with [`JoinError::Interrupted`] or [`JoinError::WouldDeadlock`].
    #[doc(alias = "take")]
    pub fn join_next(&mut self) -> Result<Option<Finished<T>>, JoinError> {
        while !self.outstanding.is_empty() {
            if let Some(finished) = self.try_join_next() {
                return Ok(Some(finished));
            }
            let answer = self.help()?;
            sleep_once(self.line.crossing(), answer)?;
        }
        Ok(None)
    }

    /// Like [`join_next`](Self::join_next), but also gives `None` after `timeout` or in an
    /// interrupted task. It never runs a task.
    pub fn join_next_timeout(&mut self, timeout: Duration) -> Option<Finished<T>> {
        let deadline = Moment::after(timeout);
        while !self.outstanding.is_empty() {
            if let Some(finished) = self.try_join_next() {
                return Some(finished);
            }
            block_on(self.line.crossing(), deadline).ok()?;
        }
        None
    }

    /// The next task that has finished, if there is one.
    #[doc(alias = "poll")]
    pub fn try_join_next(&mut self) -> Option<Finished<T>> {
        loop {
            let id = self.line.crossed.lock().pop_front()?;
            // A refused task crosses the line too, when its error is dropped.
            if let Some(handle) = self.outstanding.remove(&id) {
                // The closure is gone, so only the executor's bookkeeping is left to wait for.
                let outcome = interrupt::shielded(|| handle.join());
                return Some(Finished { id, outcome });
            }
        }
    }

    /// Cancels one task, as [`TaskHandle::cancel`] does. It is still yielded.
    pub fn cancel(&self, id: TaskId) -> Cancellation {
        let handle = self.outstanding.get(&id);
        handle.map_or(Cancellation::TooLate, TaskHandle::cancel)
    }

    /// Cancels every outstanding task. They are still yielded.
    pub fn cancel_all(&self) {
        cancel_all(self.outstanding.values());
    }

    /// Runs the oldest unstarted task, if this thread can.
    fn help(&mut self) -> Result<Help, JoinError> {
        for (&id, handle) in self.outstanding.range(self.help_from..) {
            self.help_from = id;
            if let answer @ (Help::Ran | Help::Later(_)) = offer(handle)? {
                return Ok(answer);
            }
        }
        let oldest = self.outstanding.values().next();
        oldest.map_or(Ok(Help::NotNeeded), offer)
    }
}

impl<E: Executor, T: Send + 'static> Iterator for CompletionService<E, T> {
    type Item = Result<T, JoinError>;

    fn next(&mut self) -> Option<Self::Item> {
        if std::mem::take(&mut self.wait_failed) {
            return None;
        }
        let next = self.join_next().inspect_err(|_| self.wait_failed = true);
        next.transpose().map(|finished| finished?.outcome)
    }
}

impl<E, T> fmt::Debug for CompletionService<E, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CompletionService")
            .field("outstanding", &self.outstanding.len())
            .finish_non_exhaustive()
    }
}
