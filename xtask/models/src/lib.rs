//! Small programs over the shipped pool, run under many schedules. Use `cargo xtask models`.
//!
//! loom searches the schedules with up to a few preemptions, and the stale values that an atomic may
//! return, so it finds a missing fence. shuttle samples schedules with many preemptions and treats
//! atomics as sequentially consistent, so it reaches larger programs. Both run every model but those
//! of `whole_pool`, which are shuttle's alone.
//!
//! The clock stands still unless a model moves it, so a stranded task is a deadlock, which the
//! checker reports. Shutting down wakes every worker and would rescue such a task: a model joins its
//! tasks first.
//!
//! Not modelled: spinning, the order of thread-local destructors, and the work-stealing queue, whose
//! deques the checkers cannot see into. loom's pruning can also skip a schedule within its bound, so
//! try a new model against the bug it is meant to catch.

#![cfg(all(test, any(pool_loom, pool_shuttle)))]
#![forbid(unsafe_code)]

mod delay_queue;
mod handle;
mod keep_alive;
mod kit;
mod monitor;
mod pause;
mod resize;
mod room;
mod shutdown;
mod sleep;
mod thread_start;
mod timers;
#[cfg(pool_shuttle)]
mod whole_pool;
