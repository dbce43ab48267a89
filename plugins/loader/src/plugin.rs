//! One policy made by a loaded library.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::{fmt, ptr};

use pool_api::{Rejection, RejectionPolicy, Verdict};
use pool_plugin_sdk::abi::*;

use crate::{AbiVersion, LoadError, LoadFailure, descriptor, host, image};

/// A rejection policy that lives in a dynamic library.
///
/// Dropping it destroys the policy. The library's code stays loaded.
pub struct Plugin {
    state: *mut c_void,
    decide: unsafe extern "C" fn(*mut c_void, *const PoolRejection, *mut PoolReply) -> u32,
    destroy: Option<unsafe extern "C" fn(*mut c_void)>,
    name: String,
    abi_version: AbiVersion,
    path: PathBuf,
}

// SAFETY: the ABI lets any thread destroy the state.
unsafe impl Send for Plugin {}
// SAFETY: the ABI lets many threads decide with the state at once.
unsafe impl Sync for Plugin {}

impl Plugin {
    /// The largest file that [`load`](Self::load) accepts, in bytes: 1 GiB.
    pub const MAX_FILE_SIZE: u64 = 1 << 30;

    /// Loads the code that is now at `path`, and has it make a policy from `settings`.
    ///
    /// A relative path starts at the current folder; no library path is searched. Each call makes
    /// a policy of its own, but those made from identical bytes share the library's globals.
    ///
    /// # Errors
    ///
    /// The file is missing, damaged, for another system, not a plugin or for another major version
    /// of the ABI, or the plugin refuses its settings. See [`LoadFailure`].
    ///
    /// # Safety
    ///
    /// A plugin is native code that runs with all the rights of this process. The checks catch
    /// accidents, not malice: if the file is a plugin, it must be sound and keep to the ABI.
    pub unsafe fn load(path: impl AsRef<Path>, settings: &str) -> Result<Self, LoadError> {
        let path = path.as_ref();
        // SAFETY: the same contract.
        unsafe { Self::start(path, settings) }.map_err(|failure| LoadError {
            path: path.to_owned(),
            failure,
        })
    }

    unsafe fn start(path: &Path, settings: &str) -> Result<Self, LoadFailure> {
        // SAFETY: the caller vouches for the library.
        let (descriptor, name) = unsafe { descriptor::read(image::load(path)?) }?;
        let no_decide = LoadFailure::BadDescriptor("has no decide function");
        let decide = descriptor.decide.ok_or(no_decide)?;
        Ok(Self {
            // SAFETY: the caller vouches for the library.
            state: unsafe { create(&descriptor, settings) }.map_err(LoadFailure::Create)?,
            decide,
            destroy: descriptor.destroy,
            name,
            abi_version: AbiVersion::of(&descriptor),
            path: path.to_owned(),
        })
    }

    /// The name that the plugin gives itself.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The version of the ABI that the plugin was built for.
    pub fn abi_version(&self) -> AbiVersion {
        self.abi_version
    }

    /// The path it was loaded from. The file may have changed since.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Turns an answer that is no verdict into a refusal that says why.
    #[cold]
    fn fail(&self, answer: u32, explained: bool, rejection: &Rejection<'_>) -> Verdict {
        let cause = rejection.take_explanation().filter(|_| explained);
        let cause = match answer {
            POOL_FAILED => cause.unwrap_or_else(|| NO_CAUSE.into()),
            unknown => format!("it gave the unknown verdict {unknown}"),
        };
        let message = format!("the plugin {:?} failed: {cause}", self.name);
        let (task, pool) = (rejection.task, rejection.pool);
        log::error!("pool {pool:?} refuses {task} because {message}");
        rejection.explain(message);
        Verdict::Refuse
    }
}

const NO_CAUSE: &str = "it gave no reason";

/// # Safety
///
/// The descriptor's `create` keeps to the ABI.
unsafe fn create(descriptor: &PoolDescriptor, settings: &str) -> Result<*mut c_void, String> {
    let mut state = ptr::null_mut();
    let Some(create) = descriptor.create else {
        let accepted = pool_plugin_sdk::export::no_settings(settings);
        return accepted.map(|()| state).map_err(|error| error.to_string());
    };
    let terminated = format!("{settings}\0");
    let settings = PoolSlice {
        len: settings.len() as u64,
        ..PoolSlice::of(&terminated)
    };
    let mut cause = NO_CAUSE.to_owned();
    let status = host::with_reply(
        |text| cause = text.to_owned(),
        // SAFETY: the host lasts for ever, and the rest outlives the call.
        |reply| unsafe { create(&host::HOST, settings, &mut state, reply) },
    );
    (status == POOL_OK).then_some(state).ok_or(cause)
}

impl RejectionPolicy for Plugin {
    fn decide(&self, rejection: &Rejection<'_>) -> Verdict {
        let question = PoolRejection::encode(rejection);
        // Otherwise any explanation is that of an earlier policy in a chain.
        let mut explained = false;
        let on_explain = |cause: &str| {
            rejection.explain(cause);
            explained = true;
        };
        let verdict = host::with_reply(on_explain, |reply| {
            // SAFETY: the state lives until `self` is dropped, and the rest outlives the call.
            let answer = unsafe { (self.decide)(self.state, &question, reply) };
            reply.decode_verdict(answer).ok_or(answer)
        });
        verdict.unwrap_or_else(|answer| self.fail(answer, explained, rejection))
    }
}

impl Drop for Plugin {
    fn drop(&mut self) {
        if let Some(destroy) = self.destroy {
            // SAFETY: `create` succeeded, and `&mut self` shows that the last `decide` has ended.
            unsafe { destroy(self.state) }
        }
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plugin")
            .field("name", &self.name)
            .field("abi_version", &self.abi_version)
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}
