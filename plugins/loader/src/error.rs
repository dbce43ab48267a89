//! Why a plugin did not load.

use std::io;
use std::path::{Path, PathBuf};

use crate::{AbiVersion, ENTRY, Plugin};

/// A plugin did not load. The message names the file and the cause.
#[derive(Debug, thiserror::Error)]
#[error("cannot load the plugin {}: {failure}", path.display())]
pub struct LoadError {
    pub(crate) path: PathBuf,
    pub(crate) failure: LoadFailure,
}

impl LoadError {
    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What went wrong.
    pub fn failure(&self) -> &LoadFailure {
        &self.failure
    }
}

/// The cause of a [`LoadError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadFailure {
    /// The file is missing, or could not be read.
    #[error("{0}")]
    Read(io::Error),
    /// The path names a folder, a pipe or a device.
    #[error("it is not a regular file")]
    NotAFile,
    /// The file is past [`Plugin::MAX_FILE_SIZE`].
    #[error("it is larger than the limit of {} MiB", Plugin::MAX_FILE_SIZE >> 20)]
    TooLarge,
    /// The file is something other than a dynamic library.
    #[error("it is not a dynamic library")]
    NotALibrary,
    /// The library is for another processor or operating system.
    #[error("it is built for {found}, and this program for {expected}")]
    Foreign {
        /// What the library is built for.
        found: String,
        /// What this program is built for.
        expected: String,
    },
    /// The library is incomplete. It may still be being written.
    #[error("it is truncated or damaged ({0})")]
    Damaged(String),
    /// The library is not a plugin.
    #[error("it does not export the function {ENTRY}")]
    MissingSymbol,
    /// The private copy could not be written, or would not have been private.
    #[error("no private copy can be made in the temporary folder {}: {error}", folder.display())]
    PrivateCopy {
        /// The temporary folder.
        folder: PathBuf,
        /// What is wrong with it.
        error: io::Error,
    },
    /// The dynamic linker refused: a library or symbol that the plugin needs may be missing.
    #[error("the dynamic linker refused it: {0}")]
    Link(String),
    /// The descriptor breaks the ABI.
    #[error("its descriptor {0}")]
    BadDescriptor(&'static str),
    /// The plugin is built for this other major version of the ABI.
    #[error("it is built for ABI {0}, and this program needs ABI {major}.x", major = AbiVersion::HOST.major)]
    Incompatible(AbiVersion),
    /// The plugin's `create` failed, and gave this cause.
    #[error("it failed to start: {0}")]
    Create(String),
}
