//! A task against its handle, with no pool. loom also checks every access to the cell's stage and
//! to its waker.

use std::future::Future;
use std::panic::resume_unwind;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use pool_api::{Cadence, Cancellation, JoinError, Repeat, Task, TaskHandle, interrupt};

use crate::kit::*;

#[test]
fn join_is_woken_by_the_run() {
    explore(5, || {
        let (task, handle) = Task::with_handle(job());
        spawn(move || task.run());
        handle.join().unwrap();
    });
}

#[test]
fn every_waiter_is_woken() {
    explore(2, || {
        let (task, handle) = Task::with_handle(|| {});
        let handle = Arc::new(handle);
        let shared = handle.clone();
        let other = spawn(move || shared.wait().unwrap());
        spawn(move || task.run());
        handle.wait().unwrap();
        other.join().unwrap();
    });
}

#[test]
fn a_task_is_run_or_cancelled_and_never_both() {
    explore(5, || {
        let (task, handle) = Task::with_handle(job());
        let runner = spawn(move || task.run().is_some());
        let cancelled = handle.cancel() == Cancellation::Cancelled;
        match handle.join() {
            Ok(_) => assert!(!cancelled),
            Err(error) => assert!(cancelled && matches!(error, JoinError::Cancelled)),
        }
        assert_eq!(runner.join().unwrap(), !cancelled);
    });
}

#[test]
fn one_of_a_run_and_two_cancels_wins() {
    explore(3, || {
        let (task, handle) = Task::with_handle(job());
        let handle = Arc::new(handle);
        let shared = handle.clone();
        let runner = spawn(move || task.run().is_some());
        let canceller = spawn(move || shared.cancel_if_waiting());
        let mine = handle.cancel_if_waiting();
        drop(handle);
        let wins = [mine, runner.join().unwrap(), canceller.join().unwrap()];
        assert_eq!(wins.iter().filter(|&&won| won).count(), 1);
    });
}

#[test]
fn a_result_that_nobody_takes_is_dropped_once() {
    explore(5, || {
        let (task, handle) = Task::with_handle(job());
        let runner = spawn(move || task.run());
        drop(handle);
        assert!(runner.join().unwrap().is_some());
    });
}

#[test]
fn a_panic_reaches_the_handle_or_is_dropped_with_it() {
    for joined in [true, false] {
        explore(5, move || {
            let payload = Box::new(Probe::new());
            let (task, handle) = Task::with_handle::<()>(move || resume_unwind(payload));
            let runner = spawn(move || task.run());
            match joined {
                true => assert!(matches!(handle.join(), Err(JoinError::Panicked(_)))),
                false => drop(handle),
            }
            runner.join().unwrap();
        });
    }
}

#[test]
fn dropping_a_task_settles_its_handle() {
    for cancel_too in [true, false] {
        explore(5, move || {
            let (task, handle) = Task::with_handle(job());
            spawn(move || drop(task));
            if cancel_too {
                handle.cancel();
            }
            assert!(matches!(handle.join(), Err(JoinError::Cancelled)));
        });
    }
}

#[test]
fn the_last_waker_to_poll_is_woken() {
    struct Opener(Gate);
    impl Wake for Opener {
        fn wake(self: Arc<Self>) {
            self.0.open();
        }
    }

    explore(4, || {
        let (task, mut handle) = Task::with_handle(job());
        spawn(move || task.run());
        let woken = Gate::default();
        let last = Waker::from(Arc::new(Opener(woken.clone())));
        let mut poll = |waker| match Pin::new(&mut handle).poll(&mut Context::from_waker(waker)) {
            Poll::Ready(result) => result.is_ok(),
            Poll::Pending => false,
        };
        if !(poll(Waker::noop()) || poll(&last)) {
            woken.pass();
            assert!(poll(&last));
        }
    });
}

/// A waker whose clones and wake-ups are counted.
#[derive(Default)]
struct Bell {
    rung: Gate,
    rings: Count,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.rings.add();
        self.rung.open();
    }
}

impl Bell {
    fn new() -> Arc<Self> {
        Arc::default()
    }

    fn poll<T>(self: &Arc<Self>, handle: &mut TaskHandle<T>) -> Poll<Result<T, JoinError>> {
        Pin::new(handle).poll(&mut Context::from_waker(&self.clone().into()))
    }

    /// How often it was woken, once every clone should be gone.
    fn rings(self: Arc<Self>) -> usize {
        let bell = Arc::into_inner(self).expect("a waker has leaked");
        bell.rings.get()
    }
}

#[test]
fn polling_again_races_the_run_and_no_waker_is_lost() {
    explore(5, || {
        let (task, mut handle) = Task::with_handle(job());
        let (first, second) = (Bell::new(), Bell::new());
        assert!(first.poll(&mut handle).is_pending());
        let runner = spawn(move || task.run());
        let pending = second.poll(&mut handle).is_pending();
        if pending {
            second.rung.pass();
            assert!(matches!(second.poll(&mut handle), Poll::Ready(Ok(_))));
        }
        runner.join().unwrap();
        assert!(first.rings() <= usize::from(!pending));
        assert_eq!(second.rings(), usize::from(pending));
    });
}

#[test]
fn dropping_a_polled_handle_races_the_run_and_the_waker_goes_once() {
    explore(5, || {
        let (task, mut handle) = Task::with_handle(job());
        let (bell, runner) = (Bell::new(), spawn(move || task.run()));
        let pending = bell.poll(&mut handle).is_pending();
        drop(handle);
        assert!(runner.join().unwrap().is_some());
        assert!(bell.rings() <= usize::from(pending));
    });
}

#[test]
fn cancelling_a_polled_handle_races_the_run_and_wakes_it_once() {
    explore(5, || {
        let (task, mut handle) = Task::with_handle(job());
        let (bell, runner) = (Bell::new(), spawn(move || task.run()));
        let pending = bell.poll(&mut handle).is_pending();
        let cancelled = handle.cancel() == Cancellation::Cancelled;
        if pending {
            bell.rung.pass();
            let polled = bell.poll(&mut handle).map(|result| result.is_err());
            assert_eq!(polled, Poll::Ready(cancelled));
        }
        assert_eq!(runner.join().unwrap().is_none(), cancelled);
        assert_eq!(bell.rings(), usize::from(pending));
    });
}

#[test]
fn joining_a_polled_handle_races_the_run_and_both_are_woken() {
    explore(4, || {
        let (task, mut handle) = Task::with_handle(job());
        let bell = Bell::new();
        assert!(bell.poll(&mut handle).is_pending());
        let runner = spawn(move || task.run());
        handle.join().unwrap();
        runner.join().unwrap();
        assert_eq!(bell.rings(), 1);
    });
}

#[test]
fn cancel_wakes_a_sleeping_task_and_spares_the_next() {
    explore(4, || {
        let (task, handle) = Task::with_handle(|| interrupt::sleep(FOR_EVER));
        let runner = spawn(move || {
            task.run();
            Task::new(|| assert!(!interrupt::is_interrupted())).run();
        });
        match handle.cancel() {
            Cancellation::Cancelled => assert!(handle.is_cancelled()),
            Cancellation::Interrupted => assert!(handle.join().unwrap().is_err()),
            Cancellation::TooLate => panic!("the task cannot end by itself"),
        }
        runner.join().unwrap();
    });
}

#[test]
fn an_interrupt_callback_runs_once() {
    explore(4, || {
        let (called, calls) = (Gate::default(), Count::default());
        let (open, counted) = (called.opener(), calls.clone());
        let callback = move || drop((counted.add(), open()));
        let (task, handle) =
            Task::with_handle(move || interrupt::on_interrupt(callback, || called.pass()));
        let runner = spawn(move || task.run());
        let interrupted = handle.cancel() == Cancellation::Interrupted;
        runner.join().unwrap();
        assert_eq!(calls.get(), usize::from(interrupted));
    });
}

#[test]
fn a_periodic_task_starts_no_run_after_its_cancel() {
    explore(5, || {
        let (runs, capture) = (Count::default(), Probe::new());
        let counted = runs.clone();
        let (task, handle) = Task::periodic(Cadence::fixed_delay(SECOND), move || {
            let _capture = &capture;
            counted.add();
            Repeat::Continue
        })
        .unwrap();
        let run = |task: Task| {
            let mut claimed = task.claim()?;
            claimed.run(&[], || {});
            claimed.unclaim().ok()
        };
        let runner = spawn(move || run(task).and_then(run));
        let under_way = handle.cancel() == Cancellation::Interrupted;
        let most_runs = runs.get() + usize::from(under_way);
        assert!(matches!(handle.join(), Err(JoinError::Cancelled)));
        assert!(runner.join().unwrap().is_none_or(|task| task.is_vacant()));
        assert!(runs.get() <= most_runs);
    });
}
