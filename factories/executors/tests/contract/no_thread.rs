//! A pool that is denied threads.

use std::io;

use pool_executors::ThreadSpec;

use crate::support::*;

#[derive(Clone, Copy)]
enum Failure {
    Error,
    Panic,
    DropsTheBody,
    /// It reports an error, and the thread starts all the same.
    Lies,
}

/// Runs `test` for each way a factory can fail. The factory fails while the flag is set.
fn for_each_failure(builder: impl Fn() -> Builder, test: impl Fn(ThreadPoolExecutor, &AtomicBool)) {
    use Failure::*;
    for failure in [Error, Panic, DropsTheBody, Lies] {
        let (failing, late) = (Arc::new(AtomicBool::new(false)), Gate::default());
        let (flag, hold) = (failing.clone(), late.task());
        let factory = move |spec: ThreadSpec, body: Box<dyn FnOnce() + Send>| {
            if !flag.load(SeqCst) {
                return spec.builder().spawn(body);
            }
            match failure {
                Error => {}
                Panic => boom(),
                DropsTheBody => return spec.builder().spawn(owning(body)),
                Lies => {
                    let hold = hold.clone();
                    thread::spawn(move || (hold(), body()));
                }
            }
            Err(io::Error::other("no more threads"))
        };
        test(builder().thread_factory(factory).build().unwrap(), &failing);
    }
}

#[test]
fn with_no_worker_the_task_is_refused_and_never_also_run() {
    over(ALL, |queue| {
        for_each_failure(
            || queue.roomy(),
            |pool, failing| {
                failing.store(true, SeqCst);
                let probe = Probe::default();
                assert_eq!(refusal(pool.execute(probe.task())), RejectReason::NoThread);
                assert!(pool.prestart().is_err());
                assert_eq!((pool.stats().pool_size, pool.stats().queued), (0, 0));
                failing.store(false, SeqCst);
                assert_eq!(on(&pool, || 7), 7);
                pool.close();
                assert_eq!(probe.runs_and_drops(), (0, 1));
            },
        );
    });
}

#[test]
fn with_a_live_worker_the_task_is_queued_and_the_pool_grows_again_later() {
    over(BUFFERED, |queue| {
        for_each_failure(
            || queue.roomy().threads(2),
            |pool, failing| {
                let _gate = occupy(&pool, 1);
                failing.store(true, SeqCst);
                let queued = pool.submit(|| 7).unwrap();
                assert_eq!((pool.stats().pool_size, pool.stats().queued), (1, 1));
                failing.store(false, SeqCst);
                on(&pool, || {});
                assert_eq!((queued.join().unwrap(), pool.stats().pool_size), (7, 2));
            },
        );
    });
}

#[test]
fn with_a_full_queue_the_reason_is_the_missing_thread() {
    over(BOUNDED, |queue| {
        for_each_failure(
            || queue.bounded(1).threads(1..=2),
            |pool, failing| {
                let _gate = occupy(&pool, 1);
                failing.store(true, SeqCst);
                for _ in 0..queue.holds(1) {
                    pool.execute(|| {}).unwrap();
                }
                assert_eq!(refusal(pool.execute(|| {})), RejectReason::NoThread);
            },
        );
    });
}

#[test]
fn the_policy_is_told_and_the_error_gives_the_cause() {
    over(ALL, |queue| {
        let told = Trace::default();
        let trace = told.clone();
        let pool = (queue.bounded(1))
            .thread_factory(factory(|_| Err(io::Error::other("quota spent"))))
            .policy(move |rejection: &Rejection<'_>| {
                trace.push(rejection.reason);
                Verdict::Defer
            })
            .build()
            .unwrap();
        let message = pool.execute(|| {}).unwrap_err().to_string();
        assert!(message.contains("quota spent"), "{message}");
        assert_eq!(told.get(), [RejectReason::NoThread]);
    });
}

#[test]
fn a_stack_too_large_to_map_is_a_refusal() {
    watched(|| {
        let pool = Linked.roomy().stack_size(usize::MAX / 2).build().unwrap();
        assert_eq!(refusal(pool.execute(|| {})), RejectReason::NoThread);
    });
}

#[test]
fn concurrent_submitters_are_each_run_or_refused_when_starts_fail_and_workers_time_out() {
    over(ALL, |queue| {
        let flaky = factory(|spec| match spec.number % 3 {
            0 => Ok(()),
            _ => Err(io::Error::other("not this time")),
        });
        let builder = queue.bounded(2).threads(2).thread_factory(flaky);
        let builder = builder.core_timeout(true).keep_alive(MILLI / 20);
        let pool = builder.policy(Wait::forever()).build().unwrap();
        let (probe, accepted) = (Probe::default(), AtomicUsize::new(0));
        let submitter = || {
            for round in 0..50 {
                match pool.submit(probe.task()) {
                    Ok(handle) => {
                        handle.join().unwrap();
                        accepted.fetch_add(1, SeqCst);
                    }
                    Err(error) => assert_eq!(error.reason(), RejectReason::NoThread),
                }
                thread::sleep(Duration::from_micros(round * 4));
            }
        };
        thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(submitter)));
        assert_eq!(probe.runs_and_drops(), (accepted.into_inner(), 150));
        assert!(probe.runs() > 0);
    });
}
