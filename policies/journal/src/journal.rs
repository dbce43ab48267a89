//! The journal as a program sees it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use pool_api::wait::block_on;
use pool_api::{Executor, Moment, Task, interrupt};

use crate::store::{Store, jobs};
use crate::{Handlers, JournalError, JournalPolicy, Replay, ReplayOptions, SaveError, save};

/// Jobs waiting in a SQLite file. Clones share one connection.
///
/// Any number of processes on one machine may open the same file.
///
/// ```
/// use pool_policy_journal::{Handlers, Journal};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("overflow.db");
/// let removals = Handlers::new().register("remove", |path: String| std::fs::remove_file(path))?;
///
/// Journal::open(&path)?.save([removals.task(&"stale.tmp".to_owned())?])?;
/// assert_eq!(Journal::open(&path)?.counts()?.waiting, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Journal {
    pub(crate) store: Arc<Store>,
}

impl Journal {
    /// The version of the schema that this library reads and writes.
    pub const SCHEMA_VERSION: u32 = 1;
    /// The largest payload of one job, in bytes: 8 MiB.
    pub const MAX_PAYLOAD: usize = 8 << 20;
    /// The [size limit](Self::set_size_limit) of a journal just opened, in bytes: 1 GiB.
    pub const DEFAULT_SIZE_LIMIT: u64 = 1 << 30;

    /// Opens the journal at `path`, or creates it. The folder must exist, on a local disk.
    ///
    /// The whole file is checked. One that is corrupt, belongs to another program or has a newer
    /// schema is refused and left as it is.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, JournalError> {
        let store = Arc::new(Store::open(path.as_ref())?);
        Ok(Self { store })
    }

    /// The journal's file.
    pub fn path(&self) -> &Path {
        self.store.path()
    }

    /// Refuses new jobs while the file holds `bytes` or more. Replay goes on, and shrinks the file.
    /// The limit binds this handle and its clones, and is not stored.
    pub fn set_size_limit(&self, bytes: u64) {
        self.store.set_size_limit(bytes);
    }

    /// A rejection policy that stores jobs here.
    pub fn policy(&self) -> JournalPolicy {
        JournalPolicy(self.clone())
    }

    /// Stores the jobs among `tasks` in one commit, all or none: what `shutdown_now` returned, say.
    /// Their handles say `Persisted`, and a delayed job keeps its due time. Once this call has a job,
    /// it is too late to cancel it.
    ///
    /// Returns the tasks that cannot be stored: the periodic ones and those with no payload.
    pub fn save(&self, tasks: impl IntoIterator<Item = Task>) -> Result<Vec<Task>, SaveError> {
        save::save(&self.store, tasks)
    }

    /// Starts a thread that feeds stored jobs to `executor`, oldest first, as it has room. It runs
    /// until the [`Replay`] is dropped or the executor refuses a job because it is shut down.
    pub fn replay(
        &self,
        handlers: Handlers,
        executor: impl Executor + 'static,
    ) -> Result<Replay, JournalError> {
        self.replay_with(handlers, executor, ReplayOptions::default())
    }

    /// Like [`replay`](Self::replay), with other limits.
    pub fn replay_with(
        &self,
        handlers: Handlers,
        executor: impl Executor + 'static,
        options: ReplayOptions,
    ) -> Result<Replay, JournalError> {
        Replay::start(Arc::clone(&self.store), handlers, executor, options)
    }

    /// How many jobs the journal holds, from every process.
    pub fn counts(&self) -> Result<Counts, JournalError> {
        self.store.transact(jobs::counts)
    }

    /// Waits until no job is left but those set aside. Returns false if `timeout` passes first or
    /// the waiting task is interrupted.
    pub fn await_empty(&self, timeout: Duration) -> Result<bool, JournalError> {
        /// Other processes change the file without waking anyone here.
        const POLL: Duration = Duration::from_millis(100);
        let deadline = Moment::after(timeout);
        loop {
            let changed = self.store.changes.next();
            if !self.store.transact(jobs::any_unfinished)? {
                return Ok(true);
            }
            if deadline <= Moment::now() || interrupt::is_interrupted() {
                return Ok(false);
            }
            let _ = block_on(changed, deadline.min(Moment::after(POLL)));
        }
    }

    /// The oldest jobs that were set aside, `limit` at most.
    pub fn set_aside(&self, limit: usize) -> Result<Vec<SetAsideJob>, JournalError> {
        self.store.transact(|db| jobs::set_aside(db, limit))
    }

    /// Gives a set-aside job a fresh set of attempts. Returns false if there is no such job.
    pub fn retry(&self, id: JobId) -> Result<bool, JournalError> {
        Ok(self.store.transact(|db| jobs::retry(db, Some(id)))? > 0)
    }

    /// Retries every set-aside job, and returns how many there were.
    pub fn retry_all(&self) -> Result<usize, JournalError> {
        self.store.transact(|db| jobs::retry(db, None))
    }

    /// Deletes a set-aside job for good. Returns false if there is no such job.
    pub fn discard(&self, id: JobId) -> Result<bool, JournalError> {
        self.store.transact(|db| jobs::discard(db, id))
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Journal").field(&self.path()).finish()
    }
}

/// A job's number in its journal. Later jobs have higher ones, and none is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub i64);

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How many jobs a journal holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Jobs waiting for a replay to take them.
    pub waiting: usize,
    /// Jobs that a replay has taken and not yet reported on.
    pub claimed: usize,
    /// Jobs that will not run again unless they are [retried](Journal::retry).
    pub set_aside: usize,
}

/// A job that kept failing, or that the replaying program could not read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SetAsideJob {
    /// For [`Journal::retry`] and [`Journal::discard`].
    pub id: JobId,
    /// The payload's kind.
    pub kind: String,
    /// The payload: JSON, if a [`JobKind`](crate::JobKind) made it.
    pub payload: Vec<u8>,
    /// The task's name.
    pub name: Option<String>,
    /// When it entered the journal.
    pub stored_at: SystemTime,
    /// How many runs were counted against it.
    pub attempts: u32,
    /// The last failure.
    pub error: String,
}
