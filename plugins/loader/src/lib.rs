#![doc = include_str!("../README.md")]

mod copy;
mod descriptor;
mod error;
mod file;
mod host;
mod image;
mod plugin;
mod snapshot;

pub use descriptor::AbiVersion;
pub use error::{LoadError, LoadFailure};
pub use plugin::Plugin;

/// The one function that a plugin exports.
const ENTRY: &str = "pool_plugin_descriptor";
