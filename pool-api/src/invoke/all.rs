//! Waiting for every task.

use std::mem;

use super::{InvokeError, cancel_all, has_passed};
use crate::wait::Help;
use crate::{Executor, JoinError, Moment, Rejected, Task, TaskHandle, interrupt};

/// Cancels its tasks if the call ends early, by an error or a panic.
struct Submitted<T>(Vec<TaskHandle<T>>);

impl<T> Drop for Submitted<T> {
    fn drop(&mut self) {
        cancel_all(self.0.iter());
    }
}

pub(super) fn invoke<T: Send + 'static>(
    executor: &(impl Executor + ?Sized),
    tasks: impl IntoIterator<Item = impl FnOnce() -> T + Send + 'static>,
    deadline: Option<Moment>,
) -> Result<Vec<Result<T, JoinError>>, InvokeError> {
    let mut submitted = Submitted(Vec::new());
    // A destructor that panics while a function returns makes Rust leak the returned value, so the
    // unsubmitted closures are dropped before a refused task is returned.
    let mut tasks = tasks.into_iter();
    let offered = tasks.try_for_each(|work| {
        let (task, handle) = Task::with_handle(work);
        if !has_passed(deadline) {
            executor.execute_task(task.tethered())?;
        }
        submitted.0.push(handle);
        Ok::<(), Rejected>(())
    });
    drop(tasks);
    offered?;
    match deadline {
        None => wait(&submitted.0).map_err(InvokeError::of_wait)?,
        Some(deadline) => wait_until(&submitted.0, deadline)?,
    }
    for handle in &submitted.0 {
        handle.cancel_if_waiting();
    }
    let handles = mem::take(&mut submitted.0);
    Ok(handles.into_iter().map(outcome_now).collect())
}

fn wait<T>(handles: &[TaskHandle<T>]) -> Result<(), JoinError> {
    for handle in handles {
        if !handle.is_done() && interrupt::is_interrupted() {
            return Err(JoinError::Interrupted);
        }
        match handle.help() {
            Help::WouldDeadlock => return Err(JoinError::WouldDeadlock),
            Help::Later(_) => handle.wait()?,
            Help::NotNeeded | Help::RunningElsewhere | Help::Ran => {}
        }
    }
    // The last task tends to finish last, so this order sleeps about once.
    handles.iter().rev().try_for_each(TaskHandle::wait)
}

fn wait_until<T>(handles: &[TaskHandle<T>], deadline: Moment) -> Result<(), InvokeError> {
    let mut last_first = handles.iter().rev();
    let finished = last_first.all(|handle| handle.wait_timeout(deadline.remaining()));
    if !finished && interrupt::is_interrupted() {
        return Err(InvokeError::Interrupted);
    }
    Ok(())
}

fn outcome_now<T>(handle: TaskHandle<T>) -> Result<T, JoinError> {
    if handle.is_done() {
        return handle.join();
    }
    handle.cancel();
    Err(JoinError::Interrupted)
}
