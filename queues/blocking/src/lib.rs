#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod error;
mod queue;

pub use error::{PutError, TakeError};
pub use queue::BlockingQueue;
