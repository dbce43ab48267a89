//! Finding files and reading them.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use pool_executors::interrupt;
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

const CHUNK: usize = 64 * 1024;

pub(crate) struct Unreadable {
    path: PathBuf,
    cause: String,
}

impl fmt::Display for Unreadable {
    /// The path is quoted, so that control characters in it do not reach the terminal.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.path, self.cause)
    }
}

/// The regular files under `root`. It holds the listing of one folder at each depth, never the tree.
pub(crate) fn files(root: &Path) -> impl Iterator<Item = Result<PathBuf, Unreadable>> {
    let entries = WalkDir::new(root).sort_by_file_name().into_iter();
    entries.filter_map(move |entry| match entry {
        Ok(entry) => is_wanted(&entry).then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(Unreadable {
            path: error.path().unwrap_or(root).to_owned(),
            cause: error
                .io_error()
                .map_or_else(|| error.to_string(), io::Error::to_string),
        })),
    })
}

/// Links, pipes and devices are passed over, unless the user named one.
fn is_wanted(entry: &DirEntry) -> bool {
    match entry.depth() {
        0 => !entry.path().is_dir(),
        _ => entry.file_type().is_file(),
    }
}

/// Adds each file's size to the length of `bar`.
pub(crate) fn measure(root: &Path, bar: &ProgressBar) {
    let files = files(root).take_while(|_| !interrupt::is_interrupted());
    for metadata in files.flatten().flat_map(|file| file.metadata()) {
        bar.inc_length(metadata.len());
    }
}

pub(crate) fn hash(path: PathBuf, bar: &ProgressBar) -> Result<(PathBuf, [u8; 32]), Unreadable> {
    match digest(&path, bar) {
        Ok(digest) => Ok((path, digest)),
        Err(error) => Err(Unreadable {
            path,
            cause: error.to_string(),
        }),
    }
}

fn digest(path: &Path, bar: &ProgressBar) -> io::Result<[u8; 32]> {
    let mut file = BufReader::with_capacity(CHUNK, File::open(path)?);
    let mut hasher = Sha256::new();
    loop {
        interrupt::check().map_err(io::Error::other)?;
        let chunk = file.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Ok(hasher.finalize().into());
        }
        hasher.update(chunk);
        file.consume(length);
        bar.inc(length as u64);
    }
}
