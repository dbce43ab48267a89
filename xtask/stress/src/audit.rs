//! Comparing the pool's figures, and what its hooks were told, with the ledger.

use pool_executors::prelude::*;
use pool_executors::{PoolState, RejectReason, Stats, Unrun};

use crate::ledger::{End, Event};
use crate::plan::Sizing;
use crate::world::World;

/// For a live pool with nothing running or due.
pub(crate) fn at_rest(world: &World, sizing: Sizing) {
    let stats = world.pool.stats();
    let waiting = world.ledger.records().into_iter().filter(|r| !r.is_gone());
    assert_eq!((stats.queued, stats.active), (waiting.count(), 0));
    let threads = sizing.threads;
    assert_eq!(
        (stats.core_size, stats.max_size),
        (threads.core, threads.max)
    );
    check_counts(world, &stats);
}

pub(crate) fn terminated(world: &World) -> Stats {
    let (seen, hooked) = (&world.ledger.seen, &world.ledger.hooked);
    let exited = seen.get(Event::ThreadStopped);
    assert_eq!(exited, seen.get(Event::ThreadStarted), "a worker lives on");

    world.enter("the final audit");
    world.one_shots.redeem_all(world);
    world.series.redeem_all(world);
    for record in world.ledger.records() {
        let facts = record.facts();
        assert_eq!((facts.drops, facts.live_values), (1, 0), "{record:?}");
    }

    let stats = world.pool.stats();
    assert_eq!(stats.state, PoolState::Terminated);
    assert_eq!((stats.queued, stats.active, stats.pool_size), (0, 0, 0));
    assert_eq!(stats.returned, seen.get(Event::Unrun(Unrun::Returned)));
    if !world.plan.meddling {
        assert!(stats.largest_pool_size <= world.plan.sizing.threads.max);
    }
    check_counts(world, &stats);
    if world.plan.hooks {
        assert_eq!(hooked.get(Event::Terminated), 1);
        assert_eq!(hooked.get(Event::Stuck), stats.stuck);
        for (first, second) in [
            (Event::ThreadStarted, Event::ThreadStopped),
            (Event::LuggageMade, Event::LuggageDropped),
        ] {
            assert_eq!(hooked.get(first), hooked.get(second), "{second:?}");
        }
    }
    stats
}

fn check_counts(world: &World, stats: &Stats) {
    let (seen, hooked) = (&world.ledger.seen, &world.ledger.hooked);
    let check_hooks = |event, count| {
        let agree = !world.plan.hooks || hooked.get(event) == count;
        assert!(
            agree,
            "hooks saw {} {event:?}, not {count}",
            hooked.get(event)
        );
    };

    let accepted = seen.get(Event::Accepted);
    let taken = accepted + seen.get(Event::Withdrawn);
    assert_eq!(stats.accepted(), taken, "tasks accounted for, and taken");
    check_hooks(Event::Accepted, taken);

    let records = world.ledger.records();
    let ended = |end| {
        let facts = records.iter().map(|record| record.facts());
        facts
            .filter(|f| f.end == Some(end) && !f.given_back)
            .count() as u64
    };
    assert_eq!(stats.completed, ended(End::Completed) + ended(End::Failed));
    assert_eq!(stats.failed, ended(End::Failed));
    assert_eq!(stats.panicked, ended(End::Panicked));
    let runs = seen.get(Event::RunBegan);
    assert_eq!(stats.completed + stats.panicked + stats.periodic_runs, runs);
    check_hooks(Event::RunBegan, runs);
    check_hooks(Event::RunEnded, runs);

    for (why, count) in [
        (Unrun::Cancelled, stats.cancelled),
        (Unrun::Discarded, stats.discarded),
        (Unrun::Expired, stats.expired),
        (Unrun::Persisted, stats.persisted),
        (Unrun::Returned, stats.returned),
    ] {
        // Not every task has a handle to say so.
        assert!(seen.get(Event::Unrun(why)) <= count, "too few {why:?}");
        check_hooks(Event::Unrun(why), count);
    }

    let refusals = [
        (RejectReason::Saturated, stats.refusals.saturated),
        (RejectReason::ShutDown, stats.refusals.shut_down),
        (RejectReason::NoThread, stats.refusals.no_thread),
        (RejectReason::CannotDelay, stats.refusals.cannot_delay),
        (RejectReason::WouldDeadlock, stats.refusals.would_deadlock),
        (RejectReason::Interrupted, stats.refusals.interrupted),
    ];
    for (reason, count) in refusals {
        assert_eq!(seen.get(Event::Refused(reason)), count, "{reason:?}");
        check_hooks(Event::Refused(reason), count);
    }
    assert_eq!(stats.rejected, refusals.iter().map(|r| r.1).sum::<u64>());
}
