//! The manual executor keeps a real pool's promises by a virtual clock.

use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pool_executors::prelude::*;
use pool_executors::wait::block_on;
use pool_executors::{
    Cadence, JoinError, ManualExecutor, Moment, PoolState, RejectReason, Repeat, Task, interrupt,
};

const SECOND: Duration = Duration::from_secs(1);

/// Records which task ran at which virtual second.
#[derive(Clone, Default)]
struct Diary {
    executor: ManualExecutor,
    lines: Arc<Mutex<Vec<(&'static str, u64)>>>,
}

impl Diary {
    /// A task that makes its entry and then takes `seconds`.
    fn task(&self, name: &'static str, seconds: u32) -> impl FnMut() + Send + use<> {
        let Self { executor, lines } = self.clone();
        move || {
            let line = (name, executor.elapsed().as_secs());
            lines.lock().unwrap().push(line);
            executor.stall(seconds * SECOND);
        }
    }

    fn lines(&self) -> Vec<(&'static str, u64)> {
        self.lines.lock().unwrap().clone()
    }

    fn times(&self) -> Vec<u64> {
        self.lines().into_iter().map(|line| line.1).collect()
    }
}

fn setup() -> (ManualExecutor, Diary) {
    let diary = Diary::default();
    (diary.executor.clone(), diary)
}

#[test]
fn nothing_runs_until_asked_and_then_subtasks_run_too() {
    let (executor, diary) = setup();
    let (inner, child) = (executor.clone(), diary.task("child", 0));
    let parent = executor.submit(move || inner.execute(child)).unwrap();
    assert!(!parent.is_done());
    assert_eq!(executor.run_until_idle(), 2);
    assert_eq!(diary.lines(), [("child", 0)]);
    assert_eq!(executor.elapsed(), Duration::ZERO);
}

#[test]
fn timers_run_at_their_due_time_and_ties_in_submission_order() {
    let (executor, diary) = setup();
    for (name, delay) in [("c", 5), ("a", 2), ("b", 2), ("late", 11)] {
        executor
            .schedule(delay * SECOND, diary.task(name, 0))
            .unwrap();
    }
    assert_eq!(executor.advance(2 * SECOND - Duration::from_nanos(1)), 0);
    assert_eq!(executor.advance(Duration::from_nanos(1)), 2);
    assert_eq!(executor.advance(8 * SECOND), 1);
    assert_eq!(diary.lines(), [("a", 2), ("b", 2), ("c", 5)]);
    assert_eq!(executor.elapsed(), 10 * SECOND);
}

#[test]
fn fixed_rate_ignores_run_time_and_fixed_delay_counts_it() {
    let period = 10 * SECOND;
    for (cadence, times) in [
        (Cadence::fixed_rate(period), [1, 11, 21]),
        (Cadence::fixed_delay(period), [1, 14, 27]),
    ] {
        let (executor, diary) = setup();
        let mut task = diary.task("tick", 3);
        let tick = move || {
            task();
            Repeat::Continue
        };
        executor.schedule_periodic(SECOND, cadence, tick).unwrap();
        executor.advance(30 * SECOND);
        assert_eq!(diary.times(), times);
        assert_eq!(executor.stats().periodic_runs, 3);
    }
}

#[test]
fn fixed_rate_returns_to_its_grid_after_a_stall() {
    let (executor, diary) = setup();
    let tick = diary.task("tick", 0);
    executor
        .schedule_at_fixed_rate(10 * SECOND, 10 * SECOND, tick)
        .unwrap();
    executor.stall(35 * SECOND);
    executor.advance(15 * SECOND);
    assert_eq!(diary.times(), [35, 40, 50]);
}

#[test]
fn advancing_ends_even_if_a_series_can_never_catch_up() {
    let (executor, diary) = setup();
    let tick = diary.task("tick", 3);
    executor
        .schedule_at_fixed_rate(SECOND, SECOND, tick)
        .unwrap();
    executor.advance(5 * SECOND);
    assert_eq!(diary.times(), [1, 4, 7]);
}

#[test]
fn a_panic_ends_a_series_and_nothing_else() {
    let executor = ManualExecutor::new();
    let series = executor.schedule_at_fixed_rate(SECOND, SECOND, || panic!("tick"));
    let other = executor.schedule(2 * SECOND, || 1).unwrap();
    assert_eq!(executor.advance(9 * SECOND), 2);
    assert!(matches!(
        series.unwrap().join(),
        Err(JoinError::Panicked(_))
    ));
    assert_eq!(other.join().unwrap(), 1);
    let stats = executor.stats();
    assert_eq!((stats.panicked, stats.completed, stats.queued), (1, 1, 0));
}

#[test]
fn a_handle_tells_the_virtual_delay_and_cancels_at_once() {
    let executor = ManualExecutor::new();
    let capture = Arc::new(());
    let held = capture.clone();
    let timer = executor.schedule(60 * SECOND, move || drop(held)).unwrap();
    executor.advance(20 * SECOND);
    assert_eq!(timer.remaining_delay(), 40 * SECOND);
    timer.cancel();
    assert_eq!(Arc::strong_count(&capture), 1);
    let stats = executor.stats();
    assert_eq!((stats.queued, stats.cancelled), (0, 1));
    assert_eq!(executor.advance(60 * SECOND), 0);
}

#[test]
fn deadlines_and_run_limits_follow_the_virtual_clock() {
    let executor = ManualExecutor::new();
    let clock = executor.clone();
    let (slow, interrupted) = Task::with_handle(move || {
        [2, 1].map(|seconds| {
            clock.stall(seconds * SECOND);
            interrupt::is_interrupted()
        })
    });
    let (behind, expired) = Task::with_handle(|| ());
    executor.execute_task(slow.run_limit(2 * SECOND)).unwrap();
    executor
        .execute_task(behind.queue_deadline(SECOND))
        .unwrap();
    assert_eq!(executor.run_until_idle(), 1);
    assert_eq!(interrupted.join().unwrap(), [false, true]);
    assert!(matches!(expired.join(), Err(JoinError::Expired)));
    let stats = executor.stats();
    assert_eq!((stats.overran, stats.expired), (1, 1));
}

#[test]
fn a_task_runs_the_due_tasks_it_waits_for() {
    let executor = ManualExecutor::new();
    let inner = executor.clone();
    let outer = executor.submit(move || {
        let mut sum = inner.submit(|| 1).unwrap().join().unwrap();
        inner.scope(|scope| scope.execute(|| sum += 10)).unwrap();
        sum + inner.map([100, 1000], |n| n).flatten().sum::<i32>()
    });
    executor.run_until_idle();
    assert_eq!(outer.unwrap().join().unwrap(), 1111);
    assert_eq!(executor.stats().queued, 0);
}

#[test]
fn a_task_that_joins_a_later_timer_is_interrupted_rather_than_stuck() {
    let executor = ManualExecutor::new();
    let timer = executor.schedule(3600 * SECOND, || ()).unwrap();
    let joiner = executor.submit(move || timer.join()).unwrap();
    assert_eq!(executor.run_until_idle(), 1);
    assert!(matches!(joiner.join(), Ok(Err(JoinError::Interrupted))));
}

#[test]
fn shutdown_ends_series_and_awaiting_termination_runs_the_timers() {
    let executor = ManualExecutor::new();
    let service: Arc<dyn ScheduledExecutorService> = Arc::new(executor.clone());
    let series = service
        .schedule_at_fixed_rate(SECOND, SECOND, || {})
        .unwrap();
    let timer = service.schedule(60 * SECOND, || 1).unwrap();
    service.shutdown();
    assert!(series.is_cancelled());
    assert_eq!(
        service.execute(|| {}).unwrap_err().reason(),
        RejectReason::ShutDown
    );

    assert!(!service.await_termination(59 * SECOND));
    assert!(block_on(service.await_termination_async(), Moment::ORIGIN).is_err());
    assert!(service.await_termination(Duration::MAX));
    assert!(block_on(service.await_termination_async(), Moment::ORIGIN).is_ok());
    assert_eq!(
        (timer.join().unwrap(), executor.elapsed()),
        (1, 60 * SECOND)
    );
    assert_eq!(service.stats().state, PoolState::Terminated);
}

#[test]
fn shutdown_now_interrupts_and_returns_the_queue_in_order() {
    let executor = ManualExecutor::new();
    let inner = executor.clone();
    let stopper = executor.submit(move || (inner.shutdown_now(), interrupt::is_interrupted()));
    for (name, delay) in [("second", 2), ("first", 1)] {
        let task = Task::new(|| {}).named(name).delay(delay * SECOND);
        executor.execute_task(task).unwrap();
    }
    let (tethered, handle) = Task::with_handle(|| ());
    executor.execute_task(tethered.tethered()).unwrap();
    executor.run_until_idle();

    let (returned, interrupted) = stopper.unwrap().join().unwrap();
    let names = Vec::from_iter(returned.iter().map(|task| task.info().name.unwrap()));
    assert_eq!(names, ["first", "second"]);
    assert!(interrupted && handle.is_cancelled() && executor.is_terminated());
    let stats = executor.stats();
    assert_eq!(
        (stats.returned, stats.cancelled, stats.accepted()),
        (2, 1, 4)
    );
}

#[test]
fn close_finishes_what_its_own_tasks_submit() {
    let (executor, diary) = setup();
    let (inner, child) = (executor.clone(), diary.task("child", 0));
    let (sender, waits) = channel();
    let parent = move || {
        inner.schedule(SECOND, child).unwrap();
        sender.send([inner.await_idle(SECOND), inner.await_termination(SECOND)])
    };
    executor.schedule(SECOND, parent).unwrap();
    executor.close();
    assert!(executor.is_terminated());
    assert_eq!(diary.lines(), [("child", 2)]);
    assert_eq!(waits.try_recv(), Ok([false, false]));
}

#[test]
fn the_longest_delay_never_comes_and_dropping_cancels_it() {
    let executor = ManualExecutor::new();
    let never = executor.schedule(Duration::MAX, || ()).unwrap();
    assert_eq!(executor.advance(Duration::MAX), 0);
    executor.execute(|| {}).unwrap();
    assert_eq!(executor.run_until_idle(), 1);
    drop(executor);
    assert!(never.is_cancelled());
}
