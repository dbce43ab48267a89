//! Sends a plugin's `log` records to the host. The plugin has its own copy of the `log` crate's
//! globals, so without this they would go nowhere.

use std::sync::OnceLock;

use log::{LevelFilter, Log, Metadata, Record};

use crate::abi::{PoolHost, PoolSlice};

struct ToHost(&'static PoolHost);

/// Does nothing if the plugin already has a logger.
pub(crate) fn install(host: &'static PoolHost) {
    static LOGGER: OnceLock<ToHost> = OnceLock::new();
    if log::set_logger(LOGGER.get_or_init(|| ToHost(host))).is_ok() {
        // The host may change its level at any time, so it is asked about each record.
        log::set_max_level(LevelFilter::Trace);
    }
}

impl Log for ToHost {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() as u32 <= (self.0.log_level)()
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let message = record.args().to_string();
            let (target, message) = (PoolSlice::of(record.target()), PoolSlice::of(&message));
            // SAFETY: both texts outlive the call.
            unsafe { (self.0.log)(record.level() as u32, target, message) }
        }
    }

    fn flush(&self) {}
}
