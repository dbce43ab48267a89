//! The public types, each a thin handle on one shared [`Pool`](crate::pool::Pool).

mod builder;
mod current;
mod executor;
mod reconfigure;
mod scheduled;
mod spawner;

pub use builder::Builder;
pub use current::CurrentPool;
pub use executor::ThreadPoolExecutor;
pub use reconfigure::Reconfigure;
pub use scheduled::{ScheduledSpawner, ScheduledThreadPoolExecutor};
pub use spawner::Spawner;
