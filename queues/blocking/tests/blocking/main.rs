//! Waiting on each of the queues.

mod delayed;
mod spy;
mod waiting;
