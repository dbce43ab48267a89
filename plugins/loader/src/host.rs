//! What the host lends to a plugin: its log, and a place to reply. No panic may leave these
//! callbacks, since the plugin's frames lie below them.

use std::ffi::c_void;

use log::Level;
use pool_api::host::contain;
use pool_plugin_sdk::abi::{POOL_ABI_MAJOR, POOL_ABI_MINOR, PoolHost, PoolReply, PoolSlice};

pub(crate) static HOST: PoolHost = PoolHost {
    size: size_of::<PoolHost>() as u32,
    abi_major: POOL_ABI_MAJOR,
    abi_minor: POOL_ABI_MINOR,
    log: write_log,
    log_level,
};

/// The ABI numbers its levels as the `log` crate does.
extern "C" fn log_level() -> u32 {
    log::max_level() as u32
}

unsafe extern "C" fn write_log(level: u32, target: PoolSlice, message: PoolSlice) {
    let known = Level::iter().find(|&known| known as u32 == level);
    // SAFETY: the ABI has the plugin lend both texts for this call.
    let (target, message) = unsafe { (target.text_lossy(), message.text_lossy()) };
    contain("the logger", || {
        log::log!(target: &target, known.unwrap_or(Level::Error), "{message}");
    });
}

/// Lends a reply to `call`. Each explanation that the plugin gives goes to `on_explain`.
#[inline]
pub(crate) fn with_reply<F: FnMut(&str), R>(
    mut on_explain: F,
    call: impl FnOnce(&mut PoolReply) -> R,
) -> R {
    call(&mut PoolReply {
        size: size_of::<PoolReply>() as u32,
        reserved: 0,
        delay_ns: 0,
        context: (&raw mut on_explain).cast(),
        explain: explain::<F>,
    })
}

unsafe extern "C" fn explain<F: FnMut(&str)>(context: *mut c_void, cause: PoolSlice) {
    // SAFETY: the ABI has the plugin pass the reply's own context, on one thread at a time and
    // during the call that lent the reply, and lend the text for this call.
    let (on_explain, cause) = unsafe { (&mut *context.cast::<F>(), cause.text_lossy()) };
    on_explain(&cause);
}
