//! Where a task goes: to a new worker, into the queue, or to the policy.

use std::task::{Context, Wake, Waker};

use crate::support::*;

#[test]
fn a_new_pool_has_no_threads_until_it_is_prestarted() {
    over(ALL, |queue| {
        let pool = queue.pool(3);
        assert_eq!(pool.stats().pool_size, 0);
        assert_eq!(pool.prestart().unwrap(), 3);
        assert_eq!(pool.prestart().unwrap(), 0);
        assert_eq!((pool.stats().pool_size, pool.stats().active), (3, 0));
    });
}

#[test]
fn prestart_starts_only_the_missing_core_threads_of_a_running_pool() {
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).threads(3..=5).build().unwrap();
        on(&pool, || {});
        assert_eq!(pool.prestart().unwrap(), 2);
        pool.close();
        assert_eq!(pool.prestart().unwrap(), 0);
    });
}

#[test]
fn below_core_size_each_task_starts_a_worker_even_if_others_are_idle() {
    over(ALL, |queue| {
        let pool = queue.pool(3);
        for size in [1, 2, 3, 3] {
            on(&pool, || {});
            assert!(pool.await_idle(HOUR));
            assert_eq!(pool.stats().pool_size, size);
        }
    });
}

#[test]
fn at_core_size_tasks_are_queued() {
    over(BOUNDED_BUFFERS, |queue| {
        let pool = queue.bounded(3).threads(2..=4).build().unwrap();
        let _gate = occupy(&pool, 2);
        for queued in 1..=3 {
            pool.execute(|| {}).unwrap();
            assert_eq!((pool.stats().pool_size, pool.stats().queued), (2, queued));
        }
    });
}

#[test]
fn a_pool_with_no_core_threads_starts_one_worker_for_its_queue() {
    over(BUFFERED, |queue| {
        let max = if queue == Delay { 1 } else { 4 };
        let pool = queue.roomy().threads(0..=max).build().unwrap();
        let _gate = occupy(&pool, 1);
        pool.execute(|| {}).unwrap();
        assert_eq!((pool.stats().pool_size, pool.stats().queued), (1, 1));
    });
}

#[test]
fn a_full_queue_starts_a_worker_that_runs_the_new_task_first() {
    over(BOUNDED_BUFFERS, |queue| {
        let pool = queue.bounded(1).threads(1..=2).build().unwrap();
        let _gate = occupy(&pool, 1);
        let order = Trace::default();
        let queued = pool.submit(order.task("queued")).unwrap();
        pool.execute(order.task("overflowing")).unwrap();
        queued.join().unwrap();
        assert_eq!(order.get(), ["overflowing", "queued"]);
        assert_eq!(pool.stats().pool_size, 2);
    });
}

#[test]
fn a_saturated_pool_holds_exactly_its_maximum_plus_its_capacity() {
    over(BOUNDED, |queue| {
        for growth in [Growth::QueueFirst, Growth::ThreadsFirst] {
            for (threads, capacity) in [(1..=1, 1), (0..=3, 2), (2..=4, 100)] {
                let max = *threads.end();
                let builder = queue.bounded(capacity).threads(threads).growth(growth);
                let pool = builder.build().unwrap();
                // The first round finds no workers, the later ones idle workers.
                for _ in 0..5 {
                    let gate = saturate(&pool);
                    assert_eq!(refusal(pool.execute(|| {})), RejectReason::Saturated);
                    let stats = pool.stats();
                    assert_eq!((stats.active, stats.queued), (max, queue.holds(capacity)));
                    gate.open();
                    assert!(pool.await_idle(HOUR));
                }
            }
        }
    });
}

#[test]
fn a_full_queue_causes_no_growth_while_a_worker_is_idle() {
    over(BOUNDED, |queue| {
        // More idle workers than an array queue has spare slots.
        let core = 70;
        let pool = queue.bounded(1).threads(core..=99).build().unwrap();
        pool.prestart().unwrap();
        let _gate = occupy(&pool, core);
        assert_eq!(pool.stats().largest_pool_size, core);
    });
}

#[test]
fn threads_first_uses_an_idle_worker_then_grows_then_queues() {
    over(BUFFERED, |queue| {
        let builder = queue.roomy().threads(1..=3).growth(Growth::ThreadsFirst);
        let pool = builder.build().unwrap();
        for _ in 0..20 {
            on(&pool, || {});
        }
        assert_eq!(pool.stats().largest_pool_size, 1);
        let _gate = occupy(&pool, 3);
        pool.execute(|| {}).unwrap();
        assert_eq!((pool.stats().pool_size, pool.stats().queued), (3, 1));
    });
}

#[test]
fn threads_first_gives_each_of_a_burst_of_blocking_tasks_a_thread() {
    over(ALL, |queue| {
        let builder = queue.roomy().threads(0..=16).growth(Growth::ThreadsFirst);
        let pool = builder.build().unwrap();
        for burst in [2, 5, 9, 16] {
            let gate = Gate::default();
            thread::scope(|scope| {
                for _ in 0..burst {
                    scope.spawn(|| pool.execute(gate.task()).unwrap());
                }
            });
            gate.await_arrivals(burst);
            gate.open();
            assert!(pool.await_idle(HOUR));
        }
    });
}

#[test]
fn submit_then_join_is_never_refused() {
    over(ALL, |queue| {
        let pool = queue.bounded(1).build().unwrap();
        for round in 0..500 {
            let handle = pool.submit(move || (round % 7 == 0).then(boom)).unwrap();
            if round % 5 == 0 {
                handle.cancel();
            }
            handle.wait().unwrap();
        }
        assert_eq!((pool.stats().ended(), pool.stats().rejected), (500, 0));
    });
}

/// Holds the worker at the instant that a joiner would wake.
struct SlowWaker<F>(F);

impl<F: Fn()> Wake for SlowWaker<F> {
    fn wake(self: Arc<Self>) {
        self.0();
    }
}

#[test]
fn a_worker_is_room_for_the_next_task_as_soon_as_its_last_has_completed_or_expired() {
    watched(|| {
        for deadline in [HOUR, Duration::ZERO] {
            let (pool, gate) = (Synchronous.bounded(0).build().unwrap(), Gate::default());
            let (task, mut handle) = Task::with_handle(|| {});
            let waker = Waker::from(Arc::new(SlowWaker(gate.task())));
            assert!(
                handle
                    .poll_unpin(&mut Context::from_waker(&waker))
                    .is_pending()
            );
            pool.execute_task(task.queue_deadline(deadline)).unwrap();
            gate.await_arrivals(1);
            assert_eq!(handle.join().is_ok(), deadline == HOUR);
            pool.execute(|| {}).unwrap();
        }
    });
}

#[test]
fn submit_then_join_is_never_refused_while_the_worker_keeps_timing_out() {
    over(ALL, |queue| {
        let builder = queue.bounded(1).threads(0..=1);
        let pool = builder.keep_alive(MILLI / 20).build().unwrap();
        for round in 0..100 {
            assert_eq!(on(&pool, move || round), round);
            thread::sleep(Duration::from_micros(round));
        }
    });
}

#[test]
fn try_forms_ask_the_policy_and_refuse_to_wait_or_to_run_the_task() {
    over(BOUNDED, |queue| {
        let wait = Verdict::Wait(HOUR);
        for verdict in [wait, Verdict::RetryAfter(HOUR), Verdict::RunOnCaller] {
            let (asked, probe) = (Probe::default(), Probe::default());
            let count = asked.task();
            let policy = move |_: &Rejection<'_>| {
                count();
                verdict
            };
            let pool = queue.bounded(1).policy(policy).build().unwrap();
            let _gate = saturate(&pool);
            let executed = refusal(pool.try_execute(probe.task()));
            let submitted = refusal(pool.try_submit(probe.task()));
            assert_eq!([executed, submitted], [RejectReason::Saturated; 2]);
            assert_eq!((asked.runs(), probe.runs_and_drops()), (2, (0, 2)));
        }
    });
}

#[test]
fn try_forms_follow_a_verdict_that_does_not_block() {
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).policy(Discard).build().unwrap();
        let _gate = saturate(&pool);
        assert_ends!(pool.try_submit(|| {}).unwrap(), Discarded);
    });
}
