//! The text of a settings file.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::Settings;
use crate::ErrorKind;
use crate::error::Problem;

pub(super) fn read(path: &Path) -> Result<String, Problem> {
    let bytes = read_bytes(path, Settings::MAX_FILE_SIZE);
    let bytes = bytes.map_err(|error| Problem::new(ErrorKind::Io, error))?;
    String::from_utf8(bytes).map_err(|error| {
        let line = Lines::of(error.as_bytes()).at(error.utf8_error().valid_up_to());
        Problem::invalid(line, "the text is not UTF-8; save the file as UTF-8")
    })
}

/// The bytes of a regular file of at most `limit`.
pub(crate) fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Asked before opening, because opening a pipe blocks.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(limit + 1);
    if metadata.len() > limit || file.read_to_end(&mut bytes)? as u64 > limit {
        let message = format!("the file is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::other(message));
    }
    Ok(bytes)
}

/// Where the lines of a text end.
pub(super) struct Lines(Vec<usize>);

impl Lines {
    pub(super) fn of(text: &[u8]) -> Self {
        Self((0..text.len()).filter(|&at| text[at] == b'\n').collect())
    }

    /// The number, from 1, of the line that holds the byte at `offset`.
    pub(super) fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset) + 1
    }
}
