//! The benchmark: `cargo xtask bench --help`.
//!
//! This crate enters our own pool, and is the only one that a change to the pool rebuilds. Beside
//! it, `workloads` says what is measured, `peers` enters the other pools, and `driver` is the
//! command line.

mod adapters;
mod policies;
mod setup;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail};
use pool_bench_driver::Program;
use pool_bench_workloads::{
    Allocator, Contestant, Ours, PolicyKind, PoolLoad, Sample, Trial, Variant, Workload, leak,
    run_awaiting, run_bulk, run_ideal, run_nested, run_pool, run_timers,
};
use pool_executors::{ExecutorService, sizing};

use crate::adapters::{General, Scheduler};

/// Runs the command line, in a program whose global allocator is `allocator`.
pub fn main(allocator: Allocator) -> ExitCode {
    let formula = |wait, cpu| sizing::for_mix(wait, cpu).expect("the options demand some CPU time");
    let check_plugin = |path: &Path| setup::policy(&PolicyKind::Plugin(path.to_owned())).map(drop);
    Program {
        allocator,
        measure,
        check_plugin,
        formula,
    }
    .run()
}

fn measure(trial: &Trial) -> Result<Sample> {
    match (&trial.contestant, trial.workload) {
        (Contestant::Ours(ours), _) => measure_ours(ours, trial),
        (Contestant::Peer(peer), _) => pool_bench_peers::run(*peer, trial),
        (Contestant::Ideal, Workload::Pool(PoolLoad::Work(work))) => run_ideal(work, trial),
        (contestant, workload) => bail!("this program cannot run {workload:?} on {contestant}"),
    }
}

fn measure_ours(ours: &Ours, trial: &Trial) -> Result<Sample> {
    let sheds = ours.policy != PolicyKind::Wait;
    let general = || setup::pool(ours, trial).map(|pool| leak(General { pool, sheds }));
    match trial.workload {
        Workload::Pool(load) if ours.variant == Variant::Dyn => {
            let pool: Arc<dyn ExecutorService> = Arc::new(setup::pool(ours, trial)?);
            run_pool(leak(General { pool, sheds }), load, trial)
        }
        Workload::Pool(load) => run_pool(general()?, load, trial),
        Workload::Bulk(load) => run_bulk(general()?, load, trial),
        Workload::Nested => run_nested(general()?, trial),
        Workload::Await(callers) => run_awaiting(general()?, callers, trial),
        Workload::Timers(load) => run_timers(
            leak(Scheduler(pool_executors::scheduled(trial.threads)?)),
            load,
        ),
        Workload::Decide => policies::decide(&ours.policy, trial),
        Workload::Journal => policies::journal(trial),
    }
}
