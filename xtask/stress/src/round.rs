//! One pool's life: bursts of work with a rest after each, and a last burst that races its end.

use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use pool_executors::prelude::*;
use pool_executors::{Stats, Task, ThreadPoolExecutor};

use crate::chance::{DISTANT, jitter, one_in, pick};
use crate::client::Client;
use crate::ledger::{Record, Traits};
use crate::panics::contained;
use crate::plan::Sizing;
use crate::policy::Policy;
use crate::polling::{block_on, poll_until};
use crate::probe::{MAX_DEPTH, Probe};
use crate::world::World;
use crate::{audit, ending};

/// Returns the pool's final figures, once they have been checked.
pub(crate) fn play(world: &Arc<World>, pool: ThreadPoolExecutor) -> Stats {
    // From here on timing decides how many numbers this thread draws, so the script has its own.
    let mut script = fastrand::Rng::with_seed(world.plan.script_seed);
    let mut sizing = world.plan.sizing;
    for _ in 0..script.u8(..3) {
        world.enter("a burst of work");
        thread::scope(|threads| {
            start_clients(world, threads, &mut script);
            fastrand::seed(script.u64(..));
            meddle(world, &pool, &mut sizing);
        });
        rest(world, sizing);
    }

    world.enter("a burst of work, and the shutdown");
    let owner = thread::scope(|threads| {
        let mut clients = start_clients(world, threads, &mut script);
        if script.bool() {
            clients.push(threads.spawn(|| contained(|| Client::new(world, 0).race_the_shutdown())));
        }
        let seed = script.u64(..);
        let ender = threads.spawn(move || {
            fastrand::seed(seed);
            meddle(world, &pool, &mut sizing);
            (0..pick([0, 4, 16, 64])).for_each(|_| jitter());
            contained(|| ending::end(world, pool))
        });
        for client in clients {
            client.join().expect("a real panic does not unwind");
        }
        if world.plan.waits_for_timers() {
            world.one_shots.cancel_if(Record::is_distant);
        }
        ender.join().expect("a real panic does not unwind")
    });

    world.enter("awaiting termination");
    match script.bool() {
        true => assert!(world.pool.await_termination(Duration::MAX)),
        false => block_on(world.pool.await_termination_async()),
    }
    drop(owner);
    audit::terminated(world)
}

fn start_clients<'scope>(
    world: &Arc<World>,
    threads: &'scope thread::Scope<'scope, '_>,
    script: &mut fastrand::Rng,
) -> Vec<thread::ScopedJoinHandle<'scope, ()>> {
    world.starts_fail.set(world.plan.failing_starts);
    let (clients, most_acts) = (script.u8(1..=3), 1 << script.u8(1..=6));
    let start = |_| {
        let (client, seed, acts) = (
            Client::new(world, 0),
            script.u64(..),
            script.u8(1..=most_acts),
        );
        threads.spawn(move || {
            fastrand::seed(seed);
            (0..acts).for_each(|_| contained(|| client.act_as_outsider()));
        })
    };
    (0..clients).map(start).collect()
}

/// What an operator does to a busy pool.
fn meddle(world: &Arc<World>, pool: &ThreadPoolExecutor, sizing: &mut Sizing) {
    let plan = &world.plan;
    for _ in 0..fastrand::u8(1..8) * u8::from(plan.meddling) {
        (0..pick([1, 8])).for_each(|_| jitter());
        match fastrand::u8(..8) {
            0 => drop(pool.prestart()),
            1 => drop(pool.dump()),
            2 | 3 => {
                pool.pause();
                let ticket = Client::new(world, 0).try_submit(Probe::run);
                (0..4).for_each(|_| jitter());
                assert_eq!(ticket.record.facts().runs, 0, "a paused pool ran a task");
                pool.resume();
                world.one_shots.put(ticket);
            }
            _ => {
                let capacity = pick([plan.capacity, plan.queue.random_capacity()]);
                let wanted = Sizing::random(capacity);
                let change = (pool.reconfigure())
                    .threads(wanted.threads)
                    .growth(wanted.growth)
                    .keep_alive(wanted.keep_alive)
                    .core_timeout(wanted.core_timeout)
                    .queue_capacity(capacity)
                    .queue_deadline(plan.queue_deadline.filter(|_| one_in(2)))
                    .run_limit(plan.run_limit.filter(|_| one_in(2)))
                    .policy(Policy::random().build(&Arc::downgrade(world)));
                // A sequential pool or an array refuses, and the audit sees that nothing changed.
                if change.apply().is_ok() {
                    *sizing = wanted;
                }
            }
        }
    }
}

fn rest(world: &Arc<World>, sizing: Sizing) {
    world.series.cancel_if(Record::is_endless);
    await_due_tasks(world, "waiting for due tasks, which may be stranded");
    audit::at_rest(world, sizing);

    if one_in(2) {
        world.enter("waiting for surplus workers to time out");
        let timer_watcher = usize::from(world.pool.stats().queued > 0);
        poll_until(|| world.pool.stats().pool_size <= sizing.resting_size().max(timer_watcher));
    }

    world.starts_fail.set(false);
    ping_pong(world);
    let parties = sizing.parallelism();
    rendezvous(world, &Arc::new(Barrier::new(parties)), parties, one_in(2));
    await_due_tasks(world, "waiting for tasks that each need a worker");
    audit::at_rest(world, sizing);
}

/// One task at a time, each racing a worker that is going to sleep or timing out. Nobody else is
/// there to make up for a lost wake-up, and there is always room.
fn ping_pong(world: &Arc<World>) {
    world.enter("one task at a time");
    let client = Client::new(world, MAX_DEPTH);
    for _ in 0..pick([0, 8, 64]) {
        let ticket = client.try_submit(|probe| probe.run_as(|| {}));
        assert!(!ticket.record.facts().refused, "a lone caller was refused");
        ticket.join(world);
        jitter();
    }
}

/// Watches only the ledger until every due task is gone: a call to the pool might wake a worker.
fn await_due_tasks(world: &World, stage: &'static str) {
    world.enter(stage);
    let settled = |record: &Arc<Record>| record.is_gone() || record.is_distant();
    poll_until(|| world.ledger.records().iter().all(settled));
    world.enter("await_idle");
    assert!(world.pool.await_idle(Duration::MAX));
}

/// Submits tasks that block until all of them run. In a `relay` each one submits the next.
fn rendezvous(world: &Arc<World>, barrier: &Arc<Barrier>, parties: usize, relay: bool) {
    let (here, passed_on) = match relay {
        true => (parties.min(1), parties.saturating_sub(1)),
        false => (parties, 0),
    };
    for _ in 0..here {
        // A destructor that submitted a task would compete for the room.
        let traits = Traits {
            depth: MAX_DEPTH,
            ..Traits::default()
        };
        let (probe, shared) = (Probe::new(world, traits), (world.clone(), barrier.clone()));
        let mut task = Task::new(move || {
            let value = probe.run_as(|| {
                rendezvous(&shared.0, &shared.1, passed_on, relay);
                shared.1.wait();
            });
            value.discard();
        });
        if world.plan.queue_deadline.is_some() {
            task = task.queue_deadline(DISTANT);
        }
        let answer = world.try_execute_task(task);
        answer.expect("a pool with a worker to spare takes a task");
        jitter();
    }
}
