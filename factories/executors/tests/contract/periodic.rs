//! Tasks that repeat.
//!
//! Most of these read the next due time from the handle, between two clock readings. That pins the
//! schedule itself, however late a busy machine starts each run.

use std::ops::RangeInclusive;

use pool_executors::{Cadence, Repeat, ScheduleError, ScheduledHandle, scheduled};

use crate::support::*;

/// Bounds on a moment that cannot be read directly.
type Span = RangeInclusive<Instant>;

/// When the next run is due. The task must be waiting for it.
fn next_due(handle: &ScheduledHandle<()>) -> Option<Span> {
    let before = Instant::now();
    let remaining = handle.remaining_delay();
    (!remaining.is_zero()).then(|| before + remaining..=Instant::now() + remaining)
}

/// Lets a series with a period of an hour run once, for a moment. Returns when that run was due,
/// when it ended, and when the next is due.
fn one_slow_run(cadence: Cadence, then: Repeat) -> (Span, Span, Span) {
    let (pool, gate) = (scheduled(1).unwrap(), Gate::default());
    pool.prestart().unwrap();
    let (hold, submitting) = (gate.task(), Instant::now());
    let series = pool.schedule_periodic(Duration::ZERO, cadence, move || (hold(), then).1);
    let due = submitting..=Instant::now();
    gate.await_arrivals(1);
    thread::sleep(MOMENT);
    let ending = Instant::now();
    gate.open();
    assert!(pool.await_idle(HOUR));
    (
        due,
        ending..=Instant::now(),
        next_due(&series.unwrap()).unwrap(),
    )
}

#[track_caller]
fn assert_follows(later: &Span, earlier: &Span, by: Duration) {
    assert!(*later.start() <= *earlier.end() + by, "it is late");
    assert!(*later.end() >= *earlier.start() + by, "it is early");
}

#[test]
fn a_fixed_rate_counts_from_the_due_time() {
    watched(|| {
        for cadence in [Cadence::fixed_rate, Cadence::fixed_rate_catching_up] {
            let (due, _, next) = one_slow_run(cadence(HOUR), Repeat::Continue);
            assert_follows(&next, &due, HOUR);
        }
    });
}

#[test]
fn a_fixed_delay_counts_from_the_end_of_the_run() {
    watched(|| {
        let (_, ended, next) = one_slow_run(Cadence::fixed_delay(HOUR), Repeat::Continue);
        assert_follows(&next, &ended, HOUR);
    });
}

#[test]
fn a_run_can_choose_the_next_delay() {
    watched(|| {
        let (_, ended, next) = one_slow_run(Cadence::fixed_rate(HOUR), Repeat::After(2 * HOUR));
        assert_follows(&next, &ended, 2 * HOUR);
    });
}

#[test]
fn after_a_stall_a_fixed_rate_runs_once_and_returns_to_its_grid() {
    watched(|| {
        let (pool, starts) = (scheduled(1).unwrap(), Trace::default());
        pool.pause();
        let (trace, submitting) = (starts.clone(), Instant::now());
        let record = move || trace.push(Instant::now());
        let series = pool.schedule_at_fixed_rate(Duration::ZERO, MOMENT, record);
        let (series, first_due) = (series.unwrap(), submitting..=Instant::now());
        thread::sleep(MOMENT * 11 / 2);
        let resumed = Instant::now();
        pool.resume();
        eventually(|| starts.get().len() >= 3);

        // Each run after the first needs a grid point of its own since the stall ended.
        assert!(starts.get()[2] >= resumed + MOMENT);
        let next = std::iter::repeat_with(|| next_due(&series))
            .flatten()
            .next();
        let next = next.unwrap();
        let periods = (*next.end() - submitting).div_duration_f64(MOMENT) as u32;
        assert_follows(&next, &first_due, MOMENT * periods);
    });
}

#[test]
fn an_option_makes_up_every_missed_run() {
    watched(|| {
        let (pool, probe) = (scheduled(1).unwrap(), Probe::default());
        pool.pause();
        let (count, submitting) = (probe.task(), Instant::now());
        let cadence = Cadence::fixed_rate_catching_up(MILLI);
        let work = move || (count(), Repeat::Continue).1;
        pool.schedule_periodic(Duration::ZERO, cadence, work)
            .unwrap();
        thread::sleep(100 * MILLI);
        pool.resume();
        assert!(pool.await_idle(HOUR));
        let runs = probe.runs() as u32;
        assert!(runs > 100 && MILLI * (runs - 1) <= submitting.elapsed());
    });
}

#[test]
fn runs_never_overlap_and_a_task_can_stop_itself() {
    watched(|| {
        let (pool, steps) = (scheduled(4).unwrap(), Trace::default());
        pool.prestart().unwrap();
        let (trace, mut runs) = (steps.clone(), 0);
        let work = move || {
            trace.push("begin");
            thread::sleep(MILLI);
            trace.push("end");
            runs += 1;
            if runs < 10 {
                Repeat::Continue
            } else {
                Repeat::Stop
            }
        };
        let cadence = Cadence::fixed_rate_catching_up(MILLI / 10);
        let series = pool.schedule_periodic(Duration::ZERO, cadence, work);
        series.unwrap().join().unwrap();
        assert_eq!(steps.get(), ["begin", "end"].repeat(10));
        assert_eq!((pool.stats().periodic_runs, pool.stats().completed), (9, 1));
    });
}

#[test]
fn a_zero_period_is_an_error_and_the_longest_is_not() {
    watched(|| {
        let (pool, zero) = (scheduled(1).unwrap(), Duration::ZERO);
        for series in [
            pool.schedule_at_fixed_rate(HOUR, zero, || {}),
            pool.schedule_with_fixed_delay(HOUR, zero, || {}),
        ] {
            assert!(matches!(series, Err(ScheduleError::ZeroPeriod)));
        }
        let longest = [
            pool.schedule_at_fixed_rate(zero, Duration::MAX, || {}),
            pool.schedule_with_fixed_delay(zero, Duration::MAX, || {}),
        ];
        assert!(pool.await_idle(HOUR));
        assert_eq!(pool.stats().periodic_runs, 2);
        assert!(longest.iter().flatten().all(|s| s.remaining_delay() > HOUR));
    });
}

#[test]
fn a_panic_ends_the_series_fails_its_handle_and_is_reported() {
    watched(|| {
        let (logs, events) = (Logs::capture(), Trace::default());
        let builder = Delay.roomy().hooks(events.hooks());
        let pool = builder.build_scheduled().unwrap();
        let series = pool.schedule_at_fixed_rate(MILLI, MILLI, || panic!("a fatal tick"));
        assert_ends!(series.unwrap(), Panicked);
        let reported = [r#"after _ Panicked("a fatal tick")"#];
        assert_eq!(events.starting_with("after"), reported);
        assert_eq!((logs.count("a fatal tick"), pool.stats().queued), (1, 0));
    });
}

#[test]
fn an_option_carries_on_after_a_panic() {
    watched(|| {
        let (logs, pool, mut runs) = (Logs::capture(), scheduled(1).unwrap(), 0);
        let work = move || {
            runs += 1;
            assert!(runs > 3, "a survivable tick");
            Repeat::Stop
        };
        let cadence = Cadence::fixed_delay(MILLI).survive_panics();
        let series = pool.schedule_periodic(Duration::ZERO, cadence, work);
        series.unwrap().join().unwrap();
        assert_eq!(logs.count("a survivable tick"), 3);
    });
}

#[test]
fn cancelling_during_a_run_ends_the_series_once_that_run_returns() {
    watched(|| {
        let (pool, gate, probe) = (scheduled(1).unwrap(), Gate::default(), Probe::default());
        let (hold, count) = (gate.task(), probe.task());
        let series =
            pool.schedule_at_fixed_rate(Duration::ZERO, MILLI, move || (hold(), count()).1);
        let series = series.unwrap();
        gate.await_arrivals(1);
        assert_eq!(series.cancel(), Cancellation::Interrupted);
        assert!(!series.is_done());
        gate.open();
        assert_ends!(series, Cancelled);
        assert_eq!(
            (probe.runs_and_drops(), pool.stats().cancelled),
            ((1, 1), 1)
        );
    });
}

#[test]
fn a_cancel_at_any_point_of_the_cycle_ends_the_series_once() {
    watched(|| {
        let pool = scheduled(2).unwrap();
        for round in 1..=200 {
            let probe = Probe::default();
            let series = pool.schedule_at_fixed_rate(Duration::ZERO, MILLI / 1000, probe.task());
            let series = series.unwrap();
            thread::sleep(Duration::from_micros(round));
            assert_ne!(series.cancel(), Cancellation::TooLate);
            assert_ends!(series, Cancelled);
            assert_eq!(
                (probe.runs_and_drops().1, pool.stats().cancelled),
                (1, round)
            );
        }
        pool.close();
    });
}
