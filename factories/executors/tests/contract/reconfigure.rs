//! Changing a pool while it runs.

use crate::support::*;

#[test]
fn a_change_applies_as_a_whole_or_not_at_all() {
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).build().unwrap();
        let _gate = saturate(&pool);
        let before = pool.stats();
        let change = || pool.reconfigure().policy(Discard).threads(2..=3);
        let mut invalid = vec![
            change().queue_capacity(5).threads(0),
            change().queue_capacity(None),
            change().queue_capacity(usize::MAX),
        ];
        if !RESIZABLE.contains(&queue) {
            invalid.push(change().queue_capacity(5));
        }
        for change in invalid {
            change.apply().unwrap_err();
            assert_eq!(refusal(pool.execute(|| {})), RejectReason::Saturated);
            let after = pool.stats();
            assert_eq!((after.core_size, after.max_size), (1, 1));
            assert_eq!(after.queue_capacity, before.queue_capacity);
        }
    });
}

#[test]
fn settings_that_are_valid_only_together_change_in_one_step() {
    over(RESIZABLE, |queue| {
        let pool = queue.bounded(1).build().unwrap();
        let change = pool.reconfigure().queue_capacity(None).threads(2..=4);
        assert!(change.check().is_err());
        change.growth(Growth::ThreadsFirst).apply().unwrap();
        let _gate = occupy(&pool, 4);
        (0..10).for_each(|_| pool.execute(|| {}).unwrap());
    });
}

#[test]
fn a_new_policy_decides_from_then_on_and_the_old_one_is_dropped() {
    over(BOUNDED, |queue| {
        let old = Probe::default();
        let count = old.task();
        let policy = move |_: &Rejection<'_>| (count(), Verdict::Refuse).1;
        let pool = queue.bounded(1).policy(policy).build().unwrap();
        let _gate = saturate(&pool);
        pool.execute(|| {}).unwrap_err();
        pool.reconfigure().policy(Discard).apply().unwrap();
        assert_ends!(pool.submit(|| {}).unwrap(), Discarded);
        assert_eq!(old.runs_and_drops(), (1, 1));
    });
}

#[test]
fn raising_the_core_size_or_a_threads_first_maximum_starts_workers_for_queued_tasks() {
    over(BUFFERED, |queue| {
        for (threads, growth) in [(4..=4, Growth::QueueFirst), (1..=4, Growth::ThreadsFirst)] {
            let pool = queue.roomy().growth(growth).build().unwrap();
            let gate = occupy(&pool, 1);
            (0..5).for_each(|_| pool.execute(gate.task()).unwrap());
            pool.reconfigure().threads(threads).apply().unwrap();
            gate.await_arrivals(4);
            assert_eq!((pool.stats().pool_size, pool.stats().queued), (4, 2));
        }
    });
}

#[test]
fn raising_a_size_starts_no_worker_that_the_rules_do_not_call_for() {
    over(BOUNDED_BUFFERS, |queue| {
        let pool = queue.bounded(5).build().unwrap();
        let _gate = occupy(&pool, 1);
        pool.reconfigure().threads(4).apply().unwrap();
        pool.reconfigure().threads(1).apply().unwrap();
        pool.execute(|| {}).unwrap();
        pool.reconfigure().threads(1..=4).apply().unwrap();
        assert_eq!(pool.stats().largest_pool_size, 1);
    });
}

#[test]
fn lowering_the_maximum_retires_workers_as_they_finish_even_under_a_backlog() {
    over(BUFFERED, |queue| {
        let pool = queue.pool(4);
        let (running, backlog) = (occupy(&pool, 4), Gate::default());
        (0..10).for_each(|_| pool.execute(backlog.task()).unwrap());
        pool.reconfigure().threads(1).apply().unwrap();
        assert_eq!(pool.stats().pool_size, 4);
        running.open();
        backlog.await_arrivals(1);
        assert_eq!((pool.stats().pool_size, pool.stats().queued), (1, 9));
    });
}

#[test]
fn lowering_the_maximum_retires_idle_workers_without_a_keep_alive() {
    over(ALL, |queue| {
        let pool = queue.roomy().threads(4).keep_alive(HOUR).build().unwrap();
        pool.prestart().unwrap();
        pool.reconfigure().threads(2).apply().unwrap();
        eventually(|| pool.stats().pool_size == 2);
    });
}

#[test]
fn lowering_the_capacity_drops_nothing() {
    over(RESIZABLE, |queue| {
        let pool = queue.bounded(10).build().unwrap();
        let gate = saturate(&pool);
        pool.reconfigure().queue_capacity(2).apply().unwrap();
        assert_eq!(refusal(pool.execute(|| {})), RejectReason::Saturated);
        gate.open();
        assert!(pool.await_idle(HOUR));
        assert_eq!(pool.stats().completed, 11);
        let _gate = saturate(&pool);
        assert_eq!(refusal(pool.execute(|| {})), RejectReason::Saturated);
    });
}

#[test]
fn a_shorter_keep_alive_reaches_workers_that_are_already_idle() {
    over(ALL, |queue| {
        let builder = queue.roomy().threads(1..=3).growth(Growth::ThreadsFirst);
        let pool = builder.keep_alive(HOUR).build().unwrap();
        occupy(&pool, 3).open();
        thread::sleep(MOMENT);
        pool.reconfigure().keep_alive(MILLI).apply().unwrap();
        eventually(|| pool.stats().pool_size == 1);
        pool.reconfigure().core_timeout(true).apply().unwrap();
        eventually(|| pool.stats().pool_size == 0);
    });
}

#[test]
fn resizing_and_pausing_under_load_lose_no_task() {
    over(ALL, |queue| {
        let builder = queue.bounded(4).policy(Wait::forever());
        let (pool, probe) = (builder.build().unwrap(), Probe::default());
        let submitter = || (0..300).for_each(|_| pool.execute(probe.task()).unwrap());
        thread::scope(|scope| {
            (0..2).for_each(|_| _ = scope.spawn(submitter));
            for round in (0..).take_while(|_| probe.runs() < 600) {
                let resize = pool.reconfigure().threads(1 + round % 4);
                resize.apply().unwrap();
                pool.pause();
                pool.resume();
                thread::sleep(MILLI / 10);
            }
        });
        pool.close();
        assert_eq!((probe.runs(), pool.stats().completed), (600, 600));
    });
}
