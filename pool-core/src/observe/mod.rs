//! Seeing what a pool does: hooks, statistics, samples, profiles and the monitor.

mod hooks;
mod monitor;
mod profile;
mod sampler;

pub(crate) use hooks::HookSet;
pub(crate) use monitor::Monitor;
use pool_api::{Moment, Stats, WorkerReport};
pub(crate) use profile::Stopwatch;
pub use profile::WorkProfile;
pub(crate) use sampler::Sampler;

use crate::pool::Pool;

impl Pool {
    pub(crate) fn stats(&self) -> Stats {
        let control = self.lock();
        let mut stats = control.totals.clone();
        for seat in &control.workers {
            seat.add_to(&mut stats);
        }
        stats.name.clone_from(&self.name);
        stats.state = control.state;
        stats.paused = control.paused;
        stats.pool_size = control.workers.len();
        stats.core_size = control.settings.threads.core;
        stats.max_size = control.settings.threads.max;
        stats.queued = control.backlog(self.queue());
        stats.waiting_submitters = control.line.len();
        stats.queue_capacity = control.settings.capacity;
        stats
    }

    pub(crate) fn dump(&self) -> Vec<WorkerReport> {
        let workers = self.lock().workers.clone();
        let now = Moment::now();
        workers.iter().map(|seat| seat.report(now)).collect()
    }
}
