//! The plugin's side of the ABI: what [`export_policy!`](crate::export_policy) expands to.
//!
//! A plugin has its own copy of the standard library, so the host could not catch its panics. Each
//! function here stops them before they reach the boundary.

use std::error::Error;
use std::ffi::{CStr, c_void};
use std::iter;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pool_api::host::contain;
use pool_api::{RejectionPolicy, Verdict};

use crate::abi::*;
use crate::logger;

/// Why a policy could not be made. `?` converts any error to it, and so does `.into()` any string.
pub type CreateError = Box<dyn Error + Send + Sync>;

/// Exports a [`RejectionPolicy`] from a `cdylib`. Call it once in the library.
///
/// `create` is a function or closure from the settings text to `Result<Policy, CreateError>`:
///
/// ```
/// use pool_plugin_sdk::{Rejection, Verdict, export_policy};
/// use std::time::Duration;
///
/// export_policy!(name = "patient", create = |settings| {
///     let patience = Duration::from_secs(settings.parse()?);
///     Ok(move |_: &Rejection<'_>| Verdict::Wait(patience))
/// });
/// ```
///
/// A policy with no settings is given as `policy`. Loading it with settings is an error.
///
/// ```
/// use pool_plugin_sdk::{Rejection, Verdict, export_policy};
///
/// export_policy!(name = "drop-all", policy = |_: &Rejection<'_>| Verdict::Discard);
/// ```
#[macro_export]
macro_rules! export_policy {
    (name = $name:expr, policy = $policy:expr $(,)?) => {
        $crate::export_policy!(
            name = $name,
            create = |settings| $crate::export::no_settings(settings).map(|()| $policy)
        );
    };
    (name = $name:expr, create = $create:expr $(,)?) => {
        const _: () = {
            ::core::assert!(
                ::core::cfg!(panic = "unwind"),
                "a plugin needs panic = \"unwind\", or its panics would end the host"
            );

            struct __Exported;

            impl $crate::export::Factory for __Exported {
                const NAME: &'static str = ::core::concat!($name, "\0");

                fn create(settings: &str) -> $crate::export::Created {
                    $crate::export::boxed($create, settings)
                }
            }

            #[unsafe(no_mangle)]
            extern "C" fn pool_plugin_descriptor() -> &'static $crate::abi::PoolDescriptor {
                const { &$crate::export::descriptor::<__Exported>() }
            }
        };
    };
}

/// What the ABI's `state` points to.
type State = Box<dyn RejectionPolicy>;

pub type Created = Result<State, CreateError>;

pub trait Factory {
    /// Ends in a NUL.
    const NAME: &'static str;

    fn create(settings: &str) -> Created;
}

pub fn boxed<P: RejectionPolicy>(
    create: impl FnOnce(&str) -> Result<P, CreateError>,
    settings: &str,
) -> Created {
    Ok(Box::new(create(settings)?))
}

pub fn no_settings(settings: &str) -> Result<(), CreateError> {
    match settings.trim() {
        "" => Ok(()),
        _ => Err("it takes no settings".into()),
    }
}

pub const fn descriptor<F: Factory>() -> PoolDescriptor {
    let name = match CStr::from_bytes_with_nul(F::NAME.as_bytes()) {
        Ok(name) if !name.is_empty() => name,
        _ => panic!("a plugin's name cannot be empty or contain a NUL"),
    };
    PoolDescriptor {
        size: size_of::<PoolDescriptor>() as u32,
        magic: POOL_MAGIC,
        abi_major: POOL_ABI_MAJOR,
        abi_minor: POOL_ABI_MINOR,
        reserved: 0,
        name: name.as_ptr(),
        create: Some(create::<F>),
        decide: Some(decide),
        destroy: Some(destroy),
    }
}

unsafe extern "C" fn create<F: Factory>(
    host: *const PoolHost,
    settings: PoolSlice,
    state: *mut *mut c_void,
    reply: *mut PoolReply,
) -> u32 {
    // SAFETY: the ABI lends `host` for ever, and the rest for this call. The settings are UTF-8.
    let (host, settings, state, reply) =
        unsafe { (&*host, settings.text(), &mut *state, &mut *reply) };
    let work = || {
        logger::install(host);
        match F::create(settings.unwrap_or_default()) {
            Ok(policy) => {
                *state = Box::into_raw(Box::new(policy)).cast();
                (POOL_OK, None)
            }
            Err(error) => (POOL_FAILED, Some(with_sources(&*error))),
        }
    };
    let (status, cause) = catch(work).unwrap_or_else(|panic| (POOL_FAILED, Some(panic)));
    // SAFETY: the reply is the host's, for this call.
    unsafe { explain(reply, cause) };
    status
}

unsafe extern "C" fn decide(
    state: *mut c_void,
    rejection: *const PoolRejection,
    reply: *mut PoolReply,
) -> u32 {
    // SAFETY: `state` came from `create` and is not yet destroyed. The ABI lends the rest, with
    // all that it points to, for this call.
    let (policy, rejection, reply) =
        unsafe { (&*state.cast::<State>(), (*rejection).decode(), &mut *reply) };
    let Some(rejection) = &rejection else {
        // A policy can have no opinion on a reason that is newer than itself.
        return reply.encode_verdict(Verdict::Defer);
    };
    let (number, cause) = match catch(|| policy.decide(rejection)) {
        Ok(verdict) => (reply.encode_verdict(verdict), rejection.take_explanation()),
        Err(panic) => (POOL_FAILED, Some(panic)),
    };
    // SAFETY: the reply is the host's, for this call.
    unsafe { explain(reply, cause) };
    number
}

unsafe extern "C" fn destroy(state: *mut c_void) {
    // SAFETY: `state` came from `create`, and the ABI gives it back once, after its last use.
    let policy = unsafe { Box::from_raw(state.cast::<State>()) };
    contain("the destructor of a plugin's policy", || drop(policy));
}

/// # Safety
///
/// `reply` is the one the host lent for the current call.
#[inline]
unsafe fn explain(reply: &PoolReply, cause: Option<String>) {
    if let Some(cause) = cause {
        // SAFETY: the context belongs to this reply, and the text outlives the call.
        unsafe { (reply.explain)(reply.context, PoolSlice::of(&cause)) }
    }
}

/// Runs the author's code, and turns a panic into an explanation.
#[inline]
fn catch<R>(code: impl FnOnce() -> R) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(code)).map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().copied();
        let message = literal.or(payload.downcast_ref::<String>().map(String::as_str));
        let cause = format!("it panicked: {}", message.unwrap_or("(not a string)"));
        contain("the destructor of a panic's payload", || drop(payload));
        cause
    })
}

/// Only text crosses the ABI, so the causes of an error must be spelled out on this side.
fn with_sources(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for source in iter::successors(error.source(), |&error| error.source()) {
        let source = source.to_string();
        if !text.contains(&source) {
            text = format!("{text}: {source}");
        }
    }
    text
}
