#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// One task's way: `api` → `submit` → the queue → `worker` → its handle. `control` holds what the
// threads must agree on, and `tend` keeps it true; `protocol.md` says why nothing is stranded.
mod api;
mod control;
mod lifecycle;
mod observe;
mod pool;
mod settings;
mod signals;
mod submit;
mod tend;
mod unrun;
mod worker;

pub use api::{
    Builder, CurrentPool, Reconfigure, ScheduledSpawner, ScheduledThreadPoolExecutor, Spawner,
    ThreadPoolExecutor,
};
pub use observe::WorkProfile;
pub use settings::{Growth, SettingsError, Threads};
pub use worker::MAX_NESTING;
