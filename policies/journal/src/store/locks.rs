//! The lock files beside a journal.
//!
//! SQLite's POSIX locks belong to a process, so they cannot keep apart two copies of SQLite in one:
//! a program's and its plugin's, or those of a plugin and its replacement. These locks belong to an
//! open file, which does keep them apart, and the kernel frees them when their holder dies.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use pool_api::Moment;

use crate::ErrorKind;
use crate::error::Fault;

pub(crate) struct Locks {
    folder: PathBuf,
    /// Held by whoever is next at the gate, so that a busy writer cannot starve another.
    turnstile: File,
    /// Held for the length of a transaction.
    gate: File,
}

impl Locks {
    pub(super) fn beside(journal: &Path) -> Result<Self, Fault> {
        let mut folder = journal.as_os_str().to_owned();
        folder.push("-locks");
        let folder = PathBuf::from(folder);
        fs::create_dir_all(&folder)?;
        Ok(Self {
            turnstile: open(&folder, "turnstile")?,
            gate: open(&folder, "gate")?,
            folder,
        })
    }

    /// Waits for sole use of the journal. One thread at a time may call this.
    pub(super) fn enter(&self, timeout: Duration) -> Result<Held<'_>, Fault> {
        let deadline = Moment::after(timeout);
        let take = |file| {
            // The blocking call has no timeout, and the holder may be a stopped process.
            let mut pause = Duration::from_micros(50);
            while !try_lock(file)? {
                if deadline <= Moment::now() {
                    let detail = format!("another user has held it for {timeout:?}");
                    return Err(Fault::new(ErrorKind::Busy, detail));
                }
                thread::sleep(pause);
                pause = (pause * 2).min(Duration::from_millis(1));
            }
            Ok(Held(file))
        };
        let _next = take(&self.turnstile)?;
        take(&self.gate)
    }

    /// Takes seat `number`, unless a live replay has it. Call this inside a transaction.
    pub(crate) fn try_seat(&self, number: i64) -> Result<Option<Seat>, Fault> {
        let file = open(&self.folder, &format!("replay-{number}"))?;
        Ok(try_lock(&file)?.then(|| Seat { number, file }))
    }
}

fn open(folder: &Path, name: &str) -> Result<File, Fault> {
    let mut options = File::options();
    options.write(true).create(true).truncate(false);
    Ok(options.open(folder.join(name))?)
}

fn try_lock(file: &File) -> Result<bool, Fault> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

pub(super) struct Held<'a>(&'a File);

impl Drop for Held<'_> {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// Proof that a replay is alive. Its claims bear the seat's number.
pub(crate) struct Seat {
    pub(crate) number: i64,
    file: File,
}

impl Drop for Seat {
    /// Closing is not enough while a child that is being spawned shares the open file.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
