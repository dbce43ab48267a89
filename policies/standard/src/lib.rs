#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod chain;
mod fixed;
mod logging;

pub use chain::{Chain, PolicyExt};
pub use fixed::{Abort, CallerRuns, Discard, DiscardOldest, Wait};
pub use logging::Log;
