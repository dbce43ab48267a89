//! Waiting for the first success.
//!
//! The winner cancels the other tasks itself, because the caller may be busy running one of them.

use std::sync::{Arc, Weak};

use super::{Failure, InvokeError, cancel_all, has_passed};
use crate::sync::Mutex;
use crate::wait::{Help, WakeList, block_on, block_on_helping};
use crate::{Executor, Moment, Task, TaskHandle, interrupt};

struct Race<T> {
    standing: Mutex<Standing<T>>,
    decided: WakeList,
}

struct Standing<T> {
    /// The winning value, until the caller takes it.
    prize: Option<T>,
    won: bool,
    /// Tasks that have neither run nor been dropped.
    left: usize,
}

impl<T> Race<T> {
    fn is_decided(&self) -> bool {
        let standing = self.standing.lock();
        standing.won || standing.left == 0
    }

    /// Returns whether `value` is the first.
    fn finish(&self, value: T) -> bool {
        let mut standing = self.standing.lock();
        let first = !standing.won;
        if first {
            (standing.won, standing.prize) = (true, Some(value));
        }
        first
    }

    fn take_prize(&self) -> Option<T> {
        self.standing.lock().prize.take()
    }
}

/// A task's place in the race, given up when it has run or been dropped.
struct Entry<T>(Arc<Race<T>>);

impl<T> Drop for Entry<T> {
    fn drop(&mut self) {
        self.0.standing.lock().left -= 1;
        if self.0.is_decided() {
            self.0.decided.wake_all();
        }
    }
}

/// The handles of all the tasks. Each gives the error that its task returned, if any.
type Field<E> = Vec<TaskHandle<Option<E>>>;

struct CancelRest<'a, E>(&'a Field<E>);

impl<E> Drop for CancelRest<'_, E> {
    fn drop(&mut self) {
        cancel_all(self.0.iter());
    }
}

pub(super) fn invoke<T: Send + 'static, E: Send + 'static>(
    executor: &(impl Executor + ?Sized),
    works: impl IntoIterator<Item = impl FnOnce() -> Result<T, E> + Send + 'static>,
    deadline: Option<Moment>,
) -> Result<T, InvokeError<E>> {
    let works = Vec::from_iter(works);
    if works.is_empty() {
        return Err(InvokeError::NoTasks);
    }
    let race = Arc::new(Race {
        standing: Mutex::new(Standing {
            prize: None,
            won: false,
            left: works.len(),
        }),
        decided: WakeList::default(),
    });
    let mut tasks = Vec::new();
    let field = Arc::new_cyclic(|field| {
        let enter = |work| enter(work, Entry(race.clone()), field.clone());
        let handles;
        (tasks, handles) = works.into_iter().map(enter).unzip();
        handles
    });

    let rest = CancelRest(&field);
    let waited =
        submit(executor, tasks, &race, deadline).and_then(|()| wait(&race, &field, deadline));
    let prize = race.take_prize();
    drop(rest);
    if let Some(prize) = prize {
        return Ok(prize);
    }
    // A late winner's value goes before a refused task is returned, as in `all`.
    drop(race);
    waited?;
    let field = Arc::into_inner(field).expect("only a winner shares the field");
    // Every closure is gone, so the handles are about to settle.
    let failures = interrupt::shielded(|| field.into_iter().map(failure).collect());
    Err(InvokeError::AllFailed(failures))
}

fn enter<T: Send + 'static, E: Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
    entry: Entry<T>,
    field: Weak<Field<E>>,
) -> (Task, TaskHandle<Option<E>>) {
    Task::with_handle(move || {
        let won = match work() {
            Ok(value) => entry.0.finish(value),
            Err(error) => return Some(error),
        };
        drop(entry);
        if won && let Some(field) = field.upgrade() {
            cancel_all(field.iter());
        }
        None
    })
}

fn submit<T, E>(
    executor: &(impl Executor + ?Sized),
    tasks: Vec<Task>,
    race: &Race<T>,
    deadline: Option<Moment>,
) -> Result<(), InvokeError<E>> {
    let mut tasks = tasks.into_iter().take_while(|_| !race.is_decided());
    let offered = tasks.try_for_each(|task| {
        if has_passed(deadline) {
            return Err(InvokeError::TimedOut);
        }
        Ok(executor.execute_task(task.tethered())?)
    });
    // Before the refused task is returned, as in `all`.
    drop(tasks);
    offered
}

fn wait<T, E>(
    race: &Race<T>,
    field: &Field<E>,
    deadline: Option<Moment>,
) -> Result<(), InvokeError<E>> {
    let decided = race.decided.until(|| race.is_decided().then_some(()));
    if let Some(deadline) = deadline {
        return block_on(decided, deadline).map_err(InvokeError::of_timed_wait);
    }
    let help = || {
        let wanted = |_: &_| !race.is_decided() && !interrupt::is_interrupted();
        let mut greatest = Help::NotNeeded;
        for answer in field.iter().take_while(wanted).map(TaskHandle::help) {
            greatest = greatest.max(answer);
            // That is about this worker or its pool, so the other tasks would get the same.
            if matches!(answer, Help::Later(_)) {
                break;
            }
        }
        greatest
    };
    block_on_helping(decided, help).map_err(InvokeError::of_wait)
}

fn failure<E>(handle: TaskHandle<Option<E>>) -> Failure<E> {
    match handle.join() {
        Ok(error) => Failure::Returned(error.expect("a success would have won")),
        Err(error) => Failure::NoValue(error),
    }
}
