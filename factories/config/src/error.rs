//! Why a settings file was not applied.

use std::fmt;
use std::path::{Path, PathBuf};

/// A settings file was not applied. The message reads `FILE:LINE: CAUSE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    path: PathBuf,
    problem: Problem,
}

impl ConfigError {
    /// The class of the cause.
    pub fn kind(&self) -> ErrorKind {
        self.problem.kind
    }

    /// The settings file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The line at fault, from 1, if there is one.
    pub fn line(&self) -> Option<usize> {
        self.problem.line
    }

    /// The cause, without the file and the line.
    pub fn message(&self) -> &str {
        &self.problem.message
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line() {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", self.message())
    }
}

impl std::error::Error for ConfigError {}

/// The class of a [`ConfigError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be read or watched.
    Io,
    /// The file is not TOML, or a key or a value in it is wrong.
    Invalid,
    /// The file does not declare a pool that is running, or that the program asked for.
    MissingPool,
    /// A running pool cannot make the change.
    NeedsRestart,
    /// A plugin did not load, or the program does not allow plugins.
    Plugin,
}

/// A [`ConfigError`] that does not know its file yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    kind: ErrorKind,
    line: Option<usize>,
    message: String,
}

impl Problem {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self {
            kind,
            line: None,
            message: message.to_string(),
        }
    }

    pub(crate) fn invalid(line: usize, message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message).on_line(line)
    }

    pub(crate) fn on_line(mut self, line: usize) -> Self {
        self.line = Some(line);
        self
    }

    /// Says which part of the file the message is about.
    pub(crate) fn within(mut self, part: impl fmt::Display) -> Self {
        self.message = format!("{part}: {}", self.message);
        self
    }

    pub(crate) fn in_pool(self, name: &str) -> Self {
        self.within(format_args!("pool {name:?}"))
    }

    pub(crate) fn at(self, path: &Path) -> ConfigError {
        ConfigError {
            path: path.into(),
            problem: self,
        }
    }
}
