#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod queue;
mod timers;

pub use pool_api::{Delayed, Moment};
pub use pool_queue_blocking::{BlockingQueue, PutError, TakeError};
pub use queue::DelayQueue;
