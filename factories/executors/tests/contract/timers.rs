//! One-shot timers.

use pool_executors::{Cadence, Repeat, ScheduledThreadPoolExecutor, scheduled};

use crate::support::*;

#[test]
fn no_timer_starts_early() {
    watched(|| {
        for threads in [1, 3] {
            let pool = scheduled(threads).unwrap();
            let timers = (0..200).map(|n| {
                let delay = Duration::from_micros(n * 7919 % 20_000);
                let due = Instant::now() + delay;
                (due, pool.schedule(delay, Instant::now).unwrap())
            });
            for (due, timer) in timers.collect::<Vec<_>>() {
                assert!(timer.join().unwrap() >= due);
            }
        }
    });
}

#[test]
fn timers_start_in_due_order() {
    watched(|| {
        let (pool, order) = (scheduled(1).unwrap(), Trace::default());
        pool.pause();
        // A due time is known to lie between the clock readings around its submission.
        let due: Vec<_> = (0..100)
            .map(|n| {
                let delay = MILLI * (n as u32 * 7 % 10);
                let earliest = Instant::now() + delay;
                pool.schedule(delay, order.task(n)).unwrap();
                (earliest, Instant::now() + delay)
            })
            .collect();
        pool.close();
        let order: Vec<usize> = order.get();
        assert_eq!(order.len(), 100);
        assert!(order.is_sorted_by(|&first, &next| due[first].0 <= due[next].1));
    });
}

#[test]
fn shutdown_now_returns_every_timer_in_due_order_with_ties_in_submission_order() {
    watched(|| {
        let pool = scheduled(2).unwrap();
        let (periodic, _) = Task::periodic(Cadence::fixed_rate(HOUR), || Repeat::Continue).unwrap();
        // The longest delay saturates, which makes an exact tie.
        for (task, name, delay) in [
            (Task::new(|| {}), "c", Duration::MAX),
            (periodic, "b", 2 * HOUR),
            (Task::new(|| {}), "d", Duration::MAX),
            (Task::new(|| {}), "a", HOUR),
            (Task::new(|| {}), "e", Duration::MAX),
        ] {
            pool.execute_task(task.named(name).delay(delay)).unwrap();
        }
        let returned = pool.shutdown_now();
        let names: Vec<_> = returned.iter().flat_map(|task| task.info().name).collect();
        assert_eq!(names, ["a", "b", "c", "d", "e"]);
        assert!(pool.await_termination(HOUR));
    });
}

#[test]
fn a_new_earliest_timer_wakes_the_waiting_worker() {
    watched(|| {
        for threads in [1, 3] {
            let pool = scheduled(threads).unwrap();
            pool.schedule(HOUR, || {}).unwrap();
            for round in 0..20 {
                thread::sleep(Duration::from_micros(round * 20));
                pool.schedule(MILLI, || {}).unwrap().join().unwrap();
            }
        }
    });
}

#[test]
fn a_worker_hands_on_the_watch_before_it_runs_a_timer_that_never_ends() {
    watched(|| {
        for step in [Duration::ZERO, 3 * MILLI] {
            let (pool, gate) = (scheduled(4).unwrap(), Gate::default());
            pool.prestart().unwrap();
            for n in 0..4 {
                pool.schedule(5 * MILLI + step * n, gate.task()).unwrap();
            }
            gate.await_arrivals(4);
        }
    });
}

#[test]
fn cancelling_removes_a_timer_and_frees_its_captures_at_once() {
    watched(|| {
        let (pool, probe) = (scheduled(1).unwrap(), Probe::default());
        let timers = [(); 3].map(|()| pool.schedule(HOUR, probe.task()).unwrap());
        for (cancelled, timer) in (1..).zip(timers) {
            assert_eq!(timer.cancel(), Cancellation::Cancelled);
            assert_eq!(probe.runs_and_drops(), (0, cancelled));
            assert_eq!(pool.stats().queued, 3 - cancelled);
        }
    });
}

#[test]
fn a_handle_tells_the_remaining_delay() {
    watched(|| {
        let pool = scheduled(1).unwrap();
        let began = Instant::now();
        let timer = pool.schedule(HOUR, || {}).unwrap();
        thread::sleep(MILLI);
        let remaining = timer.remaining_delay();
        assert!((HOUR - began.elapsed()..=HOUR - MILLI).contains(&remaining));
        timer.cancel();
        assert_eq!(timer.remaining_delay(), Duration::ZERO);
    });
}

#[test]
fn a_timer_that_is_not_due_does_not_keep_the_pool_from_being_idle() {
    watched(|| {
        let pool = scheduled(1).unwrap();
        pool.spawner().schedule(HOUR, || {}).unwrap();
        assert!(pool.await_idle(HOUR));
        assert_eq!(pool.stats().queued, 1);
    });
}

const GENTLE_ENDINGS: [fn(&ScheduledThreadPoolExecutor); 2] = [|p| p.shutdown(), |p| p.close()];

#[test]
fn shutdown_and_close_end_periodic_tasks_and_still_run_timers_when_due() {
    watched(|| {
        for end in GENTLE_ENDINGS {
            let pool = scheduled(2).unwrap();
            let due = Instant::now() + MOMENT;
            let once = pool.schedule(MOMENT, Instant::now).unwrap();
            let waiting = pool.schedule_at_fixed_rate(HOUR, HOUR, || {}).unwrap();
            let busy = pool.schedule_at_fixed_rate(Duration::ZERO, MILLI / 100, || {});
            end(&pool);
            assert!(pool.await_termination(HOUR));
            assert!(once.join().unwrap() >= due);
            assert_ends!(waiting, Cancelled);
            assert_ends!(busy.unwrap(), Cancelled);
        }
    });
}

#[test]
fn an_option_makes_shutdown_cancel_timers_too() {
    watched(|| {
        for end in GENTLE_ENDINGS {
            let builder = Delay.roomy().run_timers_after_shutdown(false);
            let pool = builder.build_scheduled().unwrap();
            pool.pause();
            let [due, distant] = [Duration::ZERO, HOUR].map(|d| pool.schedule(d, || {}).unwrap());
            end(&pool);
            assert!(pool.await_termination(HOUR));
            due.join().unwrap();
            assert_ends!(distant, Cancelled);
        }
    });
}

#[test]
fn drop_cancels_timers_that_are_not_due_and_runs_those_that_are() {
    watched(|| {
        let pool = scheduled(1).unwrap();
        pool.pause();
        let [due, distant] = [Duration::ZERO, HOUR].map(|d| pool.schedule(d, || {}).unwrap());
        drop(pool);
        due.join().unwrap();
        assert_ends!(distant, Cancelled);
    });
}

#[test]
fn cancelling_the_last_timer_lets_the_pool_terminate_at_once() {
    watched(|| {
        let pool = scheduled(2).unwrap();
        let timers = [(); 5].map(|()| pool.schedule(HOUR, || {}).unwrap());
        pool.shutdown();
        for timer in timers {
            assert!(!pool.await_termination(MILLI));
            timer.cancel();
        }
        assert!(pool.await_termination(HOUR));
    });
}

#[test]
fn a_pool_that_cannot_hold_a_task_back_refuses_it_whatever_the_policy() {
    over(BOUNDED, |queue| {
        let pool = queue.bounded(1).policy(CallerRuns).build().unwrap();
        let (periodic, _) = Task::periodic(Cadence::fixed_rate(HOUR), || Repeat::Stop).unwrap();
        for task in [Task::new(|| {}).delay(HOUR), periodic] {
            assert_eq!(refusal(pool.execute_task(task)), RejectReason::CannotDelay);
        }
    });
}

#[test]
fn a_timer_is_not_run_early_on_its_submitter() {
    watched(|| {
        let no_threads = factory(|_| Err(std::io::ErrorKind::WouldBlock.into()));
        let builder = Delay.roomy().thread_factory(no_threads).policy(CallerRuns);
        let pool = builder.build_scheduled().unwrap();
        assert_eq!(refusal(pool.schedule(HOUR, || {})), RejectReason::NoThread);
    });
}

#[test]
fn a_queue_that_cannot_delay_refuses_even_a_delay_that_passes_during_the_call() {
    over(BOUNDED, |queue| {
        let pool = queue.pool(1);
        let brief = || Task::new(|| {}).delay(Duration::from_nanos(1));
        let refused = [
            refusal(pool.execute_task(brief())),
            refusal(block_on(pool.execute_task_async(brief()))),
        ];
        assert_eq!(refused, [RejectReason::CannotDelay; 2]);
    });
}
