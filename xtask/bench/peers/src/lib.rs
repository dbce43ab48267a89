//! The other Rust pools in the benchmark, each used as its own documentation recommends.
//!
//! Nothing here depends on this workspace's pool, so a change to it does not rebuild them.

#![forbid(unsafe_code)]

mod locked_heap;
mod pools;
mod reply;
mod structured;
mod timers;

use anyhow::{Result, bail};
use pool_bench_workloads::{
    Peer, PoolLoad, Reply, Sample, Trial, Workload, leak, run_awaiting, run_bulk, run_nested,
    run_pool, run_timers,
};

use crate::reply::{Execute, WithChannel, WithOneshot};

/// Measures `peer`.
pub fn run(peer: Peer, trial: &Trial) -> Result<Sample> {
    let threads = trial.threads;
    let rayon = || rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    match (peer, trial.workload) {
        (Peer::Crossbeam(reply), Workload::Pool(load)) => {
            let pool = pools::Crossbeam::new(threads, trial.capacity);
            with_reply(pool, reply, load, trial)
        }
        (Peer::Rayon(reply), Workload::Pool(load)) => with_reply(rayon()?, reply, load, trial),
        (Peer::Threadpool(reply), Workload::Pool(load)) => {
            with_reply(threadpool::ThreadPool::new(threads), reply, load, trial)
        }
        (Peer::LockedHeap, Workload::Pool(load)) => {
            let pool = WithOneshot(locked_heap::LockedHeap::new(threads));
            run_pool(leak(pool), load, trial)
        }
        (Peer::RustyPool, Workload::Pool(load)) => {
            run_pool(leak(pools::Rusty::new(threads)), load, trial)
        }
        (Peer::Futures, Workload::Pool(load)) => {
            run_pool(leak(pools::Futures::new(threads)?), load, trial)
        }
        (Peer::Tokio, Workload::Pool(load)) => {
            run_pool(leak(pools::Tokio::new(threads)?), load, trial)
        }
        (Peer::Tokio, Workload::Await(callers)) => {
            run_awaiting(&structured::SpawnBlocking, callers, trial)
        }
        (Peer::Rayon(_), Workload::Await(callers)) => {
            run_awaiting(leak(WithOneshot(rayon()?)), callers, trial)
        }
        (Peer::Crossbeam(_), Workload::Await(callers)) => {
            let pool = WithOneshot(pools::Crossbeam::new(threads, None));
            run_awaiting(leak(pool), callers, trial)
        }
        (Peer::Rayon(_), Workload::Nested) => run_nested(&structured::Rayon(rayon()?), trial),
        (Peer::RayonJoin, Workload::Nested) => run_nested(&structured::RayonJoin(rayon()?), trial),
        (Peer::Rayon(_), Workload::Bulk(load)) => {
            run_bulk(&structured::Rayon(rayon()?), load, trial)
        }
        (Peer::ScheduledThreadPool { our_slack }, Workload::Timers(load)) => {
            run_timers(leak(timers::Scheduled::new(threads, our_slack)?), load)
        }
        (Peer::TokioTimers { our_slack }, Workload::Timers(load)) => {
            run_timers(leak(timers::Tokio::new(threads, our_slack)?), load)
        }
        (_, workload) => bail!("{peer} cannot run {workload:?}"),
    }
}

fn with_reply(pool: impl Execute, reply: Reply, load: PoolLoad, trial: &Trial) -> Result<Sample> {
    match reply {
        Reply::Unused | Reply::Oneshot => run_pool(leak(WithOneshot(pool)), load, trial),
        Reply::Channel => run_pool(leak(WithChannel(pool)), load, trial),
    }
}
