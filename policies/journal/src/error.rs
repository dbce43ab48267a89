//! What can go wrong with a journal or a job.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fmt, io};

use pool_api::Task;
use rusqlite::ErrorCode;

/// A journal could not be opened, read or written. The message names the file and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("journal {}: {}: {}", .path.display(), .fault.kind, .fault.detail)]
pub struct JournalError {
    path: PathBuf,
    fault: Fault,
}

impl JournalError {
    /// The class of the cause.
    pub fn kind(&self) -> ErrorKind {
        self.fault.kind
    }

    /// The journal's file.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// The class of a [`JournalError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The disk is full, or the journal has reached its size limit.
    Full,
    /// The file or its folder is read-only, or is gone.
    NotWritable,
    /// The file is damaged, or is no SQLite database.
    Corrupt,
    /// The file is some other program's database. It was left untouched.
    Foreign,
    /// A later version of this library wrote the file. It was left untouched.
    NewerSchema,
    /// Another user of the journal did not let go of it in time.
    Busy,
    /// A payload is over [`Journal::MAX_PAYLOAD`](crate::Journal::MAX_PAYLOAD).
    TooLarge,
    /// Any other failure of the operating system or of SQLite.
    Io,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Full => "no space is left",
            Self::NotWritable => "the file or its folder is read-only or missing",
            Self::Corrupt => "the file is corrupt",
            Self::Foreign => "the file is not a journal",
            Self::NewerSchema => "the file needs a newer version of this program",
            Self::Busy => "it is locked",
            Self::TooLarge => "the job is too large",
            Self::Io => "input or output failed",
        })
    }
}

/// A [`JournalError`] that does not know its file yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub(crate) kind: ErrorKind,
    detail: String,
}

impl Fault {
    pub(crate) fn new(kind: ErrorKind, detail: impl fmt::Display) -> Self {
        let detail = detail.to_string();
        Self { kind, detail }
    }

    pub(crate) fn at(self, path: &Path) -> JournalError {
        let path = path.into();
        JournalError { path, fault: self }
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        let kind = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => ErrorKind::Full,
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => ErrorKind::NotWritable,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => ErrorKind::Corrupt,
            Some(ErrorCode::DatabaseBusy) => ErrorKind::Busy,
            _ => ErrorKind::Io,
        };
        match error.sqlite_extended_error_code() {
            // Its message does not say which operation failed.
            Some(code) if kind == ErrorKind::Io => {
                Self::new(kind, format_args!("{error} (SQLite result code {code})"))
            }
            _ => Self::new(kind, error),
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{NotFound, PermissionDenied, QuotaExceeded};
        use io::ErrorKind::{ReadOnlyFilesystem, StorageFull};
        let kind = match error.kind() {
            StorageFull | QuotaExceeded => ErrorKind::Full,
            NotFound | PermissionDenied | ReadOnlyFilesystem => ErrorKind::NotWritable,
            _ => ErrorKind::Io,
        };
        Self::new(kind, error)
    }
}

/// [`Journal::save`](crate::Journal::save) stored nothing. It carries every task back, unrun.
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub struct SaveError {
    error: JournalError,
    /// Never locked: the mutex only makes the error `Sync`.
    tasks: Mutex<Vec<Task>>,
}

impl SaveError {
    pub(crate) fn new(error: JournalError, tasks: Vec<Task>) -> Self {
        let tasks = Mutex::new(tasks);
        Self { error, tasks }
    }

    /// Why the write failed.
    pub fn error(&self) -> &JournalError {
        &self.error
    }

    /// The tasks, in the order given. Their handles follow them.
    pub fn into_tasks(self) -> Vec<Task> {
        let tasks = self.tasks.into_inner();
        tasks.unwrap_or_else(PoisonError::into_inner)
    }
}

/// A kind could not be registered, or a value could not become a job.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JobError {
    /// The kind has a handler already.
    #[error("the job kind {0:?} is already registered")]
    KindTaken(String),
    /// The value does not survive being written as JSON and read back.
    #[error("this {kind:?} job cannot be stored as JSON and read back: {cause}")]
    Encoding {
        /// The job's kind.
        kind: String,
        /// What serde said.
        cause: serde_json::Error,
    },
}
