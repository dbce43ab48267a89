#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod ladder;
mod queue;

pub use pool_api::Prioritized;
pub use pool_queue_blocking::{BlockingQueue, PutError, TakeError};
pub use queue::PriorityQueue;
