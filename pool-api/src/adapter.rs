//! Other libraries' spawners as executors.

use std::fmt;

use crate::{Delayed, Executor, RejectReason, Rejected, Task};

/// Makes an [`Executor`] of anything that can spawn a closure, such as `from_fn(rayon::spawn)` or
/// `from_fn(move |job| drop(runtime.spawn_blocking(job)))`.
///
/// `spawn` should hand the job on without blocking. A job never unwinds, and dropping it unrun
/// settles its handle as cancelled. A task with a delay is refused, as it would start early.
///
/// The spawner's threads are not known as workers, so a task that waits for another holds on to
/// its thread where a pool's worker would run the other task itself.
///
/// ```
/// use pool_api::ExecutorExt;
///
/// let thread_per_task = pool_api::from_fn(|job| drop(std::thread::spawn(job)));
/// assert_eq!(thread_per_task.submit(|| 6 * 7)?.join()?, 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn from_fn<F: Fn(Box<dyn FnOnce() + Send>) + Send + Sync>(spawn: F) -> FromFn<F> {
    FromFn(spawn)
}

/// The executor that [`from_fn`] returns.
#[derive(Clone, Copy)]
pub struct FromFn<F>(F);

impl<F: Fn(Box<dyn FnOnce() + Send>) + Send + Sync> Executor for FromFn<F> {
    fn execute_task(&self, task: Task) -> Result<(), Rejected> {
        if task.due().is_some() {
            return Err(Rejected::new(task, RejectReason::CannotDelay));
        }
        self.0(Box::new(move || drop(task.run())));
        Ok(())
    }
}

impl<F> fmt::Debug for FromFn<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FromFn").finish_non_exhaustive()
    }
}
