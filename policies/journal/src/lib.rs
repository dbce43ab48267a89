#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod error;
mod handlers;
mod journal;
mod policy;
mod replay;
mod save;
mod store;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{ErrorKind, JobError, JournalError, SaveError};
pub use handlers::{Handlers, JobKind};
pub use journal::{Counts, JobId, Journal, SetAsideJob};
pub use policy::JournalPolicy;
pub use replay::{Replay, ReplayOptions};

/// No user code runs under this crate's locks, so poison says nothing about the data.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
