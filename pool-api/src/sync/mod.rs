//! The seam between this workspace and the platform's threads, atomics and clock.
//!
//! Every protocol is written against these names, so a model checker can stand in for them.
//! It is shared with the sibling crates and is not public API.

mod real;

pub use real::*;
