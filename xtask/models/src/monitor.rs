//! Deadlines and run limits against a monitor thread that is starting or falling asleep.

use std::time::Duration;

use pool_api::{Executor, ExecutorExt, JoinError, Task, interrupt};

use crate::kit::*;

#[test]
fn an_earlier_deadline_wakes_the_monitor() {
    explore(2, || {
        let (pool, gate) = (warm(unbounded(1)), Gate::default());
        drop(occupy(&pool, &gate));
        let submit = |deadline: Duration| {
            let (task, handle) = Task::with_handle(job());
            pool.execute_task(task.queue_deadline(deadline)).unwrap();
            handle
        };
        // The clock stays put: the monitor would take a jump for a slow scan, and rest in proportion.
        let (_late, early) = (submit(HOUR), submit(Duration::ZERO));
        assert!(matches!(early.join(), Err(JoinError::Expired)));
        unexplored(|| gate.open());
        assert_eq!(audit(&pool, 3).expired, 1);
    });
}

#[test]
fn a_run_limit_that_passes_as_its_task_ends_spares_the_next() {
    explore(2, || {
        let (pool, gate) = (warm(unbounded(1).run_limit(SECOND)), Gate::default());
        drop(occupy(&pool, &gate));
        advance_clock(SECOND);
        gate.open();
        let next = pool.submit(interrupt::is_interrupted).unwrap();
        assert!(!next.join().unwrap());
        audit(&pool, 2);
    });
}
