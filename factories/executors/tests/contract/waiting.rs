//! Submitters that wait for room, on a thread or in a future.

use crate::support::*;

/// Blocks a thread in a submission to a saturated pool, and returns once `verdict` has been given.
fn blocked_submitter(
    pool: &ThreadPoolExecutor,
    verdict: Verdict,
) -> thread::JoinHandle<Result<TaskHandle<i32>, Rejected>> {
    let (asks, asked) = mpsc::channel();
    let policy = move |_: &Rejection<'_>| {
        let _ = asks.send(());
        verdict
    };
    pool.reconfigure().policy(policy).apply().unwrap();
    let spawner = pool.spawner();
    let submitter = thread::spawn(move || spawner.submit(|| 7));
    asked.recv().unwrap();
    submitter
}

const FOR_EVER: Verdict = Verdict::Wait(Duration::MAX);

#[test]
fn a_waiter_blocks_until_there_is_room() {
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).build().unwrap();
        let gate = saturate(&pool);
        let waiter = blocked_submitter(&pool, FOR_EVER);
        thread::sleep(MOMENT);
        assert!(!waiter.is_finished());
        gate.open();
        assert_eq!(waiter.join().unwrap().unwrap().join().unwrap(), 7);
    });
}

#[test]
fn a_waiter_gets_in_when_a_task_leaves_the_queue_though_that_task_never_ends() {
    over(BOUNDED_BUFFERS, |queue| {
        let pool = queue.bounded(1).build().unwrap();
        let (first, second) = (occupy(&pool, 1), Gate::default());
        pool.execute(second.task()).unwrap();
        let waiter = blocked_submitter(&pool, FOR_EVER);
        first.open();
        assert!(!waiter.join().unwrap().unwrap().is_done());
    });
}

#[test]
fn a_waiter_gets_the_room_that_a_cancel_or_an_expiry_makes() {
    over(BOUNDED_BUFFERS, |queue| {
        for deadline in [HOUR, MOMENT] {
            let pool = queue.bounded(1).build().unwrap();
            let _gate = occupy(&pool, 1);
            let queued = submit_as(&pool, |task| task.queue_deadline(deadline), || {});
            let mut waiter = pool.execute_async(|| {});
            let early = (&mut waiter).now_or_never();
            if deadline == HOUR {
                queued.cancel();
            }
            early.unwrap_or_else(|| block_on(waiter)).unwrap();
            assert_eq!(pool.stats().queued, 1);
        }
    });
}

#[test]
fn a_waiter_gets_the_room_that_reconfiguring_makes() {
    over(RESIZABLE, |queue| {
        let pool = queue.bounded(1).build().unwrap();
        let _gate = saturate(&pool);
        let waiter = blocked_submitter(&pool, FOR_EVER);
        pool.reconfigure().queue_capacity(2).apply().unwrap();
        assert!(!waiter.join().unwrap().unwrap().is_done());
    });
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).build().unwrap();
        let _gate = saturate(&pool);
        let waiter = blocked_submitter(&pool, FOR_EVER);
        pool.reconfigure().threads(1..=2).apply().unwrap();
        assert!(waiter.join().unwrap().is_ok());
        assert_eq!(pool.stats().pool_size, 2);
    });
}

#[test]
fn a_timed_wait_refuses_after_its_timeout_and_returns_the_task() {
    over(BOUNDED, |queue| {
        for timeout in [Duration::ZERO, MOMENT] {
            let builder = queue.bounded(1).policy(Wait::up_to(timeout));
            let (pool, probe) = (builder.build().unwrap(), Probe::default());
            let gate = saturate(&pool);
            let began = Instant::now();
            let error = pool.execute(probe.task()).unwrap_err();
            assert!(began.elapsed() >= timeout);
            assert_eq!(error.reason(), RejectReason::Saturated);
            gate.open();
            pool.close();
            assert_eq!(probe.runs_and_drops(), (0, 0));
        }
    });
}

#[test]
fn either_shutdown_ends_a_wait_or_a_retry_with_an_error() {
    over(BOUNDED, |queue| {
        for verdict in [FOR_EVER, Verdict::RetryAfter(HOUR)] {
            for now in [false, true] {
                let pool = queue.bounded(1).build().unwrap();
                let _gate = saturate(&pool);
                let waiter = blocked_submitter(&pool, verdict);
                let mut future = pool.execute_async(|| {});
                assert!((&mut future).now_or_never().is_none());
                match now {
                    true => assert_eq!(pool.shutdown_now().len(), queue.holds(1)),
                    false => pool.shutdown(),
                }
                assert_eq!(refusal(waiter.join().unwrap()), RejectReason::ShutDown);
                assert_eq!(refusal(block_on(future)), RejectReason::ShutDown);
            }
        }
    });
}

#[test]
fn no_waiter_starves_behind_a_flood_of_other_submitters() {
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).policy(Wait::forever()).build().unwrap();
        let done = AtomicBool::new(false);
        let flood = || {
            while !done.load(SeqCst) {
                pool.execute(thread::yield_now).unwrap();
            }
        };
        thread::scope(|scope| {
            (0..3).for_each(|_| _ = scope.spawn(flood));
            let _stop = OnDrop(|| done.store(true, SeqCst));
            (0..20).for_each(|n| assert_eq!(on(&pool, move || n), n));
        });
    });
}

#[test]
fn a_pools_own_task_goes_over_the_bound_or_is_refused_but_never_waits() {
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).policy(Wait::forever()).build().unwrap();
        let refusals = on(&pool, || {
            let children = (0..5).filter_map(|_| CurrentPool.execute(|| {}).err());
            children.map(|error| error.reason()).collect::<Vec<_>>()
        });
        let accepted = match queue {
            Linked | WorkStealing => 5,
            _ => queue.holds(1),
        };
        assert_eq!(refusals, vec![RejectReason::WouldDeadlock; 5 - accepted]);
        pool.close();
        assert_eq!(pool.stats().completed, 1 + accepted as u64);
    });
}

#[test]
fn async_waiters_block_no_thread_and_get_in_first_come_first_served() {
    over(&[Synchronous, Array, Linked, Priority], |queue| {
        let pool = queue.bounded(1).build().unwrap();
        let (gate, order) = (saturate(&pool), Trace::default());
        let mut waiters = [0, 1, 2, 3].map(|n| pool.submit_async(order.task(n)).boxed());
        assert!(waiters.iter_mut().all(|w| w.now_or_never().is_none()));
        gate.open();
        for waiter in waiters.into_iter().rev() {
            block_on(waiter).unwrap().join().unwrap();
        }
        assert_eq!(order.get(), [0, 1, 2, 3]);
    });
}

#[test]
fn dropping_an_async_submission_withdraws_its_task() {
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).build().unwrap();
        let (gate, probe) = (saturate(&pool), Probe::default());
        assert!(pool.execute_async(probe.task()).now_or_never().is_none());
        assert!(pool.submit_async(probe.task()).now_or_never().is_none());
        assert_eq!(probe.runs_and_drops(), (0, 2));
        assert_eq!(pool.stats().queued, queue.holds(1));
        gate.open();
        pool.close();
        assert_eq!(probe.runs(), 0);
    });
}

#[test]
fn cancelling_a_task_that_waits_for_room_makes_none() {
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).build().unwrap();
        let _gate = saturate(&pool);
        let (task, handle) = Task::with_handle(|| {});
        let mut waiters = [pool.execute_async(|| {}), pool.execute_task_async(task)];
        assert!(waiters.iter_mut().all(|w| w.now_or_never().is_none()));
        assert_eq!(handle.cancel(), Cancellation::Cancelled);
        let got_in = (&mut waiters[0]).now_or_never();
        assert!(got_in.is_none(), "a task entered a full queue");
        assert_eq!(pool.stats().queued, queue.holds(1));
    });
}

#[test]
fn a_submitter_behind_a_long_queue_gets_the_first_free_place() {
    over(BOUNDED_BUFFERS, |queue| {
        let pool = queue.bounded(100).policy(Wait::forever()).build().unwrap();
        let _gate = occupy(&pool, 1);
        let first = pool.submit(|| {}).unwrap();
        while pool.try_execute(|| {}).is_ok() {}
        let queued = pool.stats().queued;
        thread::scope(|threads| {
            let waiter = threads.spawn(|| pool.execute(|| {}));
            eventually(|| pool.stats().waiting_submitters == 1);
            first.cancel();
            waiter.join().unwrap().unwrap();
        });
        let stats = pool.stats();
        assert_eq!((stats.queued, stats.waiting_submitters), (queued, 0));
    });
}

#[test]
fn a_task_that_got_in_is_reported_as_accepted_even_if_its_future_is_dropped() {
    over(BOUNDED, |queue| {
        let events = Trace::default();
        let pool = queue.bounded(1).hooks(events.hooks()).build().unwrap();
        let gate = saturate(&pool);
        let before = events.starting_with("accepted").len();
        let probe = Probe::default();
        let mut submission = pool.execute_async(probe.task());
        assert!((&mut submission).now_or_never().is_none());
        gate.open();
        eventually(|| probe.runs() == 1);
        drop(submission);
        assert_eq!(events.starting_with("accepted").len(), before + 1);
    });
}

#[test]
fn a_wait_behind_a_long_queue_keeps_the_policys_explanation() {
    watched(|| {
        let policy = |rejection: &Rejection<'_>| {
            rejection.explain("come back later");
            Verdict::Wait(MOMENT)
        };
        let pool = Linked.bounded(100).policy(policy).build().unwrap();
        let _gate = saturate(&pool);
        let message = pool.execute(|| {}).unwrap_err().to_string();
        assert!(message.ends_with("come back later"), "{message}");
    });
}
