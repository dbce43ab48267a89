use std::time::Duration;

use pool_api::{
    ExecutorExt, ExecutorService, Failure, InvokeError, InvokeExt, JoinError, RejectReason,
};
use pool_policies::Abort;

use crate::support::{
    Custom, Latch, await_queued, background, fixed, holding, inside, until_interrupted, watched,
};

type Work<T> = Box<dyn FnOnce() -> T + Send>;
type Attempt = Work<Result<u32, &'static str>>;

#[test]
fn one_panic_stops_no_other_task() {
    let tasks = (0..3).map(|n| move || assert_ne!(n, 1));
    let outcomes = watched(|| fixed(2).invoke_all(tasks).unwrap());
    assert!(matches!(
        outcomes[..],
        [Ok(()), Err(JoinError::Panicked(_)), Ok(())]
    ));
}

#[test]
fn a_deadline_cancels_waiting_tasks_and_interrupts_running_ones() {
    watched(|| {
        let (started, stopped) = (Latch::default(), Latch::default());
        let (start, stop) = (started.clone(), stopped.clone());
        let slow = move || {
            start.open();
            until_interrupted();
            stop.open();
        };
        // The input waits, so that the second task has surely started by the deadline.
        let tasks = [Box::new(|| ()) as Work<()>, Box::new(slow)].into_iter();
        let last = std::iter::once_with(|| {
            started.wait();
            Box::new(|| ()) as Work<()>
        });
        let pool = fixed(1);
        let outcomes = pool.invoke_all_timeout(tasks.chain(last), Duration::from_secs(1));
        use JoinError::{Cancelled, Interrupted};
        assert!(matches!(
            outcomes.unwrap()[..],
            [Ok(()), Err(Interrupted), Err(Cancelled)]
        ));
        stopped.wait();
    });
}

#[test]
fn the_shortest_and_longest_timeouts_are_valid() {
    watched(|| {
        let (pool, one) = (fixed(1), || [|| Ok::<_, ()>(1)]);
        let none = pool.invoke_all_timeout(one(), Duration::ZERO).unwrap();
        assert!(matches!(none[..], [Err(JoinError::Cancelled)]));
        let none = pool.invoke_any_timeout(one(), Duration::ZERO);
        assert!(matches!(none, Err(InvokeError::TimedOut)));
        let all = pool.invoke_all_timeout(one(), Duration::MAX).unwrap();
        assert!(matches!(all[..], [Ok(Ok(1))]));
        assert_eq!(pool.invoke_any_timeout(one(), Duration::MAX).unwrap(), 1);
    });
}

#[test]
fn a_timed_race_ends_even_if_the_executor_leaks_its_tasks() {
    let leaky = Custom(std::mem::forget);
    let timeout = Duration::from_millis(5);
    let outcome = watched(move || leaky.invoke_any_timeout([|| Ok::<_, ()>(1)], timeout));
    assert!(matches!(outcome, Err(InvokeError::TimedOut)));
}

#[test]
fn the_winner_does_not_wait_for_a_loser() {
    let (pool, release) = (fixed(2), Latch::default());
    let (racing, held) = (pool.clone(), release.clone());
    let deaf = move || {
        held.wait();
        Ok(1_u32)
    };
    let tasks = [Box::new(deaf) as Attempt, Box::new(|| Ok(2))];
    assert_eq!(watched(move || racing.invoke_any(tasks)).unwrap(), 2);
    release.open();
}

#[test]
fn the_winner_interrupts_a_loser_that_the_caller_is_running() {
    let pool = fixed(2);
    let (losing, other_worker) = (Latch::default(), Latch::default());
    let busy = other_worker.clone();
    pool.execute(move || busy.wait()).unwrap();
    let lost = losing.clone();
    let loser = move || {
        other_worker.open();
        lost.open();
        until_interrupted();
        Err("interrupted")
    };
    let winner = move || {
        losing.wait();
        Ok(2_u32)
    };
    let tasks = [Box::new(loser) as Attempt, Box::new(winner)];
    assert_eq!(inside(&pool, |pool| pool.invoke_any(tasks)).unwrap(), 2);
}

#[test]
fn a_race_that_all_lose_returns_every_failure() {
    let tasks = [
        Box::new(|| Err("no route")) as Attempt,
        Box::new(|| panic!()),
    ];
    let error = watched(|| fixed(2).invoke_any(tasks)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "every task failed; the first of 2: no route"
    );
    let InvokeError::AllFailed(failures) = error else {
        panic!("{error}")
    };
    assert!(matches!(
        failures[1],
        Failure::NoValue(JoinError::Panicked(_))
    ));
}

#[test]
fn no_tasks_is_an_error_only_for_a_race() {
    let pool = fixed(1);
    assert!(
        pool.invoke_all::<()>([] as [Work<()>; 0])
            .unwrap()
            .is_empty()
    );
    let outcome = pool.invoke_any([] as [Attempt; 0]);
    assert!(matches!(outcome, Err(InvokeError::NoTasks)));
}

#[test]
fn a_refusal_cancels_what_was_submitted() {
    let pool = holding(2, Abort);
    let tasks = || [|| Ok::<(), ()>(()); 3];
    let (Err(InvokeError::Rejected(all)), Err(InvokeError::Rejected(any))) =
        (pool.invoke_all(tasks()), pool.invoke_any(tasks()))
    else {
        panic!("the third task was not refused");
    };
    assert_eq!([all.reason(), any.reason()], [RejectReason::Saturated; 2]);
    let stats = pool.stats();
    assert_eq!((stats.cancelled, stats.queued), (4, 0));
}

#[test]
fn both_calls_return_after_shutdown_now() {
    let pool = holding(2, Abort);
    let (for_all, for_any) = (pool.clone(), pool.clone());
    let all = background(move || for_all.invoke_all([|| ()]));
    let any = background(move || for_any.invoke_any([|| Ok::<(), ()>(())]));
    await_queued(&pool, 2);
    assert!(pool.shutdown_now().is_empty());
    assert!(matches!(all().unwrap()[..], [Err(JoinError::Cancelled)]));
    assert!(matches!(any(), Err(InvokeError::AllFailed(_))));
}

#[test]
fn an_interrupted_caller_cancels_its_tasks() {
    let pool = holding(2, Abort);
    let (inner, callers) = (pool.clone(), fixed(1));
    let caller = callers
        .submit(move || inner.invoke_all([|| (); 2]))
        .unwrap();
    await_queued(&pool, 2);
    caller.cancel();
    let outcome = watched(|| caller.join().unwrap());
    assert!(matches!(outcome, Err(InvokeError::Interrupted)));
    assert_eq!(pool.stats().cancelled, 2);
}
