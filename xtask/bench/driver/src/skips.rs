//! The combinations that make no sense, and why.

use pool_bench_workloads::{Ours, PolicyKind, PoolLoad, QueueKind, Workload};

use crate::row::Row;

/// Why `row` cannot be run at all with its settings.
pub(crate) fn setting(row: &Row) -> Option<&'static str> {
    if row.submitters > 1 && !(can_overload(row.workload) || row.workload == Workload::Journal) {
        return Some("this workload has one submitter");
    }
    if row.capacity.is_some() && !matches!(row.workload, Workload::Pool(_)) {
        return Some("this workload takes no --capacity");
    }
    None
}

/// Why this setup of our pool cannot run `row`, or would only repeat another.
pub(crate) fn combination(row: &Row, ours: &Ours) -> Option<&'static str> {
    use QueueKind::{Array, Delay, Priority, Synchronous};
    let queue = ours.queue;
    let bounded = row.capacity.is_some() || matches!(queue, Array | Synchronous);
    let unfit = match row.workload {
        Workload::Timers(_) if queue != Delay => Some("only the delay queue holds timers"),
        Workload::Pool(PoolLoad::Priority(_)) if queue != Priority => {
            Some("only the priority queue orders by priority")
        }
        Workload::Pool(PoolLoad::SpawnTree) | Workload::Nested if bounded => {
            Some("a full queue would refuse the tasks' own subtasks")
        }
        Workload::Pool(PoolLoad::Memory) if bounded => Some("the queue must hold a million tasks"),
        Workload::Decide | Workload::Journal if !row.queues.contains(&queue) => {
            Some("the queue plays no part in this workload")
        }
        _ => None,
    };
    let capacity = match (queue, row.capacity) {
        (_, None) | (Synchronous, Some(0)) => None,
        (Synchronous, Some(_)) => Some("a synchronous queue has no slots"),
        (_, Some(0)) => Some("only the synchronous queue has a capacity of 0"),
        (Delay, Some(_)) => Some("the delay queue has no bound"),
        _ => None,
    };
    let policy = match (&ours.policy, row.workload) {
        (PolicyKind::Wait, _) | (_, Workload::Decide) => None,
        (_, Workload::Pool(PoolLoad::Results(1))) => Some(NEVER_ASKED),
        (_, workload) if !can_overload(workload) => Some(NEVER_ASKED),
        _ if !bounded => Some("without --capacity the queue never fills, so no policy is asked"),
        _ => None,
    };
    unfit.or(capacity).or(policy)
}

const NEVER_ASKED: &str = "this workload does not overload the pool, so it compares no policies";

fn can_overload(workload: Workload) -> bool {
    use PoolLoad::{Flood, Priority, Results, Work};
    matches!(
        workload,
        Workload::Pool(Flood(_) | Priority(_) | Results(_) | Work(_))
    )
}
