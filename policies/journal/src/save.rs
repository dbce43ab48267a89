//! Moving tasks into the journal, all or none.

use std::time::Duration;

use pool_api::host::Claimed;
use pool_api::{Delayed, Moment, Task, Unrun};

use crate::SaveError;
use crate::error::Fault;
use crate::handlers::REPLAYED;
use crate::store::{NewJob, Store};

/// Stores the jobs among `tasks`, and returns the other tasks.
pub(crate) fn save(
    store: &Store,
    tasks: impl IntoIterator<Item = Task>,
) -> Result<Vec<Task>, SaveError> {
    let held = Vec::from_iter(tasks.into_iter().filter_map(Held::new));
    let stored = store.append(held.iter().filter_map(Held::new_job));
    let held = held.into_iter();
    match stored {
        Ok(()) => Ok(held.filter_map(Held::settle).collect()),
        Err(error) => Err(SaveError::new(error, held.filter_map(Held::undo).collect())),
    }
}

/// A task during the commit.
enum Held {
    /// Claimed first, or its handle could say `Cancelled` of a job that is stored and will run.
    Job(Claimed),
    Other(Task),
}

impl Held {
    /// `None` if the task has been cancelled.
    fn new(task: Task) -> Option<Self> {
        if task.info().payload.is_some() && !task.is_periodic() {
            task.claim().map(Self::Job)
        } else {
            (!task.is_vacant()).then_some(Self::Other(task))
        }
    }

    fn new_job(&self) -> Option<Result<NewJob, Fault>> {
        let Self::Job(task) = self else { return None };
        let info = task.info();
        let payload = info.payload.filter(|payload| payload.kind != REPLAYED)?;
        let delay = task.due().map_or(Duration::ZERO, Moment::remaining);
        Some(NewJob::new(payload, info, delay))
    }

    /// Ends a job that has been stored, and gives back any other task.
    fn settle(self) -> Option<Task> {
        match self {
            Self::Job(task) => {
                task.abandon(Unrun::Persisted);
                None
            }
            Self::Other(task) => Some(task),
        }
    }

    /// The task as it came, unless its handle has cancelled it meanwhile.
    fn undo(self) -> Option<Task> {
        match self {
            Self::Job(task) => {
                let waiting = task.unclaim();
                waiting.map_err(|task| task.abandon(Unrun::Cancelled)).ok()
            }
            Self::Other(task) => Some(task),
        }
    }
}
