//! The private copy that the dynamic linker loads in place of the user's file.
//!
//! The linker remembers libraries by path, so it would never see new code at an old one. And it
//! maps the file, so overwriting the file would crash the process.

use std::env::{self, consts::DLL_SUFFIX};
use std::fs;
use std::io::{self, Write};
use std::path::{self, Path};
use std::sync::Once;
use std::time::Duration;

use tempfile::TempPath;

use crate::LoadFailure;

const PREFIX: &str = "pool-plugin-private-copy-";

/// A copy is needed for a moment only, so nobody is about to load one this old.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

/// Writes `bytes` to a new file that only this user can touch. Dropping the path deletes it.
///
/// With `digest` in the name, other bytes never get a name that the linker remembers.
pub(crate) fn write(bytes: &[u8], digest: u64) -> Result<TempPath, LoadFailure> {
    let folder = env::temp_dir();
    write_in(&folder, bytes, digest).map_err(|error| LoadFailure::PrivateCopy { folder, error })
}

fn write_in(folder: &Path, bytes: &[u8], digest: u64) -> io::Result<TempPath> {
    let folder = path::absolute(folder)?;
    // The file is created exclusively, under a random name, for its owner alone.
    let mut copy = tempfile::Builder::new()
        .prefix(&format!("{PREFIX}{digest:016x}-"))
        .suffix(DLL_SUFFIX)
        .tempfile_in(&folder)?;
    #[cfg(unix)]
    check_irreplaceable(&copy.as_file().metadata()?, &folder.metadata()?)?;

    static SWEEP: Once = Once::new();
    SWEEP.call_once(|| sweep(&folder));

    copy.write_all(bytes)?;
    Ok(copy.into_temp_path())
}

/// Whoever can rename files in the folder could put their own code in the copy's place.
/// On Windows each user has a temporary folder of their own.
#[cfg(unix)]
fn check_irreplaceable(copy: &fs::Metadata, folder: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    const ROOT: u32 = 0;
    const OTHERS_WRITE: u32 = 0o022;
    const STICKY: u32 = 0o1000;

    let fault = if ![ROOT, copy.uid()].contains(&folder.uid()) {
        "it belongs to another user"
    } else if folder.mode() & OTHERS_WRITE != 0 && folder.mode() & STICKY == 0 {
        "other users can write to it and it has no sticky bit"
    } else {
        return Ok(());
    };
    let message = format!("{fault}; set TMPDIR to a folder of your own");
    Err(io::Error::new(io::ErrorKind::PermissionDenied, message))
}

/// Deletes the copies that earlier processes left: one that was killed as it loaded, or any on
/// Windows, where a library cannot be deleted while it is loaded.
fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        let is_copy = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_copy && age().is_some_and(|age| age > ABANDONED_AFTER) {
            // It may be another user's, or in use. Neither is a reason to fail this load.
            let _ = fs::remove_file(entry.path());
        }
    }
}
