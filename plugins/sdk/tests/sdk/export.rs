//! Plays a host of a later minor version, which the real loader cannot.

use std::ffi::c_void;
use std::{fmt, io, ptr};

use pool_plugin_sdk::abi::*;
use pool_plugin_sdk::{RejectReason, Rejection, Verdict, export_policy};

export_policy!(
    name = "test",
    create = |settings| match settings {
        "" => Ok(|_: &Rejection<'_>| Verdict::RunOnCaller),
        _ => Err(Wrapper(io::Error::other("the root cause")).into()),
    }
);

#[derive(Debug)]
struct Wrapper(io::Error);

impl fmt::Display for Wrapper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the symptom")
    }
}

impl std::error::Error for Wrapper {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0)
    }
}

unsafe extern "C" {
    safe fn pool_plugin_descriptor() -> &'static PoolDescriptor;
}

/// A struct that has grown a field.
#[repr(C)]
struct Later<T>(T, u64);

static HOST: Later<PoolHost> = {
    extern "C" fn log(_: u32, _: PoolSlice, _: PoolSlice) {}
    extern "C" fn log_level() -> u32 {
        0
    }
    let host = PoolHost {
        size: size_of::<Later<PoolHost>>() as u32,
        abi_major: POOL_ABI_MAJOR,
        abi_minor: POOL_ABI_MINOR + 1,
        log,
        log_level,
    };
    Later(host, 7)
};

/// Lends a reply to `call`, and returns the answer and the explanation.
fn with_reply(call: impl FnOnce(*mut PoolReply) -> u32) -> (u32, String) {
    unsafe extern "C" fn explain(context: *mut c_void, cause: PoolSlice) {
        // SAFETY: the context is the string below, and the text is lent for this call.
        unsafe { *context.cast::<String>() = cause.text_lossy().into_owned() }
    }
    let mut cause = String::new();
    let reply = PoolReply {
        size: size_of::<Later<PoolReply>>() as u32,
        reserved: 0,
        delay_ns: 0,
        context: (&raw mut cause).cast(),
        explain,
    };
    let mut reply = Later(reply, 7);
    let answer = call((&raw mut reply).cast());
    assert_eq!(reply.1, 7, "the plugin wrote past the fields it knows");
    (answer, cause)
}

fn create(settings: &str, state: &mut *mut c_void) -> (u32, String) {
    let create = pool_plugin_descriptor().create.unwrap();
    // SAFETY: the arguments are as the ABI describes them.
    with_reply(|reply| unsafe { create(&HOST.0, PoolSlice::of(settings), state, reply) })
}

#[test]
fn a_plugin_serves_a_newer_host_and_defers_on_a_reason_it_does_not_know() {
    let descriptor = pool_plugin_descriptor();
    let mut state = ptr::null_mut();
    assert_eq!(create("", &mut state).0, POOL_OK);

    let ask = |reason| {
        let rejection = PoolRejection {
            size: size_of::<Later<PoolRejection>>() as u32,
            reason,
            ..PoolRejection::encode(&Rejection::new(RejectReason::Saturated, "pool"))
        };
        let rejection = Later(rejection, 7);
        // SAFETY: the state is alive, and the rest outlives the call.
        with_reply(|reply| unsafe { descriptor.decide.unwrap()(state, &rejection.0, reply) }).0
    };
    assert_eq!(ask(POOL_REASON_SATURATED), POOL_VERDICT_RUN_ON_CALLER);
    assert_eq!(ask(99), POOL_VERDICT_DEFER);
    // SAFETY: the state came from `create`, and this is its last use.
    unsafe { descriptor.destroy.unwrap()(state) }
}

#[test]
fn a_failing_create_gives_the_whole_chain_of_causes() {
    let (status, cause) = create("bad", &mut ptr::null_mut());
    assert_eq!(
        (status, &*cause),
        (POOL_FAILED, "the symptom: the root cause")
    );
}
