#![doc = include_str!("../README.md")]

pub mod abi;
mod convert;
#[doc(hidden)]
pub mod export;
mod logger;

pub use export::CreateError;
pub use log;
pub use pool_api::{Load, Payload, RejectReason, Rejection, RejectionPolicy, TaskInfo, Verdict};

/// The text of `pool_plugin.h`, for tools that compile a plugin written in C.
pub const C_HEADER: &str = include_str!("../include/pool_plugin.h");
