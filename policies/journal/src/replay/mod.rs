//! Feeding stored jobs back to a pool.
//!
//! The `feeder` thread claims jobs and offers each to the pool as a task that holds a `ticket`.
//! However the task ends, its ticket reports to the `session`, which writes reports in batches.

mod feeder;
mod options;
mod session;
mod ticket;

use std::fmt;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use pool_api::{Executor, Task, TaskHandle, interrupt};

pub use self::options::ReplayOptions;
use self::session::Session;
use crate::error::Fault;
use crate::store::Store;
use crate::{Handlers, JournalError};

/// A running replay, from [`Journal::replay`](crate::Journal::replay). Dropping it
/// [stops](Self::stop) it.
#[must_use = "dropping this stops the replay"]
pub struct Replay {
    session: Arc<Session>,
    /// The feeder is a task, on a thread of its own, so that an interrupt ends any of its waits.
    feeder: TaskHandle<()>,
    thread: ThreadId,
}

impl Replay {
    pub(crate) fn start(
        store: Arc<Store>,
        handlers: Handlers,
        executor: impl Executor + 'static,
        options: ReplayOptions,
    ) -> Result<Self, JournalError> {
        let session = Arc::new(Session::begin(store, handlers, options)?);
        let feeding = Arc::clone(&session);
        let (task, feeder) = Task::with_handle(move || feeder::run(&feeding, &executor));
        let spawned = thread::Builder::new()
            .name("journal-replay".into())
            .spawn(|| task.run())
            .map_err(|error| Fault::from(error).at(session.store.path()))?;
        let thread = spawned.thread().id();
        Ok(Self {
            session,
            feeder,
            thread,
        })
    }

    /// Whether it still feeds the executor.
    pub fn is_running(&self) -> bool {
        !self.feeder.is_done()
    }

    /// The journal error that holds the replay up at present. It is logged too, and the replay
    /// keeps trying.
    pub fn error(&self) -> Option<JournalError> {
        self.session.error()
    }

    /// Takes no more jobs, and records the outcomes so far. Jobs that the executor has accepted
    /// still run, and are recorded as they end.
    ///
    /// After an error, the jobs whose outcomes were not recorded will run again.
    pub fn stop(self) -> Result<(), JournalError> {
        self.halt();
        self.session.write_reports()
    }

    fn halt(&self) {
        self.feeder.cancel();
        // An executor may run a job on the feeder's own thread, and the job may stop the replay.
        if thread::current().id() != self.thread {
            let _ = interrupt::shielded(|| self.feeder.wait());
        }
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        self.halt();
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay")
            .field("journal", &self.session.store.path())
            .field("running", &self.is_running())
            .finish()
    }
}
