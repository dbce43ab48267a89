//! Who runs beside our pool in each workload.

use pool_bench_workloads::{Jdk, Peer, PoolLoad, Reply, TimerLoad, Workload};

/// The Rust pools that can do `workload` with this bound on their queue.
pub(crate) fn peers(workload: Workload, capacity: Option<usize>) -> Vec<Peer> {
    match workload {
        Workload::Pool(PoolLoad::Priority(_)) if capacity.is_none() => vec![Peer::LockedHeap],
        Workload::Pool(PoolLoad::Priority(_)) | Workload::Decide | Workload::Journal => vec![],
        Workload::Pool(load) => general_peers(load, capacity),
        Workload::Timers(_) => timer_peers(false),
        Workload::Nested | Workload::Bulk(_) => vec![Peer::Rayon(Reply::Unused)],
        Workload::Await(_) => vec![Peer::Tokio],
    }
}

/// Rust pools that are shown for comparison, but do something else or are not set up as shipped.
pub(crate) fn references(workload: Workload) -> Vec<Peer> {
    match workload {
        Workload::Nested => vec![Peer::RayonJoin],
        Workload::Await(_) => vec![Peer::Rayon(Reply::Oneshot), Peer::Crossbeam(Reply::Oneshot)],
        Workload::Timers(TimerLoad::Lateness(_)) if cfg!(target_os = "linux") => timer_peers(true),
        _ => vec![],
    }
}

/// The JDK's pools that can do `workload` with this bound on their queue.
pub(crate) fn jdk(workload: Workload, capacity: Option<usize>) -> Vec<Jdk> {
    use PoolLoad::{ColdStart, Flood, Priority, Results, SpawnTree, Trickle, Work};
    match (workload, capacity) {
        (Workload::Pool(Priority(_)), None) => vec![Jdk::ThreadPoolExecutor],
        (Workload::Pool(Flood(_) | Results(_) | SpawnTree | Work(_) | ColdStart | Trickle), _) => {
            let unbounded = capacity.is_none().then_some(Jdk::ForkJoinPool);
            [Jdk::ThreadPoolExecutor]
                .into_iter()
                .chain(unbounded)
                .collect()
        }
        (Workload::Nested, _) => vec![Jdk::ForkJoinPool],
        (Workload::Timers(TimerLoad::Churn(_) | TimerLoad::Lateness(_)), _) => {
            vec![Jdk::ScheduledThreadPoolExecutor]
        }
        _ => vec![],
    }
}

fn general_peers(load: PoolLoad, capacity: Option<usize>) -> Vec<Peer> {
    let replies: &[Reply] = match load {
        PoolLoad::Results(_) | PoolLoad::SubmitAllocations => &[Reply::Oneshot, Reply::Channel],
        _ => &[Reply::Unused],
    };
    let each = |peer: fn(Reply) -> Peer| replies.iter().copied().map(peer);
    let mut peers: Vec<_> = each(Peer::Crossbeam).collect();
    // No other peer can bound its queue.
    if capacity.is_none() {
        peers.extend(each(Peer::Rayon).chain(each(Peer::Threadpool)));
        peers.extend([Peer::RustyPool, Peer::Futures, Peer::Tokio]);
    }
    peers
}

fn timer_peers(our_slack: bool) -> Vec<Peer> {
    vec![
        Peer::ScheduledThreadPool { our_slack },
        Peer::TokioTimers { our_slack },
    ]
}
