//! The libraries in this process, by content.
//!
//! None is ever unloaded. A plugin may have started threads, or registered thread-local
//! destructors on ours, and nothing tells when the last of its code has run.

use std::error::Error;
use std::hash::BuildHasher;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use dashmap::DashMap;
use libloading::Library;

use crate::{LoadFailure, copy, file, snapshot};

/// Locked while its library loads, so that racing loads of the same bytes share one image.
type Slot = Arc<Mutex<Option<&'static Library>>>;

/// By length and digest. The hash has a secret, random key, so a collision cannot be arranged.
static IMAGES: LazyLock<DashMap<(usize, u64), Slot>> = LazyLock::new(DashMap::new);

/// The library whose bytes are now at `path`.
///
/// # Safety
///
/// Its initializers run, and must be sound.
pub(crate) unsafe fn load(path: &Path) -> Result<&'static Library, LoadFailure> {
    let bytes = snapshot::take(path)?;
    file::check(&bytes)?;

    let digest = IMAGES.hasher().hash_one(&bytes);
    let slot = Arc::clone(&IMAGES.entry((bytes.len(), digest)).or_default());
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(library) = *slot {
        return Ok(library);
    }
    let copy = copy::write(&bytes, digest)?;
    // SAFETY: the caller vouches for the initializers.
    let library = unsafe { open(&copy) }.map_err(|error| {
        // The error itself says only which call failed.
        LoadFailure::Link(error.source().unwrap_or(&error).to_string())
    })?;
    Ok(*slot.insert(Box::leak(Box::new(library))))
}

/// Binds every symbol now: bound lazily, a missing one would end the process in mid-decision.
#[cfg(unix)]
unsafe fn open(path: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};
    // SAFETY: the caller vouches for the initializers.
    unsafe { unix::Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map(Library::from)
}

#[cfg(not(unix))]
unsafe fn open(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: the caller vouches for the initializers.
    unsafe { Library::new(path) }
}
