#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod manual;
mod presets;
pub mod sizing;

pub use manual::ManualExecutor;
pub use pool_api::*;
pub use pool_core::*;
pub use pool_policies as policies;
pub use pool_structured::*;
pub use presets::{
    CACHED_MAX_THREADS, PRESET_CAPACITY, cached, fixed, scheduled, single, single_scheduled,
    work_stealing,
};

#[cfg(feature = "config")]
pub use pool_config as config;
#[cfg(feature = "metrics")]
pub use pool_metrics as metrics;
#[cfg(feature = "plugins")]
pub use pool_plugin_loader as plugins;
#[cfg(feature = "journal")]
pub use pool_policy_journal as journal;
#[cfg(feature = "threads")]
pub use pool_threads as threads;
#[cfg(feature = "tracing")]
pub use pool_tracing as tracing;

/// The six queues, and the wrapper that makes any of them a blocking queue.
pub mod queues {
    pub use pool_queue_array::ArrayQueue;
    pub use pool_queue_blocking::*;
    pub use pool_queue_delay::DelayQueue;
    pub use pool_queue_linked::LinkedQueue;
    pub use pool_queue_priority::PriorityQueue;
    pub use pool_queue_synchronous::SynchronousQueue;
    pub use pool_queue_work_stealing::WorkStealingQueue;
}

/// The traits whose methods you call: `use pool_executors::prelude::*`.
pub mod prelude {
    pub use pool_api::{
        Executor, ExecutorExt, ExecutorService, InvokeExt, ScheduleExt, ScheduledExecutorService,
        TaskFuture,
    };
    pub use pool_policies::PolicyExt;
    pub use pool_structured::StructuredExt;
}
