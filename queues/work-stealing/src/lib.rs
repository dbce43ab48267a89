#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod deque;
mod inlets;
mod lane;
mod queue;
mod store;

pub use pool_queue_blocking::{BlockingQueue, PutError, TakeError};
pub use queue::WorkStealingQueue;
