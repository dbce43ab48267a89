//! Things that run tasks.

use std::fmt::Display;
use std::pin::Pin;
use std::time::Duration;

use crate::{Rejected, Stats, Task, TaskHandle};

/// The future of a method that must work on a trait object.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Runs tasks, somewhere, at some time.
///
/// An implementation either returns the task in the error, or runs or drops it exactly once.
/// Dropping settles the task's handle, so no implementation can leave a caller waiting for ever.
/// Callers use the closure-taking methods of [`ExecutorExt`].
pub trait Executor: Send + Sync {
    /// Takes `task`, or refuses it. This may wait for room or run the task on the caller.
    fn execute_task(&self, task: Task) -> Result<(), Rejected>;

    /// Takes `task` only if that means neither waiting for room nor running it on the caller.
    /// Override this if [`execute_task`](Self::execute_task) can do either.
    fn try_execute_task(&self, task: Task) -> Result<(), Rejected> {
        self.execute_task(task)
    }

    /// Takes `task` once there is room, without blocking a thread. Dropping the future withdraws a
    /// task that has not got in yet. Override this if the executor can be full.
    fn execute_task_async(&self, task: Task) -> BoxFuture<'_, Result<(), Rejected>> {
        Box::pin(async { self.try_execute_task(task) })
    }
}

/// The ways to hand a closure to any [`Executor`], trait objects included.
pub trait ExecutorExt: Executor {
    /// Runs `work` and keeps no handle. A closure of up to 48 bytes costs no allocation.
    #[inline]
    fn execute(&self, work: impl FnOnce() + Send + 'static) -> Result<(), Rejected> {
        self.execute_task(Task::new(work))
    }

    /// Like [`execute`](Self::execute), but never waits for room or runs `work` on the caller.
    #[inline]
    fn try_execute(&self, work: impl FnOnce() + Send + 'static) -> Result<(), Rejected> {
        self.try_execute_task(Task::new(work))
    }

    /// Like [`execute`](Self::execute), but waits for room without blocking a thread, whatever the
    /// rejection policy. Dropping the future withdraws a task that has not got in yet.
    fn execute_async(
        &self,
        work: impl FnOnce() + Send + 'static,
    ) -> BoxFuture<'_, Result<(), Rejected>> {
        self.execute_task_async(Task::new(work))
    }

    /// Like [`execute`](Self::execute); an `Err` goes to the hooks and the log.
    fn execute_fallible<E: Display>(
        &self,
        work: impl FnOnce() -> Result<(), E> + Send + 'static,
    ) -> Result<(), Rejected> {
        self.execute_task(Task::fallible(work))
    }

    /// Runs `work` and returns a handle to its value, at the cost of at most one allocation.
    #[inline]
    fn submit<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<TaskHandle<T>, Rejected> {
        let (task, handle) = Task::with_handle(work);
        self.execute_task(task)?;
        Ok(handle)
    }

    /// Like [`submit`](Self::submit), but never waits for room or runs `work` on the caller.
    #[inline]
    fn try_submit<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<TaskHandle<T>, Rejected> {
        let (task, handle) = Task::with_handle(work);
        self.try_execute_task(task)?;
        Ok(handle)
    }

    /// Like [`submit`](Self::submit), but waits for room without blocking a thread, whatever the
    /// rejection policy. Dropping the future before it is ready withdraws the task, unless a worker
    /// has just started it.
    fn submit_async<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> impl Future<Output = Result<TaskHandle<T>, Rejected>> + Send {
        let (task, handle) = Task::with_handle(work);
        async move {
            let mut pending = Withdrawal(Some(handle));
            let admitted = self.execute_task_async(task).await;
            let handle = pending.0.take().expect("taken only here");
            admitted.map(|()| handle)
        }
    }
}

impl<E: Executor + ?Sized> ExecutorExt for E {}

/// Cancels a task that got in just before its submitter gave up.
struct Withdrawal<T>(Option<TaskHandle<T>>);

impl<T> Drop for Withdrawal<T> {
    fn drop(&mut self) {
        self.0.as_ref().map(TaskHandle::cancel_if_waiting);
    }
}

/// An [`Executor`] with a life that ends.
///
/// The waits end early, and return false, in an [interrupted](crate::interrupt) task. They return
/// false at once on one of the executor's own workers.
pub trait ExecutorService: Executor {
    /// Refuses further tasks, lets the accepted ones finish, and returns at once.
    fn shutdown(&self);

    /// Refuses further tasks, interrupts the running ones, and returns those that never started, in
    /// queue order. Their handles follow them: run one and its handle gets the value, drop it and
    /// the handle says `Cancelled`.
    #[doc(alias = "shutdownNow")]
    fn shutdown_now(&self) -> Vec<Task>;

    /// Finishes everything and waits for termination. Outside submissions are refused, but the
    /// executor's own tasks may still submit until it is idle.
    fn close(&self);

    /// Whether any shutdown has begun.
    #[doc(alias = "isShutdown")]
    fn is_shutdown(&self) -> bool;

    /// Whether a shutdown has finished.
    #[doc(alias = "isTerminated")]
    fn is_terminated(&self) -> bool;

    /// Waits until every task has returned and every worker thread has exited. It starts no
    /// shutdown.
    #[doc(alias = "awaitTermination")]
    fn await_termination(&self, timeout: Duration) -> bool;

    /// Resolves at termination, under any async runtime. It starts no shutdown.
    fn await_termination_async(&self) -> BoxFuture<'_, ()>;

    /// Waits until nothing is running or due, and the handles of what ran have settled. The
    /// executor stays usable.
    #[doc(alias = "awaitQuiescence")]
    fn await_idle(&self, timeout: Duration) -> bool;

    /// A snapshot of the sizes and counts.
    fn stats(&self) -> Stats;

    /// Shuts down, lets tasks finish for up to `timeout`, then does
    /// [`shutdown_now`](Self::shutdown_now).
    fn shutdown_timeout(&self, timeout: Duration) -> ShutdownReport {
        self.shutdown();
        self.await_termination(timeout);
        ShutdownReport {
            never_started: self.shutdown_now(),
            still_running: self.stats().active,
        }
    }
}

/// What [`ExecutorService::shutdown_timeout`] left unfinished.
#[derive(Debug)]
#[must_use = "dropping the report cancels the tasks that never started"]
pub struct ShutdownReport {
    /// The tasks still queued at the deadline.
    pub never_started: Vec<Task>,
    /// How many had been interrupted but had not yet returned.
    pub still_running: usize,
}
