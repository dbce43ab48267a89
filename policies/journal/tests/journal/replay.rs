//! Getting jobs out again.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, SystemTime};

use pool_api::{Executor, ExecutorService, Rejected, Task, interrupt};
use pool_policies::{Abort, Discard};
use pool_policy_journal::{Counts, Handlers, JobId, Journal, Replay};

use crate::support::*;

/// Hands each task to the test.
struct Manual(mpsc::Sender<Task>);

impl Executor for Manual {
    fn execute_task(&self, task: Task) -> Result<(), Rejected> {
        drop(self.0.send(task));
        Ok(())
    }
}

#[test]
fn jobs_run_oldest_first_as_the_pool_has_room_and_none_is_stored_twice() {
    let (_folder, journal) = journal();
    let (handlers, kind, ran) = numbers();
    save(&journal, &kind, 0..300);
    let pool = pool(1, 2, journal.policy());
    let _replay = journal.replay(handlers, pool.spawner()).unwrap();
    assert!(journal.await_empty(WATCHDOG).unwrap());
    assert_eq!(Vec::from_iter(ran.try_iter()), Vec::from_iter(0..300));
    let stats = pool.stats();
    assert_eq!((stats.persisted, stats.rejected), (0, 0));
    assert_eq!(journal.counts().unwrap(), Counts::default());
}

#[test]
fn a_discarding_pool_loses_no_replayed_job() {
    let (_folder, journal) = journal();
    let (handlers, kind, ran) = numbers();
    save(&journal, &kind, 0..50);
    let pool = pool(1, 1, Discard);
    let _replay = journal.replay(handlers, pool.spawner()).unwrap();
    assert!(journal.await_empty(WATCHDOG).unwrap());
    assert_eq!(Vec::from_iter(ran.try_iter()), Vec::from_iter(0..50));
}

#[test]
fn a_job_stored_later_wakes_the_replay() {
    let (_folder, journal) = journal();
    let (handlers, kind, ran) = numbers();
    let never_polling = quickly().poll_interval(Duration::MAX);
    let _replay = journal.replay_with(handlers, Inline, never_polling);
    for n in 0..20 {
        save(&journal, &kind, [n]);
        assert_eq!(ran.recv_timeout(WATCHDOG), Ok(n));
    }
}

#[test]
fn a_job_keeps_its_name_and_priority_and_stays_stored_until_it_succeeds() {
    let (_folder, journal) = journal();
    let (handlers, kind, ran) = numbers();
    let name = "résumé'); DROP TABLE jobs; --";
    let task = kind.task(&1).unwrap().named(name).priority(i32::MIN);
    journal.save([task]).unwrap();
    let (sender, offered) = mpsc::channel();
    let _replay = journal.replay_with(handlers, Manual(sender), quickly());

    // Dropping it unrun is no failure, however often.
    for _ in 0..8 {
        drop(offered.recv_timeout(WATCHDOG).unwrap());
    }
    let task = offered.recv_timeout(WATCHDOG).unwrap();
    let info = task.info();
    assert_eq!((info.name, info.priority), (Some(name), i32::MIN));
    assert_eq!(journal.counts().unwrap().claimed, 1);
    task.run();
    assert!(journal.await_empty(WATCHDOG).unwrap());
    assert_eq!(Vec::from_iter(ran.try_iter()), [1]);
}

#[test]
fn a_replay_holds_no_more_than_its_limit_and_another_takes_the_rest() {
    let (_folder, journal) = journal();
    let (handlers, kind, ran) = numbers();
    save(&journal, &kind, 0..10);
    let (sender, offered) = mpsc::channel();
    let options = quickly().max_in_flight(3);
    let first = journal.replay_with(handlers.clone(), Manual(sender), options);
    let held = [(); 3].map(|()| offered.recv_timeout(WATCHDOG).unwrap());
    // The claims last as long as the tasks do, not as long as the replay.
    first.unwrap().stop().unwrap();

    let other = Journal::open(journal.path()).unwrap();
    let _second = other.replay_with(handlers, Inline, quickly());
    let rest = [(); 7].map(|()| ran.recv_timeout(WATCHDOG).unwrap());
    assert_eq!(rest, [3, 4, 5, 6, 7, 8, 9]);
    assert_eq!(held.into_iter().flat_map(Task::run).count(), 3);
    assert!(journal.await_empty(WATCHDOG).unwrap());
    assert_eq!(Vec::from_iter(ran.try_iter()), [0, 1, 2]);
}

#[test]
fn replayed_jobs_among_the_leftovers_of_shutdown_now_are_not_stored_again() {
    let (_folder, journal) = journal();
    let (handlers, kind, ran) = numbers();
    save(&journal, &kind, 0..10);
    let pool = pool(1, 4, journal.policy());
    pool.pause();
    let replay = journal.replay(handlers.clone(), pool.spawner()).unwrap();
    eventually(|| pool.stats().queued == 4);

    assert!(journal.save(pool.shutdown_now()).unwrap().is_empty());
    eventually(|| !replay.is_running());
    replay.stop().unwrap();
    let counts = journal.counts().unwrap();
    assert_eq!((counts.waiting, counts.claimed), (10, 0));
    drain(&journal, handlers);
    assert_eq!(Vec::from_iter(ran.try_iter()), Vec::from_iter(0..10));
}

#[test]
fn stopping_ends_a_wait_for_room_and_frees_the_jobs_not_yet_accepted() {
    let (_folder, journal) = journal();
    let (handlers, kind, ran) = numbers();
    save(&journal, &kind, 0..10);
    let pool = pool(1, 2, Abort);
    pool.pause();
    let replay = journal.replay(handlers, pool.spawner()).unwrap();
    eventually(|| pool.stats().queued == 2);
    replay.stop().unwrap();
    pool.close();
    assert_eq!(Vec::from_iter(ran.try_iter()), [0, 1]);
    let counts = journal.counts().unwrap();
    assert_eq!((counts.waiting, counts.claimed), (8, 0));
}

#[test]
fn a_job_that_runs_on_the_replays_own_thread_can_stop_it() {
    let (_folder, journal) = journal();
    let slot = Arc::new(Mutex::new(None::<Replay>));
    let shared = Arc::clone(&slot);
    let mut handlers = Handlers::new();
    let stop = move |_: u32| shared.lock().unwrap().take().unwrap().stop();
    let kind = handlers.register("stop", stop).unwrap();
    *slot.lock().unwrap() = Some(journal.replay(handlers, Inline).unwrap());
    save(&journal, &kind, 0..3);
    eventually(|| {
        let counts = journal.counts().unwrap();
        (counts.waiting, counts.claimed) == (2, 0)
    });
}

#[test]
fn a_finished_job_is_deleted_while_the_replay_waits_for_room() {
    let (_folder, journal) = journal();
    let (mut handlers, kind, _ran) = numbers();
    let endless = handlers.register("endless", |_: u32| interrupt::sleep(WATCHDOG));
    save(&journal, &kind, [0]);
    save(&journal, &endless.unwrap(), 1..10);
    let pool = pool(1, 1, Abort);
    let never_polling = quickly().poll_interval(Duration::MAX);
    let _replay = journal.replay_with(handlers, pool.spawner(), never_polling);
    eventually(|| journal.counts().unwrap().claimed == 9);
    pool.shutdown_now();
}

#[test]
fn a_job_that_fails_at_first_is_retried() {
    let (_folder, journal) = journal();
    let runs = Arc::new(AtomicU32::new(0));
    let counted = Arc::clone(&runs);
    let mut handlers = Handlers::new();
    let flaky = move |_: u32| match counted.fetch_add(1, Ordering::Relaxed) {
        ..4 => Err("not yet"),
        _ => Ok(()),
    };
    save(&journal, &handlers.register("flaky", flaky).unwrap(), [0]);
    drain(&journal, handlers);
    assert_eq!(runs.load(Ordering::Relaxed), 5);
    assert_eq!(journal.counts().unwrap(), Counts::default());
}

#[test]
fn a_job_waiting_for_its_retry_blocks_no_other() {
    let (_folder, journal) = journal();
    let (mut handlers, kind, ran) = numbers();
    let failing = handlers.register("failing", |_: u32| Err("no")).unwrap();
    save(&journal, &failing, [0]);
    save(&journal, &kind, [1]);
    let options = quickly().retry_delay(Duration::MAX).max_in_flight(1);
    let replay = journal.replay_with(handlers, Inline, options).unwrap();
    assert_eq!(ran.recv_timeout(WATCHDOG), Ok(1));
    replay.stop().unwrap();
    let counts = journal.counts().unwrap();
    assert_eq!((counts.waiting, counts.set_aside), (1, 0));
}

#[test]
fn bad_jobs_are_set_aside_with_their_errors_and_block_no_other() {
    let (_folder, journal) = journal();
    let (mut handlers, kind, ran) = numbers();
    let failing = handlers.register("failing", |n: u32| Err(format!("no luck with {n}")));
    let panicking = handlers.register("panicking", |n: u32| -> Result<(), String> {
        std::panic::resume_unwind(Box::new(format!("boom {n}")))
    });
    let raw = |kind, bytes: &[u8]| Task::new(|| {}).payload(kind, bytes.into());
    let earlier = SystemTime::now() - Duration::from_secs(1);
    let jobs = [
        failing.unwrap().task(&1).unwrap(),
        panicking.unwrap().task(&2).unwrap(),
        raw("mystery", b"\xff\0"),
        raw("number", b"true"),
        kind.task(&5).unwrap(),
    ];
    journal.save(jobs).unwrap();
    let pool = pool(1, 4, Abort);
    let options = quickly().max_attempts(3);
    let _replay = journal.replay_with(handlers, pool.spawner(), options);
    assert!(journal.await_empty(WATCHDOG).unwrap() && pool.await_idle(WATCHDOG));

    assert_eq!(Vec::from_iter(ran.try_iter()), [5]);
    let aside = journal.set_aside(usize::MAX).unwrap();
    let found = Vec::from_iter(aside.iter().map(|job| (job.attempts, job.error.as_str())));
    let unreadable =
        "unreadable payload: invalid type: boolean `true`, expected u32 at line 1 column 4";
    let expected = [
        (3, "no luck with 1"),
        (3, "panicked: boom 2"),
        (1, "no handler is registered for kind \"mystery\""),
        (1, unreadable),
    ];
    assert_eq!(found, expected);
    assert_eq!(aside[2].payload, b"\xff\0");
    assert!((earlier..=SystemTime::now()).contains(&aside[0].stored_at));
    assert_eq!(journal.set_aside(2).unwrap(), aside[..2]);
    assert_eq!((pool.stats().panicked, pool.stats().failed), (3, 5));
}

#[test]
fn a_set_aside_job_can_be_retried_or_discarded() {
    let (_folder, journal) = journal();
    let state = Arc::new((AtomicBool::new(false), Mutex::new(BTreeSet::new())));
    let shared = Arc::clone(&state);
    let mut handlers = Handlers::new();
    let kind = handlers.register("mendable", move |n: u32| {
        let (mended, ran) = &*shared;
        let run = || ran.lock().unwrap().extend([n]);
        mended.load(Ordering::SeqCst).then(run).ok_or("broken")
    });
    save(&journal, &kind.unwrap(), 1..=4);
    assert!(!journal.discard(JobId(1)).unwrap(), "it is only waiting");
    let _replay = journal.replay_with(handlers, Inline, quickly());
    assert!(journal.await_empty(WATCHDOG).unwrap());
    let ids = Vec::from_iter(journal.set_aside(9).unwrap().iter().map(|job| job.id));

    let (mended, ran) = &*state;
    mended.store(true, Ordering::SeqCst);
    assert!(journal.retry(ids[1]).unwrap() && journal.await_empty(WATCHDOG).unwrap());
    assert_eq!(*ran.lock().unwrap(), [2].into());
    assert!(!journal.retry(ids[1]).unwrap());
    assert!(journal.discard(ids[0]).unwrap());
    assert_eq!(journal.retry_all().unwrap(), 2);
    assert!(journal.await_empty(WATCHDOG).unwrap());
    assert_eq!(*ran.lock().unwrap(), [2, 3, 4].into());
    assert_eq!(journal.counts().unwrap(), Counts::default());
}
