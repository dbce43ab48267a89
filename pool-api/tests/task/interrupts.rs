//! What a task sees of an interrupt.

use std::time::{Duration, Instant};

use pool_api::interrupt::{self, Interrupt, Interrupted};
use pool_api::{Outcome, Task};

use crate::support::{Counter, WATCHDOG, boom};

/// Runs `work` as a task, and lends it the means to interrupt itself.
fn as_a_task(work: impl FnOnce(&Interrupt) + Send + 'static) {
    let stop = std::sync::Arc::new(Interrupt::default());
    let own = stop.clone();
    let mut task = Task::new(move || work(&own)).claim().unwrap();
    assert_eq!(task.run(&[&stop], || {}), Outcome::Completed);
}

#[test]
fn outside_a_task_nothing_is_interrupted() {
    as_a_task(Interrupt::raise);
    let (began, nap) = (Instant::now(), Duration::from_millis(2));
    assert_eq!(
        (interrupt::check(), interrupt::sleep(nap)),
        (Ok(()), Ok(()))
    );
    assert!(began.elapsed() >= nap);
}

#[test]
fn an_interrupt_stays_set_except_behind_a_shield_or_in_a_nested_task() {
    as_a_task(|stop| {
        stop.raise();
        assert_eq!(interrupt::sleep(WATCHDOG), Err(Interrupted));
        assert_eq!(interrupt::shielded(interrupt::check), Ok(()));
        let (nested, seen) = Task::with_handle(interrupt::check);
        nested.run();
        assert_eq!(seen.join().unwrap(), Ok(()));
        assert_eq!(interrupt::check(), Err(Interrupted));
    });
}

#[test]
fn a_callback_runs_once_and_only_for_an_interrupt_before_its_body_ends() {
    as_a_task(|stop| {
        let [too_early, during, after] = [(); 3].map(|()| Counter::default());
        let count = |counter: &Counter| {
            let counter = counter.clone();
            move || counter.add()
        };
        interrupt::on_interrupt(count(&too_early), || {});
        interrupt::on_interrupt(count(&during), || (stop.raise(), stop.raise()));
        interrupt::on_interrupt(count(&after), || assert_eq!(after.get(), 1));
        assert_eq!([too_early, during, after].map(|c| c.get()), [0, 1, 1]);
    });
}

#[test]
fn a_callback_that_panics_does_not_fail_the_task_whenever_the_interrupt_comes() {
    as_a_task(|stop| {
        interrupt::on_interrupt(boom, || stop.raise());
        assert_eq!(interrupt::on_interrupt(boom, || 7), 7);
    });
}
