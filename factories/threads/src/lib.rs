#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod factory;
mod pinning;
mod priority;

pub use factory::{PlainThreads, TunedThreads};
pub use pinning::{MAX_CPUS, allowed_cpus};
pub use priority::Priority;
