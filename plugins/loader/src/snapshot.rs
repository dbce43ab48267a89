//! A plugin's bytes as they were at one moment.
//!
//! A read that races an overwrite can join the start of one library to the end of another, and that
//! passes every other check.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::thread;
use std::time::Duration;

use crate::{LoadFailure, Plugin};

/// Longer than a step of the clock that systems stamp files by.
const TICK: Duration = Duration::from_millis(20);

/// The file's bytes. Everything later works on these, so the file may change meanwhile.
pub(crate) fn take(path: &Path) -> Result<Vec<u8>, LoadFailure> {
    // Asked before opening, because opening a pipe blocks.
    let metadata = fs::metadata(path).map_err(LoadFailure::Read)?;
    if !metadata.is_file() {
        return Err(LoadFailure::NotAFile);
    }
    if metadata.len() > Plugin::MAX_FILE_SIZE {
        return Err(LoadFailure::TooLarge);
    }
    let read = |mut file: &File| {
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        file.rewind()?;
        file.take(Plugin::MAX_FILE_SIZE).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    File::open(path)
        .and_then(|file| if_unchanged(&file, read))
        .map_err(LoadFailure::Read)?
        .ok_or_else(|| LoadFailure::Damaged("it changed as it was read".into()))
}

/// What `read` gives, unless the file is written meanwhile. Two reads can be torn at the same place,
/// and a timestamp can be coarse or be put back, so it goes by both.
fn if_unchanged(
    file: &File,
    read: impl Fn(&File) -> io::Result<Vec<u8>>,
) -> io::Result<Option<Vec<u8>>> {
    let modified = file.metadata()?.modified()?;
    // A write within the same tick would leave the time as it is.
    thread::sleep(TICK.saturating_sub(modified.elapsed().unwrap_or_default()));
    let bytes = read(file)?;
    let unchanged = read(file)? == bytes && file.metadata()?.modified()? == modified;
    Ok(unchanged.then_some(bytes))
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::io::Write;

    use super::*;

    #[test]
    fn two_reads_that_agree_are_refused_if_the_file_was_written_meanwhile() {
        let file = tempfile::tempfile().unwrap();
        let torn = |mut file: &File| file.write_all(b"new").map(|()| b"torn".to_vec());
        assert_eq!(if_unchanged(&file, torn).unwrap(), None);
    }

    #[test]
    fn two_reads_that_differ_are_refused_whatever_the_timestamp_says() {
        let (file, reads) = (tempfile::tempfile().unwrap(), Cell::new(0));
        let changing = |_: &File| Ok(vec![reads.replace(1)]);
        assert_eq!(if_unchanged(&file, changing).unwrap(), None);
    }
}
