#![doc = include_str!("../README.md")]
//!
//! | To | Use |
//! |---|---|
//! | run work | [`Executor`], [`ExecutorService`], [`ScheduledExecutorService`] |
//! | describe work | [`Task`] |
//! | wait for it or cancel it | [`TaskHandle`], [`TaskFuture`], [`interrupt`] |
//! | order it | [`Queue`], [`Delayed`], [`Prioritized`] |
//! | decide what happens under overload | [`RejectionPolicy`] |
//! | watch it | [`Hooks`], [`Stats`] |
//! | write an executor | [`host`], [`wait`] |

mod adapter;
mod error;
mod executor;
mod forward;
mod future;
mod handle;
mod hooks;
pub mod host;
pub mod interrupt;
mod invoke;
mod policy;
mod queue;
mod schedule;
mod stats;
#[doc(hidden)]
pub mod sync;
mod task;
mod thread;
mod time;
mod unwind;
pub mod wait;

pub use adapter::{FromFn, from_fn};
pub use error::{JoinError, Panic, RejectReason, Rejected};
pub use executor::{BoxFuture, Executor, ExecutorExt, ExecutorService, ShutdownReport};
pub use future::{CancelOnDrop, ScheduledHandle, TaskFuture};
pub use handle::{Cancellation, TaskHandle};
pub use hooks::{Carried, Hooks, RunReport, RunTiming};
pub use invoke::{Failure, InvokeError, InvokeExt};
pub use policy::{Load, Rejection, RejectionPolicy, Verdict};
pub use queue::{
    Abilities, CapacityError, Delayed, Eviction, Lane, Next, Packed, Prioritized, PushError, Queue,
};
pub use schedule::{ScheduleError, ScheduleExt, ScheduledExecutorService};
pub use stats::{Activity, PoolState, Refusals, Stats, Timing, WorkerReport};
pub use task::{Cadence, Outcome, PackedTask, Payload, Repeat, Task, TaskInfo, Unrun};
pub use thread::{ThreadFactory, ThreadSpec};
pub use time::Moment;
