//! The seam between this workspace and the platform's threads, atomics and clock.
//!
//! Every protocol is written against these names, so a model checker can stand in for them.
//! It is shared with the sibling crates and is not public API.

#[cfg(any(pool_loom, pool_shuttle))]
mod model;
#[cfg_attr(
    any(pool_loom, pool_shuttle),
    expect(unused, unreachable_pub, reason = "the stand-ins replace most of it")
)]
mod real;

#[cfg(any(pool_loom, pool_shuttle))]
pub use model::*;
#[cfg(not(any(pool_loom, pool_shuttle)))]
pub use real::*;
