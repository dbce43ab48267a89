//! Settings files through the public API.

mod building;
mod errors;
mod format;
#[cfg(all(feature = "plugins", unix))]
mod plugins;
mod properties;
mod reloading;
mod support;
mod watching;
