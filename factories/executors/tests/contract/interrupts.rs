//! What an interrupt ends, and whom it must not reach.

use crate::support::*;

/// Runs `wait` as a task, interrupts it, and returns its value.
fn interrupted<T: Send + 'static>(wait: impl FnOnce() -> T + Send + 'static) -> T {
    let pool = Linked.pool(1);
    let handle = start(&pool, wait);
    thread::sleep(MILLI);
    handle.cancel();
    handle.join().unwrap()
}

#[test]
fn a_task_can_poll_sleep_or_be_called_back() {
    watched(|| {
        interrupted(|| eventually(interrupt::is_interrupted));
        assert!(interrupted(|| interrupt::sleep(HOUR)).is_err());
        interrupted(|| {
            let socket = Gate::default();
            let read = socket.task();
            interrupt::on_interrupt(move || socket.open(), read);
        });
    });
}

#[test]
fn the_librarys_own_waits_end_early_in_an_interrupted_task() {
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).policy(Wait::forever()).build().unwrap();
        let _gate = saturate(&pool);
        let [room, idle, end] = [(); 3].map(|()| pool.spawner());
        let submission = interrupted(move || room.execute(|| {}));
        assert_eq!(refusal(submission), RejectReason::Interrupted);
        assert!(!interrupted(move || idle.await_idle(HOUR)));
        assert!(!interrupted(move || end.await_termination(HOUR)));
    });
}

#[test]
fn a_join_ends_early_in_an_interrupted_task() {
    watched(|| {
        let (_task, handle) = Task::with_handle(|| {});
        let handle = interrupted(|| handle.join_timeout(HOUR)).unwrap_err();
        let joined = interrupted(|| handle.join());
        assert!(matches!(joined, Err(JoinError::Interrupted)));
    });
}

#[test]
fn an_interrupt_does_not_reach_a_later_task() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        for _ in 0..200 {
            let earlier = start(&pool, || {});
            let later = pool.submit(|| (thread::yield_now(), interrupt::check()).1);
            earlier.cancel();
            assert_eq!(later.unwrap().join().unwrap(), Ok(()));
        }
    });
}

#[test]
fn an_interrupt_does_not_reach_a_task_that_a_join_runs() {
    over(BUFFERED, |queue| {
        let (pool, gate) = (queue.pool(1), Gate::default());
        let child = gate.then(interrupt::is_interrupted);
        let parent = pool.submit(|| (on(&CurrentPool, child), interrupt::is_interrupted()));
        let parent = parent.unwrap();
        gate.await_arrivals(1);
        parent.cancel();
        gate.open();
        assert_eq!(parent.join().unwrap(), (false, true));
    });
}

#[test]
fn an_interrupt_does_not_reach_a_task_that_its_submitter_runs() {
    over(BOUNDED, |queue| {
        let full = queue.bounded(1).policy(CallerRuns).build().unwrap();
        let (_gate, spawner) = (saturate(&full), full.spawner());
        let seen = interrupted(move || {
            eventually(interrupt::is_interrupted);
            let inner = on(&spawner, interrupt::is_interrupted);
            (inner, interrupt::is_interrupted())
        });
        assert_eq!(seen, (false, true));
    });
}

#[test]
fn cancelling_a_task_that_a_join_runs_does_not_interrupt_the_joiner() {
    over(BUFFERED, |queue| {
        let (pool, gate) = (queue.pool(1), Gate::default());
        let (task, child) = Task::with_handle(gate.then(interrupt::is_interrupted));
        let child = Arc::new(child);
        let awaited = child.clone();
        let parent = start(&pool, move || {
            CurrentPool.execute_task(task).unwrap();
            awaited.wait().unwrap();
            interrupt::is_interrupted()
        });
        gate.await_arrivals(1);
        child.cancel();
        gate.open();
        assert!(!parent.join().unwrap());
        assert!(Arc::into_inner(child).unwrap().join().unwrap());
    });
}

#[test]
fn reconfiguring_interrupts_nothing() {
    over(ALL, |queue| {
        let (pool, gate) = (queue.pool(2), Gate::default());
        let running = [(); 2].map(|()| start(&pool, gate.then(interrupt::is_interrupted)));
        let change = pool.reconfigure().threads(1).keep_alive(Duration::ZERO);
        change.core_timeout(true).policy(Abort).apply().unwrap();
        gate.open();
        assert_eq!(running.map(|handle| handle.join().unwrap()), [false; 2]);
    });
}
