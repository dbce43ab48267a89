//! Reads what a plugin says about itself.

use std::ffi::CStr;
use std::mem::{self, offset_of};
use std::{fmt, ptr};

use libloading::Library;
use pool_plugin_sdk::abi::{POOL_ABI_MAJOR, POOL_ABI_MINOR, POOL_MAGIC, PoolDescriptor};

use crate::ENTRY;
use crate::LoadFailure::{self, BadDescriptor};

/// A version of the plugin ABI. It prints as `1.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AbiVersion {
    /// Must be the same in host and plugin.
    pub major: u16,
    /// May differ, either way.
    pub minor: u16,
}

impl AbiVersion {
    /// The version that this loader speaks.
    pub const HOST: Self = Self {
        major: POOL_ABI_MAJOR,
        minor: POOL_ABI_MINOR,
    };

    pub(crate) fn of(descriptor: &PoolDescriptor) -> Self {
        Self {
            major: descriptor.abi_major,
            minor: descriptor.abi_minor,
        }
    }
}

impl fmt::Display for AbiVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The size of the descriptor in ABI 1.0. Later fields are zero if the plugin lacks them.
const OLDEST_SIZE: usize = offset_of!(PoolDescriptor, destroy) + size_of::<fn()>();

/// The plugin's descriptor, as this version of the ABI sees it, and its name.
///
/// # Safety
///
/// The library's entry point is as the ABI describes it.
pub(crate) unsafe fn read(library: &Library) -> Result<(PoolDescriptor, String), LoadFailure> {
    type Entry = unsafe extern "C" fn() -> *const PoolDescriptor;
    // SAFETY: the caller vouches for the symbol's type.
    let entry = unsafe { library.get::<Entry>(ENTRY) }.map_err(|_| LoadFailure::MissingSymbol)?;
    // SAFETY: the entry point has no preconditions.
    let theirs = unsafe { entry() };
    if theirs.is_null() {
        return Err(BadDescriptor("is null"));
    }
    // SAFETY: a descriptor of any version starts with its size, and then the magic number.
    let [size, magic] = unsafe { theirs.cast::<[u32; 2]>().read_unaligned() };
    if magic != POOL_MAGIC {
        return Err(BadDescriptor("has the wrong magic number"));
    }

    let shared = size_of::<PoolDescriptor>().min(size as usize);
    // SAFETY: both structs have `shared` bytes, and each field is valid as zero or any other bits.
    let ours = unsafe {
        let mut ours: PoolDescriptor = mem::zeroed();
        ptr::copy_nonoverlapping(theirs.cast::<u8>(), (&raw mut ours).cast(), shared);
        ours
    };
    let states_version = shared >= offset_of!(PoolDescriptor, reserved);
    if states_version && ours.abi_major != POOL_ABI_MAJOR {
        return Err(LoadFailure::Incompatible(AbiVersion::of(&ours)));
    }
    if shared < OLDEST_SIZE {
        return Err(BadDescriptor("is too small"));
    }

    // SAFETY: a name that is not null ends in a NUL, and lasts for ever.
    let name = (!ours.name.is_null()).then(|| unsafe { CStr::from_ptr(ours.name) });
    let name = name.filter(|name| !name.is_empty());
    let name = name.ok_or(BadDescriptor("has no name"))?;
    Ok((ours, name.to_string_lossy().into_owned()))
}
