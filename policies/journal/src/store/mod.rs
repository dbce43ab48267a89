//! The file: opening it, and the one way to run a transaction on it.

pub(crate) mod claims;
mod group;
pub(crate) mod jobs;
mod locks;
mod schema;
mod signal;

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use rusqlite::{Connection, MAIN_DB, TransactionBehavior};

use self::group::GroupCommit;
pub(crate) use self::jobs::NewJob;
pub(crate) use self::locks::{Locks, Seat};
pub(crate) use self::signal::Signal;
use crate::error::Fault;
use crate::{ErrorKind, Journal, JournalError, lock};

/// How long to wait for another user of the file.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Store {
    path: PathBuf,
    /// `None` only while the store is dropped.
    connection: Mutex<Option<Connection>>,
    pub(crate) locks: Locks,
    /// Raised after each transaction that wrote something.
    pub(crate) changes: Signal,
    appends: GroupCommit<NewJob, Result<(), JournalError>>,
    size_limit: AtomicU64,
    /// An append can succeed in a damaged file that no replay can read, so damage is final.
    damage: OnceLock<Fault>,
}

impl Store {
    pub(crate) fn open(path: &Path) -> Result<Self, JournalError> {
        Self::connect(path).map_err(|fault| fault.at(path))
    }

    fn connect(path: &Path) -> Result<Self, Fault> {
        // To SQLite, some relative names mean a database in memory.
        let connection = Connection::open(path::absolute(path)?)?;
        if connection.is_readonly(MAIN_DB)? {
            return Err(Fault::new(ErrorKind::NotWritable, "no write permission"));
        }
        connection.busy_timeout(BUSY_TIMEOUT)?;
        // Every spelling of the path must lead to the same locks.
        let path = fs::canonicalize(path)?;
        let store = Self {
            locks: Locks::beside(&path)?,
            path,
            connection: Mutex::new(Some(connection)),
            changes: Signal::default(),
            appends: GroupCommit::new(),
            size_limit: Journal::DEFAULT_SIZE_LIMIT.into(),
            damage: OnceLock::new(),
        };
        store.exclusively(schema::prepare)?;
        Ok(store)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn set_size_limit(&self, bytes: u64) {
        self.size_limit.store(bytes, Ordering::Relaxed);
    }

    /// Stores all of `new_jobs` durably, or none, sharing the commit with concurrent callers.
    pub(crate) fn append(
        &self,
        new_jobs: impl IntoIterator<Item = Result<NewJob, Fault>>,
    ) -> Result<(), JournalError> {
        let new_jobs: Result<Vec<_>, _> = new_jobs.into_iter().collect();
        let new_jobs = new_jobs.map_err(|fault| fault.at(&self.path))?;
        if new_jobs.is_empty() {
            return Ok(());
        }
        self.appends.submit(new_jobs, |batch| {
            let size_limit = self.size_limit.load(Ordering::Relaxed);
            self.transact(|db| jobs::insert(db, &batch, size_limit))
        })
    }

    /// Runs `body` in a transaction, which is on disk when this returns `Ok`.
    pub(crate) fn transact<T>(
        &self,
        body: impl FnOnce(&Connection) -> Result<T, Fault>,
    ) -> Result<T, JournalError> {
        let outcome = self.exclusively(|connection| {
            let changes_before = connection.total_changes();
            let db = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // A newer program may have upgraded the file since it was opened.
            schema::verify(&db)?;
            let value = body(&db)?;
            db.commit()?;
            Ok((value, connection.total_changes() != changes_before))
        });
        let (value, wrote) = outcome.map_err(|fault| fault.at(&self.path))?;
        if wrote {
            self.changes.raise();
        }
        Ok(value)
    }

    fn exclusively<T>(
        &self,
        body: impl FnOnce(&mut Connection) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut connection = lock(&self.connection);
        if let Some(damage) = self.damage.get() {
            return Err(damage.clone());
        }
        let _gate = self.locks.enter(BUSY_TIMEOUT)?;
        let outcome = body(connection.as_mut().expect("the store is alive"));
        outcome.map_err(|fault| match fault.kind {
            ErrorKind::Corrupt => self.damage.get_or_init(|| fault).clone(),
            ErrorKind::Io => self.obstacle().unwrap_or(fault),
            _ => fault,
        })
    }

    /// The system's own objection to writing the file, for which SQLite says only "disk I/O error".
    fn obstacle(&self) -> Option<Fault> {
        let opened = File::options().write(true).open(&self.path);
        opened.err().map(Into::into)
    }
}

impl Drop for Store {
    /// Closing the file releases every POSIX lock this process has on it, those of another copy of
    /// SQLite too, so it waits for its turn like a transaction.
    fn drop(&mut self) {
        let _gate = self.locks.enter(BUSY_TIMEOUT);
        lock(&self.connection).take();
    }
}
