//! Waiting for a pool's task, and cancelling it.

use crate::support::*;

#[test]
fn a_handle_can_be_joined_timed_or_awaited() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        let submit = || pool.submit(|| "7x".parse::<u8>()).unwrap();
        assert!(submit().join().unwrap().is_err());
        assert!(submit().join_timeout(HOUR).unwrap().unwrap().is_err());
        assert!(block_on(submit()).unwrap().is_err());
        assert_eq!((pool.stats().completed, pool.stats().failed), (3, 0));
    });
}

#[test]
fn a_wait_that_times_out_leaves_the_task_alone() {
    over(BUFFERED, |queue| {
        let (pool, gate) = (queue.pool(1), Gate::default());
        let running = start(&pool, gate.then(interrupt::is_interrupted));
        let queued = pool.submit(interrupt::is_interrupted).unwrap();
        let handles = [running, queued].map(|handle| {
            let began = Instant::now();
            assert!(!handle.wait_timeout(5 * MILLI) && began.elapsed() >= 5 * MILLI);
            assert!(!handle.is_done() && !handle.is_cancelled());
            handle.join_timeout(MILLI).unwrap_err()
        });
        gate.open();
        assert_eq!(handles.map(|handle| handle.join().unwrap()), [false; 2]);
    });
}

#[test]
fn a_panic_comes_back_from_join_with_its_payload() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        let handle = pool.submit(|| std::panic::panic_any(7_u8)).unwrap();
        let Err(JoinError::Panicked(panic)) = handle.join() else {
            panic!("the task did not panic");
        };
        assert_eq!(panic.into_payload().downcast_ref(), Some(&7_u8));
    });
}

#[test]
fn dropping_a_handle_detaches_the_task_and_dropping_a_guard_cancels_it() {
    over(BUFFERED, |queue| {
        let (pool, detached, guarded) = (queue.pool(1), Probe::default(), Probe::default());
        let sleeper = start(&pool, || interrupt::sleep(HOUR)).cancel_on_drop();
        drop(pool.submit(detached.task()).unwrap());
        drop(pool.submit(guarded.task()).unwrap().cancel_on_drop());
        drop(sleeper);
        pool.close();
        assert_eq!(detached.runs_and_drops(), (1, 1));
        assert_eq!(guarded.runs_and_drops(), (0, 1));
    });
}

#[test]
fn cancelling_a_queued_task_drops_its_captures_and_frees_its_place_at_once() {
    over(BUFFERED, |queue| {
        let (pool, probe) = (queue.bounded(200).build().unwrap(), Probe::default());
        let _gate = occupy(&pool, 1);
        (0..199).for_each(|_| pool.execute(|| {}).unwrap());
        for round in 1..=1000 {
            let handle = pool.submit(probe.task()).unwrap();
            assert_eq!(handle.cancel(), Cancellation::Cancelled);
            assert!(handle.is_done() && handle.is_cancelled());
            assert_eq!(probe.runs_and_drops(), (0, round));
            assert_eq!((pool.stats().queued, pool.stats().active), (199, 1));
        }
        pool.execute(|| {}).unwrap();
        assert_eq!(pool.execute(|| {}).is_ok(), queue == Delay);
    });
}

#[test]
fn a_task_cancelled_before_it_is_submitted_never_runs() {
    over(ALL, |queue| {
        let (pool, probe) = (queue.pool(1), Probe::default());
        let (task, handle) = Task::with_handle(probe.task());
        handle.cancel();
        pool.execute_task(task).unwrap();
        pool.close();
        assert_eq!((probe.runs(), pool.stats().cancelled), (0, 1));
    });
}

#[test]
fn cancelling_a_running_task_interrupts_it_and_the_handle_gives_what_it_returns() {
    over(ALL, |queue| {
        let (pool, gate) = (queue.pool(1), Gate::default());
        let handle = start(&pool, gate.then(interrupt::is_interrupted));
        assert_eq!(handle.cancel(), Cancellation::Interrupted);
        assert!(!handle.is_done() && !handle.is_cancelled());
        gate.open();
        assert!(handle.join().unwrap());
        assert_eq!((pool.stats().completed, pool.stats().cancelled), (1, 0));
    });
}

#[test]
fn cancel_if_waiting_never_touches_a_running_task() {
    over(BUFFERED, |queue| {
        let (pool, gate) = (queue.pool(1), Gate::default());
        let running = start(&pool, gate.then(interrupt::is_interrupted));
        let queued = pool.submit(|| {}).unwrap();
        assert!(!running.cancel_if_waiting() && queued.cancel_if_waiting());
        gate.open();
        assert!(!running.join().unwrap());
        assert_ends!(queued, Cancelled);
    });
}

#[test]
fn cancelling_a_settled_task_changes_nothing() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        let handle = pool.submit(|| 7).unwrap();
        handle.wait().unwrap();
        assert_eq!(handle.cancel(), Cancellation::TooLate);
        assert!(!handle.is_cancelled());
        assert_eq!((handle.join().unwrap(), pool.stats().cancelled), (7, 0));
    });
}
