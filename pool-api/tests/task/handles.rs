//! A handle as a future, and the errors it gives.

use std::error::Error;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::thread;

use pool_api::{JoinError, Outcome, RejectReason, Rejected, Task};

use crate::support::{Alarm, Counter, WATCHDOG};

#[test]
fn only_the_latest_waker_is_woken() {
    let (task, mut handle) = Task::with_handle(|| 7);
    let mut poll = |wakes: &Counter| {
        let waker = Waker::from(Arc::new(Alarm {
            wakes: wakes.clone(),
            explodes: false,
        }));
        Pin::new(&mut handle).poll(&mut Context::from_waker(&waker))
    };
    let (stale, latest) = (Counter::default(), Counter::default());
    assert!(poll(&stale).is_pending() && poll(&latest).is_pending());
    task.run();
    assert_eq!((stale.get(), latest.get()), (0, 1));
    assert!(matches!(poll(&latest), Poll::Ready(Ok(7))));
}

#[test]
fn every_thread_that_waits_on_one_handle_is_woken() {
    for _ in 0..50 {
        let (task, handle) = Task::with_handle(|| {});
        let began = std::time::Instant::now();
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| assert!(handle.wait_timeout(WATCHDOG)));
            }
            task.run();
        });
        assert!(began.elapsed() < WATCHDOG);
    }
}

#[test]
fn a_panic_keeps_its_message_and_can_be_resumed() {
    let (task, handle) = Task::with_handle(|| panic!("row {} is empty", std::hint::black_box(7)));
    assert_eq!(task.run(), Some(Outcome::Panicked("row 7 is empty".into())));
    let error = handle.join().unwrap_err();
    assert_eq!(error.to_string(), "the task panicked: row 7 is empty");
    let JoinError::Panicked(panic) = error else {
        panic!("{error}");
    };
    let payload = thread::spawn(|| panic.resume()).join().unwrap_err();
    assert_eq!(payload.downcast_ref::<String>().unwrap(), "row 7 is empty");
}

#[test]
fn a_fallible_task_reports_its_error() {
    let outcomes = [Ok(()), Err("no disk")].map(|result| Task::fallible(move || result).run());
    let expected = [Outcome::Completed, Outcome::Failed("no disk".into())];
    assert_eq!(outcomes, expected.map(Some));
}

#[test]
fn errors_can_be_boxed_and_sent_and_a_refusal_still_carries_its_task() {
    let (task, handle) = Task::with_handle(|| 7);
    let errors: [Box<dyn Error + Send + Sync + 'static>; 2] = [
        JoinError::Cancelled.into(),
        Rejected::new(task, RejectReason::Saturated).into(),
    ];
    let [_, refusal] = thread::spawn(|| errors).join().unwrap();
    refusal.downcast::<Rejected>().unwrap().into_task().run();
    assert_eq!(handle.join().unwrap(), 7);
}

#[test]
fn trying_to_join_gives_the_handle_back_until_the_task_is_done() {
    let (task, handle) = Task::with_handle(|| 42);
    let handle = handle.try_join().unwrap_err();
    task.run();
    assert_eq!(handle.try_join().unwrap().unwrap(), 42);
}
