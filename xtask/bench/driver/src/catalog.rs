//! Every row of the benchmark, with its targets.

use std::time::Duration;

use pool_bench_workloads::QueueKind::{Array, Delay, Linked, Priority, Synchronous, WorkStealing};
use pool_bench_workloads::{
    Allocator, BulkLoad, PoolLoad, QueueKind, TimerLoad, Variant, Work, Workload,
};

use crate::judge::Target::{AtMost, AtMostTimes, Faster, OfIdeal, OverLinked};
use crate::results::Unit;
use crate::row::Row;

pub(crate) const EVERY_QUEUE: &[QueueKind] =
    &[Linked, Array, Synchronous, Priority, Delay, WorkStealing];

const MICRO: Duration = Duration::from_micros(1);
const FLOOD: PoolLoad = PoolLoad::Flood(8);
const RESULTS: PoolLoad = PoolLoad::Results(1_000);
const ROUND_TRIP: PoolLoad = PoolLoad::Results(1);

fn pool(name: &'static str, about: &str, load: PoolLoad) -> Row {
    Row::new(name, about, Workload::Pool(load))
}

fn timers(name: &'static str, about: &str, load: TimerLoad) -> Row {
    Row::new(name, about, Workload::Timers(load))
}

fn bulk(name: &'static str, about: &str, load: BulkLoad) -> Row {
    Row::new(name, about, Workload::Bulk(load))
}

fn work(cpu: Duration, wait: Duration, uneven: bool) -> PoolLoad {
    PoolLoad::Work(Work { cpu, wait, uneven })
}

pub(crate) fn rows() -> Vec<Row> {
    [
        overhead(),
        scheduling(),
        real_work(),
        idle_and_busy(),
        footprint(),
        shapes(),
        extensions(),
    ]
    .concat()
}

fn overhead() -> Vec<Row> {
    let closure = |name, bytes| {
        pool(
            name,
            &format!("flood, capturing {bytes} bytes"),
            PoolLoad::Flood(bytes),
        )
        .faster(1.0, 2.0)
    };
    vec![
        pool(
            "flood",
            "a million near-empty tasks that capture 8 bytes",
            FLOOD,
        )
        .faster(2.5, 3.0)
        .standard(),
        pool("fan-in", "flood, from 4 submitters", FLOOD)
            .with(|row| row.submitters = 4)
            .on(&[Linked, WorkStealing])
            .faster(1.5, 2.0)
            .standard(),
        pool("wide", "flood, on 64 workers", FLOOD)
            .with(|row| row.threads = 64)
            .faster(2.0, 2.0)
            .standard(),
        pool("back-pressure", "flood, through 1,024 slots", FLOOD)
            .with(|row| row.capacity = Some(1_024))
            .on(&[Array, Linked])
            .faster(2.0, 2.0)
            .standard(),
        pool("hand-off", "flood, with no buffer", FLOOD)
            .with(|row| row.capacity = Some(0))
            .on(&[Synchronous])
            .faster(1.5, 2.0),
        pool(
            "results",
            "submit 1,000 tasks, join them all, repeat",
            RESULTS,
        )
        .faster(2.0, 2.0)
        .standard(),
        pool("round-trip", "submit one task, join it, repeat", ROUND_TRIP)
            .faster(1.5, 3.0)
            .standard(),
        pool(
            "spawn-tree",
            "each task executes two more, to depth 19",
            PoolLoad::SpawnTree,
        )
        .on(&[WorkStealing])
        .faster(3.0, 2.0)
        .standard(),
        Row::new(
            "nested",
            "each task submits one half, computes the other and joins",
            Workload::Nested,
        )
        .on(&[WorkStealing])
        .faster(1.0, 2.0),
        pool(
            "priority-levels",
            "flood, at 8 priorities",
            PoolLoad::Priority(8),
        )
        .on(&[Priority])
        .faster(1.5, 2.0),
        pool(
            "priority-random",
            "flood, at random priorities",
            PoolLoad::Priority(1 << 31),
        )
        .on(&[Priority])
        .faster(1.5, 2.0),
        closure("closure-0", 0),
        closure("closure-40", 40),
        closure("closure-200", 200),
    ]
}

fn scheduling() -> Vec<Row> {
    vec![
        timers(
            "timer-churn",
            "schedule 500,000 timers, then cancel them all",
            TimerLoad::Churn(500_000),
        )
        .faster(1.0, 2.0),
        timers(
            "timer-residue",
            "bytes still allocated for each timer after timer-churn",
            TimerLoad::Residue(500_000),
        )
        .counted(Unit::Bytes),
        timers(
            "timer-lateness",
            "how late 500 timers start",
            TimerLoad::Lateness(500),
        )
        .unit(Unit::Latency)
        .faster(2.0, 4.0),
        timers(
            "timer-memory",
            "resident bytes for each of a million pending timers",
            TimerLoad::Memory(1_000_000),
        )
        .unit(Unit::Bytes)
        .must(AtMost(160.0)),
        timers(
            "timer-scale",
            "timer-churn with a million timers, beside a tenth as many",
            TimerLoad::Churn(1_000_000),
        )
        .with(|row| row.reference = Some(Workload::Timers(TimerLoad::Churn(100_000))))
        .with(|row| row.peers = false)
        .must(AtMostTimes(2.0)),
    ]
}

fn real_work() -> Vec<Row> {
    let row = |name, about, cpu, wait| {
        pool(name, about, work(cpu, wait, false))
            .on(EVERY_QUEUE)
            .must(Faster(0.97))
            .goal(OfIdeal(0.95))
    };
    vec![
        row(
            "work-1us",
            "tasks that compute for 1 µs",
            MICRO,
            Duration::ZERO,
        ),
        row(
            "work-50us",
            "tasks that compute for 50 µs",
            50 * MICRO,
            Duration::ZERO,
        )
        .standard(),
        row(
            "sleep-1ms",
            "tasks that sleep for 1 ms",
            Duration::ZERO,
            1_000 * MICRO,
        ),
    ]
}

fn idle_and_busy() -> Vec<Row> {
    vec![
        pool(
            "cold-start",
            "the time until a task starts, after 1 ms idle",
            PoolLoad::ColdStart,
        )
        .unit(Unit::Latency)
        .faster(0.9, 1.0)
        .standard(),
        pool(
            "trickle-cpu",
            "the process's CPU time for each task, at 1,000 a second",
            PoolLoad::Trickle,
        )
        .unit(Unit::CpuPerTask)
        .faster(0.9, 1.0),
        pool(
            "busy-results",
            "results, beside one CPU hog for each core",
            RESULTS,
        )
        .with(|row| row.busy = true)
        .faster(0.9, 1.0),
        pool(
            "busy-round-trip",
            "round-trip, beside one CPU hog for each core",
            ROUND_TRIP,
        )
        .with(|row| row.busy = true)
        .faster(0.9, 1.0),
    ]
}

fn footprint() -> Vec<Row> {
    vec![
        pool(
            "memory",
            "resident bytes for each waiting task that captures 16",
            PoolLoad::Memory,
        )
        .unit(Unit::Bytes)
        .must(AtMost(68.0))
        .goal(AtMost(56.0)),
        // A queue may still grow when a backlog sets a new record, hence one in a thousand.
        pool(
            "execute-allocations",
            "allocations for each execute, in steady state",
            PoolLoad::ExecuteAllocations,
        )
        .counted(Unit::Count)
        .must(AtMost(0.001)),
        pool(
            "submit-allocations",
            "allocations for each submit, in steady state",
            PoolLoad::SubmitAllocations,
        )
        .counted(Unit::Count)
        .must(AtMost(0.001)),
    ]
}

fn shapes() -> Vec<Row> {
    vec![
        pool("flood-mimalloc", "flood, under mimalloc", FLOOD)
            .with(|row| row.allocator = Allocator::Mimalloc),
        pool("results-mimalloc", "results, under mimalloc", RESULTS)
            .with(|row| row.allocator = Allocator::Mimalloc),
        pool("three-workers", "flood, on 3 workers", FLOOD)
            .with(|row| row.threads = 3)
            .standard(),
        pool(
            "bursts",
            "submit 16 tasks, join them all, repeat",
            PoolLoad::Results(16),
        ),
        pool(
            "uneven",
            "tasks of 1 µs, and one in a hundred of 100 µs",
            work(MICRO, Duration::ZERO, true),
        )
        .on(&[Linked, WorkStealing]),
        pool(
            "flood-dyn",
            "flood, through Arc<dyn ExecutorService>",
            FLOOD,
        )
        .with(|row| row.variant = Variant::Dyn),
    ]
}

fn extensions() -> Vec<Row> {
    let level = |name, about, load| {
        bulk(name, about, load)
            .on(&[WorkStealing, Linked])
            .must(Faster(1.0))
    };
    let awaiting =
        |name, about, callers| Row::new(name, about, Workload::Await(callers)).must(Faster(1.5));
    let journal = |name, about, submitters| {
        Row::new(name, about, Workload::Journal)
            .with(|row| (row.submitters, row.peers, row.unit) = (submitters, false, Unit::Rate))
    };
    vec![
        level(
            "map-1us",
            "map, beside par_bridge, over items of 1 µs",
            BulkLoad::Map(MICRO),
        ),
        level(
            "map-100us",
            "map, beside par_bridge, over items of 100 µs",
            BulkLoad::Map(100 * MICRO),
        ),
        level(
            "scope-1us",
            "a scope of tasks of 1 µs",
            BulkLoad::Scope(MICRO),
        ),
        level(
            "scope-100us",
            "a scope of tasks of 100 µs",
            BulkLoad::Scope(100 * MICRO),
        ),
        bulk(
            "map-memory",
            "resident bytes gained between item 1 million and 100 million of a map",
            BulkLoad::LongMap(100_000_000),
        )
        .with(|row| row.peers = false)
        .unit(Unit::Bytes)
        .must(AtMost(1_048_576.0)),
        awaiting("await", "a tokio task awaits one task after another", 1),
        awaiting(
            "await-many",
            "64 tokio tasks each await one task after another",
            64,
        ),
        pool(
            "flood-observed",
            "flood, with metrics, a stuck threshold and a run limit",
            FLOOD,
        )
        .with(|row| row.variant = Variant::Observed)
        .must(Faster(1.0)),
        pool(
            "unobserved-threads",
            "threads besides the workers while those features are off",
            PoolLoad::ExtraThreads,
        )
        .with(|row| row.peers = false)
        .unit(Unit::Count)
        .must(AtMost(0.0)),
        Row::new(
            "plugin-decision",
            "the sample policy loaded as a plugin, beside the same linked",
            Workload::Decide,
        )
        .with(|row| row.peers = false)
        .must(OverLinked(50.0)),
        journal(
            "journal-1",
            "refused jobs stored durably, from 1 submitter",
            1,
        ),
        journal(
            "journal-8",
            "refused jobs stored durably, from 8 submitters",
            8,
        ),
    ]
}
