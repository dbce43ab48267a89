//! How a pool behaves, seen through its public API, over every queue that a rule applies to.
//!
//! Threads are ordered with gates. Time is asserted only from below ("no sooner than"), or against
//! a delay so long that waiting it out would trip the watchdog, so load cannot fail a test.

mod admission;
mod handles;
mod helping;
mod hooks;
mod interrupts;
mod lifecycle;
#[cfg(target_os = "linux")]
mod linux;
mod monitor;
mod no_thread;
mod pausing;
mod periodic;
mod policies;
mod presets;
mod promises;
mod reconfigure;
mod settings;
mod stats;
mod storm;
mod support;
mod timers;
mod waiting;
mod workers;
