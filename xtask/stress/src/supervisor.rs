//! Runs rounds on another thread, and reports the first that panics or hangs.

use std::backtrace::Backtrace;
use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use std::{panic, thread};

use pool_executors::Stats;
use pool_executors::prelude::*;

use crate::leaks::Baseline;
use crate::panics::contained;
use crate::plan::Plan;
use crate::round;
use crate::world::World;

/// A crash leaves no report, but these lines narrow down its seed.
const PROGRESS_EVERY: u64 = 1_000;

enum Event {
    Began(u64, Weak<World>),
    Passed(Box<Stats>),
    Panicked(String),
    Finished,
}

pub(crate) fn supervise(
    seeds: impl Iterator<Item = u64> + Send + 'static,
    length: Duration,
    patience: Duration,
) -> ExitCode {
    // Unbuffered, so that no event holds memory when a round looks for leaks.
    let (events, inbox) = mpsc::sync_channel(0);
    report_panics_to(events.clone());
    thread::spawn(move || play(seeds, length, &events));

    let (mut seed, mut world) = (0, Weak::new());
    let (mut passed, mut totals) = (0, BTreeMap::new());
    let failure = loop {
        match inbox.recv_timeout(patience) {
            Ok(Event::Began(next_seed, next_world)) => (seed, world) = (next_seed, next_world),
            Ok(Event::Passed(stats)) => {
                passed += 1;
                add_up(&mut totals, &stats);
                if passed % PROGRESS_EVERY == 0 {
                    println!("{passed} rounds, up to seed {seed}");
                }
            }
            Ok(Event::Finished) => break None,
            Ok(Event::Panicked(message)) => break Some(message),
            Err(_) => break Some(format!("hung for {patience:?}")),
        }
    };
    if let Some(failure) = &failure {
        println!("FAILED with seed {seed}: {failure}\n{:?}", Plan::new(seed));
        dump(&world, patience);
        println!("to try it again: cargo xtask stress --seed {seed} --repeat");
    }
    let totals: Vec<_> = totals.iter().map(|(k, n)| format!("{n} {k}")).collect();
    println!("tasks: {}", totals.join(", "));
    let failed = u8::from(failure.is_some());
    println!("{passed} passed, {failed} failed");
    failed.into()
}

fn play(seeds: impl Iterator<Item = u64>, length: Duration, events: &SyncSender<Event>) {
    // Nobody listens once a failure has been reported.
    let tell = |event| drop(events.send(event));
    let began = Instant::now();
    let baseline = Baseline::take();
    for seed in seeds {
        // Building the pool can fail too.
        tell(Event::Began(seed, Weak::new()));
        let (world, pool) = World::new(Plan::new(seed));
        tell(Event::Began(seed, Arc::downgrade(&world)));
        let stats = contained(|| round::play(&world, pool));
        drop(world);
        baseline.check();
        tell(Event::Passed(stats.into()));
        if began.elapsed() >= length {
            break;
        }
    }
    tell(Event::Finished);
}

/// Planned panics skip the hook, so it sees only real ones, even those that the pool would contain.
/// The thread then stays where it is, and the dump shows things as they were.
fn report_panics_to(events: SyncSender<Event>) {
    panic::set_hook(Box::new(move |panic| {
        let (thread, backtrace) = (thread::current(), Backtrace::capture());
        let name = thread.name().unwrap_or("a client");
        let _ = events.send(Event::Panicked(format!("{name} {panic}\n{backtrace}")));
        loop {
            thread::park();
        }
    }));
}

/// Prints from a thread of its own, because the failure may have left a lock held.
fn dump(world: &Weak<World>, patience: Duration) {
    let Some(world) = world.upgrade() else {
        return println!("the round was over, and its threads were to exit");
    };
    let (printing, printed) = mpsc::channel::<()>();
    thread::spawn(move || {
        let _printing = printing;
        println!("stage: {}", world.stage.lock().unwrap());
        println!("{:?}", world.pool.stats());
        let records = world.ledger.records();
        for record in records.iter().filter(|r| !r.is_gone()).take(20) {
            println!("outstanding: {record:?}");
        }
    });
    let _ = printed.recv_timeout(patience);
}

fn add_up(totals: &mut BTreeMap<&str, u64>, stats: &Stats) {
    for (name, count) in [
        ("cancelled", stats.cancelled),
        ("completed", stats.completed),
        ("discarded", stats.discarded),
        ("expired", stats.expired),
        ("overran", stats.overran),
        ("panicked", stats.panicked),
        ("periodic runs", stats.periodic_runs),
        ("persisted", stats.persisted),
        ("ran on the caller", stats.ran_on_caller),
        ("refused", stats.rejected),
        ("refused for want of a thread", stats.refusals.no_thread),
        ("returned", stats.returned),
    ] {
        *totals.entry(name).or_default() += count;
    }
}
