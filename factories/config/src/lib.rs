#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "plugins"), forbid(unsafe_code))]

mod builder;
mod error;
#[cfg(feature = "plugins")]
mod plugins;
mod policy;
mod pools;
mod recipe;
mod registry;
mod running;
mod settings;
mod watch;

pub use builder::PoolsBuilder;
pub use error::{ConfigError, ErrorKind};
pub use pools::{Applied, Pools, Reload};
pub use settings::Settings;
