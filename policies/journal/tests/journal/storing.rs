//! Getting jobs into the journal.

use std::fs::File;
use std::io;
use std::thread;
use std::time::{Duration, Instant};

use pool_api::{Cadence, Executor, ExecutorExt, ExecutorService, JoinError, Repeat, Task};
use pool_policy_journal::{ErrorKind, Handlers, JobError, Journal};

use crate::support::*;

#[test]
fn a_job_the_pool_has_room_for_never_touches_the_journal() {
    let (_folder, journal) = journal();
    let (_, kind, ran) = numbers();
    let pool = pool(1, 1, journal.policy());
    pool.execute_task(kind.task(&7).unwrap()).unwrap();
    assert_eq!(ran.recv_timeout(WATCHDOG), Ok(7));
    assert_eq!(journal.counts().unwrap().waiting, 0);
}

#[test]
fn a_rejected_job_is_on_disk_when_its_handle_says_persisted() {
    let (_folder, journal) = journal();
    let pool = full_pool(&journal);
    let (task, handle) = Task::with_handle(|| unreachable!("the closure is dropped"));
    pool.execute_task(task.payload("number", b"7".into()))
        .unwrap();
    assert!(matches!(handle.join(), Err::<(), _>(JoinError::Persisted)));
    assert_eq!(pool.stats().persisted, 1);

    let (handlers, _, ran) = numbers();
    drain(&Journal::open(journal.path()).unwrap(), handlers);
    assert_eq!(Vec::from_iter(ran.try_iter()), [7]);
}

#[test]
fn a_pool_that_is_shut_down_still_persists() {
    let (_folder, journal) = journal();
    let pool = pool(1, 1, journal.policy());
    pool.shutdown();
    pool.execute_task(numbers().1.task(&1).unwrap()).unwrap();
    assert_eq!(journal.counts().unwrap().waiting, 1);
}

#[test]
fn a_task_with_no_payload_is_refused_and_told_why() {
    let (_folder, journal) = journal();
    let refusal = full_pool(&journal).execute(|| {}).unwrap_err();
    assert!(refusal.to_string().contains("no payload"), "{refusal}");
    assert_eq!(journal.counts().unwrap().waiting, 0);
}

#[test]
fn the_largest_payload_is_stored_and_one_byte_more_is_refused() {
    let (_folder, journal) = journal();
    let pool = full_pool(&journal);
    let sized = |size| Task::new(|| {}).payload("blob", vec![0; size]);
    pool.execute_task(sized(Journal::MAX_PAYLOAD)).unwrap();
    let refusal = pool.execute_task(sized(Journal::MAX_PAYLOAD + 1));
    let message = refusal.unwrap_err().to_string();
    assert!(message.contains("the limit is 8388608"), "{message}");
    assert_eq!(journal.counts().unwrap().waiting, 1);
}

#[test]
fn concurrent_rejections_are_each_stored_once_and_share_commits() {
    let (_folder, journal) = journal();
    let (handlers, kind, ran) = numbers();
    let pool = full_pool(&journal);
    // SQLite counts commits in bytes 24 to 27 of the file.
    let commits = || {
        let file = std::fs::read(journal.path()).unwrap();
        u32::from_be_bytes(file[24..28].try_into().unwrap())
    };
    let before = commits();
    thread::scope(|scope| {
        for submitter in 0..8 {
            let jobs = (submitter * 50..).take(50).map(|n| kind.task(&n).unwrap());
            scope.spawn(|| jobs.for_each(|job| pool.execute_task(job).unwrap()));
        }
    });
    assert!(commits() - before < 400, "every job had its own commit");
    drain(&journal, handlers);
    let mut ran = Vec::from_iter(ran.try_iter());
    ran.sort_unstable();
    assert_eq!(ran, Vec::from_iter(0..400));
}

#[test]
fn what_shutdown_now_returns_can_be_saved() {
    let (_folder, journal) = journal();
    let (handlers, kind, ran) = numbers();
    let pool = pool(1, 8, journal.policy());
    pool.pause();
    let (tracked, handle) = Task::with_handle(|| {});
    let tasks = [
        kind.task(&1).unwrap(),
        Task::new(|| {}).named("closure"),
        tracked.payload("number", b"2".into()),
    ];
    for task in tasks {
        pool.execute_task(task).unwrap();
    }
    let others = journal.save(pool.shutdown_now()).unwrap();
    let names = Vec::from_iter(others.iter().map(|task| task.info().name));
    assert_eq!(names, [Some("closure")]);
    assert!(matches!(handle.join(), Err(JoinError::Persisted)));
    drain(&journal, handlers);
    assert_eq!(Vec::from_iter(ran.try_iter()), [1, 2]);
}

#[test]
fn save_skips_a_cancelled_job_and_returns_a_periodic_one() {
    let (_folder, journal) = journal();
    let (cancelled, handle) = Task::with_handle(|| {});
    let cancelled = cancelled.payload("number", b"1".into());
    handle.cancel();
    let cadence = Cadence::fixed_delay(Duration::from_secs(1));
    let (periodic, _handle) = Task::periodic(cadence, || Repeat::Stop).unwrap();
    let periodic = periodic.payload("number", b"2".into());
    let others = journal.save([cancelled, periodic]).unwrap();
    assert!(matches!(&others[..], [task] if task.is_periodic()));
    assert_eq!(journal.counts().unwrap().waiting, 0);
}

#[test]
fn a_job_cancelled_during_its_save_is_cancelled_only_if_it_is_not_stored() {
    for (size_limit, stored) in [(Journal::DEFAULT_SIZE_LIMIT, 1), (0, 0)] {
        let (folder, journal) = journal();
        journal.set_size_limit(size_limit);
        let lock = |name| File::open(folder.path().join("jobs.db-locks").join(name)).unwrap();
        let (turnstile, gate) = (lock("turnstile"), lock("gate"));
        let (task, handle) = Task::with_handle(|| {});
        gate.lock().unwrap();
        thread::scope(|scope| {
            scope.spawn(|| journal.save([task.payload("number", b"1".into())]));
            eventually(|| turnstile.try_lock().map(|()| turnstile.unlock()).is_err());
            handle.cancel();
            gate.unlock().unwrap();
        });
        match (handle.join(), stored) {
            (Err(JoinError::Persisted), 1) | (Err(JoinError::Cancelled), 0) => {}
            other => panic!("{other:?}"),
        }
        assert_eq!(journal.counts().unwrap().waiting, stored);
    }
}

#[test]
fn a_saved_timer_does_not_run_early() {
    let (_folder, journal) = journal();
    let (handlers, kind, ran) = numbers();
    let (started, delay) = (Instant::now(), Duration::from_millis(200));
    let timers = [(1, Duration::MAX), (2, delay)];
    let timers = timers.map(|(n, delay)| kind.task(&n).unwrap().delay(delay));
    journal.save(timers).unwrap();
    let _replay = journal.replay(handlers, Inline).unwrap();
    assert_eq!(ran.recv_timeout(WATCHDOG), Ok(2));
    assert!(started.elapsed() >= delay);
    assert!(!journal.await_empty(Duration::ZERO).unwrap());
}

#[test]
fn a_save_that_fails_stores_nothing_and_hands_every_task_back() {
    let (_folder, journal) = journal();
    let (_, kind, ran) = numbers();
    let huge = Task::new(|| {}).payload("blob", vec![0; Journal::MAX_PAYLOAD + 1]);
    let failure = journal.save([kind.task(&1).unwrap(), huge]).unwrap_err();
    assert_eq!(failure.error().kind(), ErrorKind::TooLarge);
    assert_eq!(
        failure.into_tasks().into_iter().flat_map(Task::run).count(),
        2
    );
    assert_eq!(Vec::from_iter(ran.try_iter()), [1]);
    assert_eq!(journal.counts().unwrap().waiting, 0);
}

#[test]
fn a_value_that_could_not_be_replayed_makes_no_task() {
    let kind = Handlers::new().register("float", |_: f64| io::Result::Ok(()));
    let error = kind.unwrap().task(&f64::NAN).unwrap_err();
    assert!(matches!(error, JobError::Encoding { .. }), "{error}");
}

#[test]
fn a_kind_has_one_handler() {
    let (mut handlers, ..) = numbers();
    let again = handlers.register("number", |_: String| io::Result::Ok(()));
    assert!(matches!(again, Err(JobError::KindTaken(kind)) if kind == "number"));
}
