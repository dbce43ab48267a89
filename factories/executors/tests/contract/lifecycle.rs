//! The ways to end a pool, and to wait for it.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pool_executors::{Abilities, Next, PushError, Queue};

use crate::support::*;

#[test]
fn the_state_only_moves_forward() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        let gate = occupy(&pool, 1);
        let state = || (pool.stats().state, pool.is_shutdown(), pool.is_terminated());
        assert_eq!(state(), (PoolState::Running, false, false));
        pool.shutdown();
        assert_eq!(state(), (PoolState::ShutDown, true, false));
        pool.shutdown_now();
        pool.shutdown();
        pool.resume();
        assert_eq!(state(), (PoolState::Stopping, true, false));
        gate.open();
        assert!(pool.await_termination(HOUR));
        pool.shutdown_now();
        pool.close();
        assert_eq!(state(), (PoolState::Terminated, true, true));
    });
}

#[test]
fn a_pool_that_never_had_a_thread_terminates_at_once() {
    over(ALL, |queue| {
        let (gentle, abrupt) = (queue.pool(1), queue.pool(1));
        gentle.shutdown();
        abrupt.shutdown_now();
        assert!(gentle.is_terminated() && abrupt.is_terminated());
    });
}

#[test]
fn shutdown_finishes_accepted_tasks_and_refuses_the_rest() {
    over(BUFFERED, |queue| {
        let (pool, gate) = (queue.pool(1), Gate::default());
        let late = || (refusal(CurrentPool.execute(|| {})), interrupt::check());
        let running = start(&pool, gate.then(late));
        let queued = pool.submit(|| 7).unwrap();
        pool.shutdown();
        assert_eq!(refusal(pool.execute(|| {})), RejectReason::ShutDown);
        gate.open();
        assert_eq!(running.join().unwrap(), (RejectReason::ShutDown, Ok(())));
        assert_eq!(queued.join().unwrap(), 7);
        assert!(pool.await_termination(HOUR));
    });
}

#[test]
fn shutdown_now_interrupts_every_running_task() {
    over(ALL, |queue| {
        let pool = queue.pool(3);
        let sleepers = [(); 3].map(|()| start(&pool, || interrupt::sleep(HOUR)));
        assert!(pool.shutdown_now().is_empty());
        assert!(sleepers.into_iter().all(|s| s.join().unwrap().is_err()));
    });
}

#[test]
fn shutdown_now_returns_unstarted_tasks_in_queue_order_without_the_cancelled() {
    over(ORDERED, |queue| {
        let pool = queue.pool(1);
        let _gate = occupy(&pool, 1);
        let handles = ["a", "b", "c", "d"].map(|n| submit_as(&pool, |task| task.named(n), || {}));
        handles[1].cancel();
        let returned = pool.shutdown_now();
        let names: Vec<_> = returned.iter().flat_map(|task| task.info().name).collect();
        assert_eq!(names, ["a", "c", "d"]);
        assert!(pool.shutdown_now().is_empty());
    });
}

#[test]
fn a_handle_follows_its_returned_task() {
    over(BUFFERED, |queue| {
        let (pool, heir) = (queue.pool(1), queue.roomy().name("heir").build().unwrap());
        let _gate = occupy(&pool, 1);
        let [run, moved, dropped, cancelled] = ["run", "move", "drop", "cancel"]
            .map(|name| submit_as(&pool, |task| task.named(name), thread_name));
        let returned = pool.shutdown_now();
        assert!(!run.is_done());
        assert_eq!(cancelled.cancel(), Cancellation::Cancelled);
        for task in returned {
            match task.info().name.unwrap() {
                "run" | "cancel" => drop(task.run()),
                "move" => heir.execute_task(task).unwrap(),
                _ => drop(task),
            }
        }
        assert_eq!(run.join().unwrap(), thread_name());
        assert_eq!(moved.join().unwrap(), "heir-1");
        assert_ends!(dropped, Cancelled);
        assert_ends!(cancelled, Cancelled);
        assert_eq!((pool.stats().returned, pool.stats().cancelled), (4, 0));
    });
}

#[test]
fn shutdown_now_cancels_the_tasks_of_a_blocked_call_instead_of_returning_them() {
    over(BUFFERED, |queue| {
        let pool = queue.pool(1);
        let _gate = occupy(&pool, 1);
        let tethered = submit_as(&pool, Task::tethered, || {});
        assert!(pool.shutdown_now().is_empty());
        assert_ends!(tethered, Cancelled);
    });
}

#[test]
fn awaiting_termination_starts_no_shutdown() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        let mut terminated = pool.await_termination_async();
        assert!((&mut terminated).now_or_never().is_none());
        assert!(!pool.await_termination(MILLI) && !pool.is_shutdown());
        let spawner = pool.spawner();
        pool.execute(move || spawner.shutdown()).unwrap();
        block_on(terminated);
        assert!(pool.is_terminated());
    });
}

#[test]
fn termination_waits_for_the_destructors_of_thread_locals() {
    thread_local!(static LOCAL: RefCell<Option<Box<dyn Send>>> = const { RefCell::new(None) });
    over(ALL, |queue| {
        let (pool, gate) = (queue.pool(1), Gate::default());
        let slow = OnDrop(gate.task());
        on(&pool, || LOCAL.set(Some(Box::new(slow))));
        pool.shutdown();
        gate.await_arrivals(1);
        assert!(!pool.await_termination(MILLI) && !pool.is_terminated());
        gate.open();
        assert!(pool.await_termination(HOUR));
    });
}

#[test]
fn a_pool_is_not_awaited_by_its_own_worker() {
    over(ALL, |queue| {
        let pool = queue.pool(2);
        let own = pool.spawner();
        let waits = on(&pool, move || {
            let idle = own.await_idle(HOUR);
            own.close();
            [idle, own.await_termination(HOUR)]
        });
        assert_eq!(waits, [false; 2]);
        assert!(pool.await_termination(HOUR));
    });
}

#[test]
fn shutdown_timeout_reports_what_it_left_unfinished() {
    over(BUFFERED, |queue| {
        let pool = queue.pool(2);
        let _gate = occupy(&pool, 2);
        (0..3).for_each(|_| pool.execute(|| {}).unwrap());
        let began = Instant::now();
        let report = pool.shutdown_timeout(MOMENT);
        assert!(began.elapsed() >= MOMENT);
        assert_eq!((report.never_started.len(), report.still_running), (3, 2));
        assert_eq!(pool.stats().state, PoolState::Stopping);
    });
}

#[test]
fn shutdown_timeout_returns_as_soon_as_the_pool_has_drained() {
    over(ALL, |queue| {
        let (pool, probe) = (queue.pool(2), Probe::default());
        (0..50).for_each(|_| pool.execute(probe.task()).unwrap());
        let report = pool.shutdown_timeout(HOUR);
        assert_eq!((report.never_started.len(), report.still_running), (0, 0));
        assert_eq!(probe.runs(), 50);
    });
}

/// A binary tree of `2^depth - 1` tasks, each submitted by its parent.
fn spawn_tree(probe: Probe, depth: u32) {
    probe.task()();
    for probe in vec![probe; if depth > 1 { 2 } else { 0 }] {
        let child = move || spawn_tree(probe, depth - 1);
        CurrentPool.execute(child).unwrap();
    }
}

#[test]
fn close_and_drop_refuse_outsiders_and_finish_the_tasks_that_tasks_submit() {
    over(BUFFERED, |queue| {
        let endings: [fn(ThreadPoolExecutor); 2] = [|pool| pool.close(), drop];
        for end in endings {
            let (pool, gate, nodes) = (queue.pool(2), Gate::default(), Probe::default());
            let (spawner, probe) = (pool.spawner(), nodes.clone());
            pool.execute(gate.then(|| spawn_tree(probe, 7))).unwrap();
            let ending = thread::spawn(move || end(pool));
            eventually(|| spawner.is_shutdown());
            assert_eq!(refusal(spawner.execute(|| {})), RejectReason::ShutDown);
            gate.open();
            ending.join().unwrap();
            assert!(spawner.is_terminated());
            assert_eq!(nodes.runs(), 127);
        }
    });
}

#[test]
fn drop_does_not_wait_in_a_daemon_pool_or_while_unwinding_and_the_work_still_finishes() {
    over(BUFFERED, |queue| {
        let unwind = |pool| {
            let owner = AssertUnwindSafe(move || (pool, boom()));
            assert!(catch_unwind(owner).is_err());
        };
        let endings: [(bool, fn(ThreadPoolExecutor)); 2] = [(true, drop), (false, unwind)];
        for (daemon, end) in endings {
            let pool = queue.roomy().daemon(daemon).build().unwrap();
            let (spawner, gate) = (pool.spawner(), occupy(&pool, 1));
            let queued = pool.submit(|| 7).unwrap();
            end(pool);
            gate.open();
            assert_eq!(queued.join().unwrap(), 7);
            assert!(spawner.await_termination(HOUR));
        }
    });
}

#[test]
fn drop_does_not_wait_after_shutdown_now() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        let (spawner, _gate) = (pool.spawner(), occupy(&pool, 1));
        pool.shutdown_now();
        drop(pool);
        assert_eq!(spawner.stats().active, 1);
    });
}

#[test]
fn a_task_can_drop_its_own_pool() {
    over(ALL, |queue| {
        let pool = queue.pool(2);
        let spawner = pool.spawner();
        on(&spawner, owning(pool));
        assert!(spawner.await_termination(HOUR));
    });
}

/// A delay queue whose pusher loses its CPU just before it pushes a task named `late`.
struct Preempted<F>(DelayQueue<Task>, F);

impl<F: Fn() + Send + Sync> Queue<Task> for Preempted<F> {
    fn push_with_slack(&self, task: Task, slack: usize) -> Result<(), PushError<Task>> {
        (task.info().name == Some("late")).then(&self.1);
        self.0.push_with_slack(task, slack)
    }
    fn pop(&self) -> Option<Task> {
        self.0.pop()
    }
    fn len(&self) -> usize {
        self.0.len()
    }
    fn capacity(&self) -> Option<usize> {
        self.0.capacity()
    }
    fn close(&self) {
        self.0.close();
    }
    fn reopen(&self) {
        self.0.reopen();
    }
    fn extract(&self, select: &mut dyn FnMut(&Task) -> bool) -> Vec<Task> {
        self.0.extract(select)
    }
    fn next(&self) -> Next {
        self.0.next()
    }
    fn abilities(&self) -> Abilities {
        self.0.abilities()
    }
}

#[test]
fn a_timer_that_races_the_drop_does_not_hold_it_up() {
    watched(|| {
        let push = Gate::default();
        let builder = ThreadPoolExecutor::builder(Preempted(DelayQueue::new(), push.task()));
        let pool = builder.threads(1).build().unwrap();
        let (spawner, busy) = (pool.spawner(), occupy(&pool, 1));
        let (timer, handle) = Task::with_handle(|| {});
        thread::scope(|scope| {
            let racer = scope.spawn(|| spawner.execute_task(timer.named("late").delay(HOUR)));
            push.await_arrivals(1);
            scope.spawn(owning(pool));
            thread::sleep(MOMENT);
            push.open();
            drop(racer.join());
            busy.open();
        });
        assert_ends!(handle, Cancelled);
    });
}

#[test]
fn a_spawner_submits_and_observes_but_does_not_keep_the_pool_running() {
    over(ALL, |queue| {
        let pool = queue.pool(1);
        let spawner = pool.spawner().clone();
        assert_eq!((on(&spawner, || 7), spawner.stats().completed), (7, 1));
        drop(pool);
        assert!(spawner.is_terminated());
        assert_eq!(refusal(spawner.execute(|| {})), RejectReason::ShutDown);
    });
}

#[test]
fn the_current_pool_is_the_one_that_runs_the_task() {
    over(BUFFERED, |queue| {
        let pool = queue.roomy().name("home").build().unwrap();
        let child = on(&pool, || CurrentPool.submit(thread_name).unwrap());
        assert_eq!(child.join().unwrap(), "home-1");
        assert_eq!(refusal(CurrentPool.execute(|| {})), RejectReason::NoPool);
    });
}

#[test]
fn await_idle_covers_the_tasks_that_tasks_submit_and_leaves_the_pool_usable() {
    over(BUFFERED, |queue| {
        let (pool, nodes) = (queue.pool(3), Probe::default());
        for round in 1..=20 {
            let probe = nodes.clone();
            let root = pool.submit(|| spawn_tree(probe, 5)).unwrap();
            assert!(pool.await_idle(HOUR) && root.is_done());
            assert_eq!(nodes.runs(), 31 * round);
        }
        let _gate = occupy(&pool, 1);
        assert!(!pool.await_idle(MILLI));
    });
}
