//! A pool that is told to start nothing.

use pool_executors::ThreadSpec;

use crate::support::*;

#[test]
fn a_paused_pool_finishes_what_runs_and_starts_nothing_until_it_resumes() {
    over(BUFFERED, |queue| {
        let pool = queue.pool(1);
        let gate = Gate::default();
        let running = start(&pool, gate.task());
        let before = pool.submit(|| 1).unwrap();
        pool.pause();
        let after = pool.submit(|| 2).unwrap();
        gate.open();
        running.join().unwrap();
        assert!(!before.wait_timeout(MOMENT) && !after.is_done());
        assert!(pool.stats().paused);
        pool.resume();
        assert_eq!((before.join().unwrap(), after.join().unwrap()), (1, 2));
    });
}

#[test]
fn after_pause_returns_each_worker_starts_at_most_the_task_it_had_taken() {
    over(BUFFERED, |queue| {
        let (pool, probe) = (queue.pool(2), Probe::default());
        for _ in 0..20 {
            let gate = occupy(&pool, 2);
            (0..300).for_each(|_| pool.execute(probe.task()).unwrap());
            gate.open();
            pool.pause();
            let at_pause = probe.runs();
            eventually(|| pool.stats().active == 0);
            thread::sleep(MILLI);
            assert!(probe.runs() <= at_pause + 2);
            pool.resume();
            assert!(pool.await_idle(HOUR));
        }
    });
}

#[test]
fn a_paused_pool_holds_exactly_its_capacity() {
    over(BOUNDED, |queue| {
        for idle_workers in [false, true] {
            let pool = queue.bounded(3).threads(2..=4).build().unwrap();
            if idle_workers {
                pool.prestart().unwrap();
            }
            pool.pause();
            let accepted = (0..10).filter(|_| pool.execute(|| {}).is_ok()).count();
            assert_eq!((accepted, pool.stats().ended()), (queue.holds(3), 0));
        }
    });
}

#[test]
fn resuming_starts_workers_for_what_was_queued() {
    over(BUFFERED, |queue| {
        let (pool, gate) = (queue.pool(3), Gate::default());
        pool.pause();
        (0..3).for_each(|_| pool.execute(gate.task()).unwrap());
        pool.resume();
        gate.await_arrivals(3);
    });
}

#[test]
fn shutdown_close_and_drop_resume_a_paused_pool() {
    over(BUFFERED, |queue| {
        let shutdown = |pool: ThreadPoolExecutor| {
            pool.shutdown();
            pool.pause();
            assert!(pool.await_termination(HOUR));
        };
        let endings: [fn(ThreadPoolExecutor); 3] = [shutdown, |pool| pool.close(), drop];
        for end in endings {
            let (pool, probe) = (queue.pool(2), Probe::default());
            pool.pause();
            (0..3).for_each(|_| pool.execute(probe.task()).unwrap());
            end(pool);
            assert_eq!(probe.runs(), 3);
        }
    });
}

#[test]
fn a_join_on_a_worker_does_not_run_a_task_of_a_paused_pool() {
    over(BUFFERED, |queue| {
        let (pool, gate, child) = (queue.pool(1), Gate::default(), Probe::default());
        let task = child.task();
        let parent = start(&pool, gate.then(|| on(&CurrentPool, task)));
        pool.pause();
        gate.open();
        assert!(!parent.wait_timeout(MOMENT));
        assert_eq!(child.runs(), 0);
        pool.resume();
        parent.join().unwrap();
    });
}

#[test]
fn a_submission_that_began_in_a_pause_can_grow_the_pool_once_it_has_resumed() {
    watched(|| {
        let slow_return = Gate::default();
        let hold = slow_return.task();
        let first_is_slow = move |spec: ThreadSpec, body: Box<dyn FnOnce() + Send>| {
            let thread = spec.builder().spawn(body);
            (spec.number == 1).then(&hold);
            thread
        };
        let builder = Synchronous.bounded(0).threads(0..=2);
        let pool = builder.thread_factory(first_is_slow).build().unwrap();
        let spawner = pool.spawner();
        pool.pause();
        let submitter = thread::spawn(move || spawner.execute(|| {}));
        eventually(|| pool.stats().pool_size == 1);
        pool.resume();
        let _gate = occupy(&pool, 1);
        slow_return.open();
        submitter.join().unwrap().unwrap();
    });
}
