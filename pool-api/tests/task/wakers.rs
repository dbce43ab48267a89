//! What becomes of the waker that polling a handle leaves behind.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::{Arc, Barrier, Mutex, Weak};
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};
use std::time::Duration;
use std::{mem, thread};

use pool_api::host::{Awaited, Host, Registration, TaskKey, WorkerRole};
use pool_api::wait::Help;
use pool_api::{Cadence, Cancellation, JoinError, Repeat, Task, TaskHandle, TaskInfo, Unrun};

use self::Call::{Cloned, Dropped, Woken};
use crate::support::{Counter, boom};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Cloned,
    /// By value, which uses the clone up.
    Woken,
    Dropped,
}

type Reaction = (Call, Box<dyn FnOnce() + Send>);

/// A waker that records every call. `Wake` would show neither clones nor drops.
#[derive(Default)]
struct Spy {
    calls: Mutex<Vec<Call>>,
    reaction: Mutex<Option<Reaction>>,
}

static VTABLE: RawWakerVTable = RawWakerVTable::new(
    |spy| {
        Spy::record(spy, Cloned);
        RawWaker::new(spy, &VTABLE)
    },
    |spy| Spy::record(spy, Woken),
    |_| unreachable!("a waker that is owned is woken by value"),
    |spy| Spy::record(spy, Dropped),
);

impl Spy {
    /// It is never freed, so a waker that is used twice fails an assertion and corrupts nothing.
    fn new() -> &'static Self {
        // Kept in a static, so that a leak checker does not take the spies for leaks.
        static SPIES: Mutex<Vec<&Spy>> = Mutex::new(Vec::new());
        let spy: &Self = Box::leak(Box::default());
        SPIES.lock().unwrap().push(spy);
        spy
    }

    /// A spy that runs `reaction` inside the first such `call`.
    fn on(call: Call, reaction: impl FnOnce() + Send + 'static) -> &'static Self {
        let spy = Self::new();
        *spy.reaction.lock().unwrap() = Some((call, Box::new(reaction)));
        spy
    }

    fn record(spy: *const (), call: Call) {
        // SAFETY: `poll` made the pointer from a `&'static Spy`.
        let spy = unsafe { &*spy.cast::<Self>() };
        spy.calls.lock().unwrap().push(call);
        let reaction = spy.reaction.lock().unwrap().take_if(|on| on.0 == call);
        if let Some((_, reaction)) = reaction {
            reaction();
        }
    }

    fn poll<F: Future + Unpin>(&'static self, future: &mut F) -> Poll<F::Output> {
        // SAFETY: the table's functions need only a `&'static Spy`, which is `Sync`.
        let waker = unsafe { Waker::new(std::ptr::from_ref(self).cast(), &VTABLE) };
        let waker = mem::ManuallyDrop::new(waker);
        Pin::new(future).poll(&mut Context::from_waker(&waker))
    }

    fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

/// A task that gives 7, and its handle, which `spy` has polled.
fn awaited_by(spy: &'static Spy) -> (Task, TaskHandle<i32>) {
    let (task, mut handle) = Task::with_handle(|| 7);
    assert!(spy.poll(&mut handle).is_pending());
    assert_eq!(spy.calls(), [Cloned]);
    (task, handle)
}

#[test]
fn every_way_to_settle_wakes_once() {
    let endings: [fn(Task, &TaskHandle<i32>); 5] = [
        |task, _| drop(task.run()),
        |task, _| drop(task),
        |task, _| drop(task.claim()),
        |task, _| task.claim().unwrap().abandon(Unrun::Discarded),
        |_task, handle| assert!(handle.cancel_if_waiting()),
    ];
    for end in endings {
        for taken in [true, false] {
            let spy = Spy::new();
            let (task, mut handle) = awaited_by(spy);
            end(task, &handle);
            assert_eq!(spy.calls(), [Cloned, Woken]);
            assert!(!taken || spy.poll(&mut handle).is_ready());
            drop(handle);
            assert_eq!(spy.calls(), [Cloned, Woken]);
        }
    }
}

#[test]
fn polling_a_settled_handle_leaves_the_waker_alone() {
    let (spy, (task, mut handle)) = (Spy::new(), Task::with_handle(|| 7));
    task.run();
    assert!(matches!(spy.poll(&mut handle), Poll::Ready(Ok(7))));
    assert_eq!(spy.calls(), []);
}

#[test]
fn polling_again_drops_the_waker_before() {
    let (stale, latest) = (Spy::new(), Spy::new());
    let (task, mut handle) = awaited_by(stale);
    assert!(latest.poll(&mut handle).is_pending() && latest.poll(&mut handle).is_pending());
    task.run();
    assert_eq!(stale.calls(), [Cloned, Dropped]);
    assert_eq!(latest.calls(), [Cloned, Cloned, Dropped, Woken]);
}

#[test]
fn dropping_the_handle_drops_the_waker_at_once() {
    let spy = Spy::new();
    let (task, handle) = awaited_by(spy);
    drop(handle);
    assert_eq!(spy.calls(), [Cloned, Dropped]);
    assert!(task.run().is_some());
    assert_eq!(spy.calls(), [Cloned, Dropped]);
}

#[test]
fn a_forgotten_handle_does_not_leak_the_waker() {
    // A static forgets as well as `mem::forget`, and a leak checker does not mind it.
    static FORGOTTEN: Mutex<Option<TaskHandle<i32>>> = Mutex::new(None);
    let spy = Spy::new();
    let (task, handle) = awaited_by(spy);
    *FORGOTTEN.lock().unwrap() = Some(handle);
    task.run();
    assert_eq!(spy.calls(), [Cloned, Woken]);
}

#[test]
fn a_polled_handle_can_still_be_joined() {
    let spy = Spy::new();
    let (task, handle) = awaited_by(spy);
    let handle = handle.try_join().unwrap_err();
    assert_eq!(spy.calls(), [Cloned]);
    let runner = thread::spawn(|| task.run());
    assert_eq!(handle.join().unwrap(), 7);
    runner.join().unwrap();
    assert_eq!(spy.calls(), [Cloned, Woken]);
}

#[test]
fn an_interrupt_does_not_wake_the_awaiter() {
    let spy = Spy::new();
    let (task, handle) = awaited_by(spy);
    let mut claimed = task.claim().unwrap();
    assert_eq!(handle.cancel(), Cancellation::Interrupted);
    claimed.run(&[], || {});
    assert_eq!(spy.calls(), [Cloned]);
    drop(claimed);
    assert_eq!(spy.calls(), [Cloned, Woken]);
}

#[test]
fn a_periodic_task_keeps_the_waker_until_its_series_ends() {
    let mut plan = [Repeat::Continue, Repeat::Continue, Repeat::Stop].into_iter();
    let cadence = Cadence::fixed_delay(Duration::from_secs(1));
    let (mut task, mut handle) = Task::periodic(cadence, move || plan.next().unwrap()).unwrap();
    let spy = Spy::new();
    assert!(spy.poll(&mut handle).is_pending());
    for _ in 0..2 {
        let mut claimed = task.claim().unwrap();
        claimed.run(&[], || {});
        task = claimed.unclaim().unwrap();
        assert_eq!(spy.calls(), [Cloned]);
    }
    task.run();
    assert!(matches!(spy.poll(&mut handle), Poll::Ready(Ok(()))));
    assert_eq!(spy.calls(), [Cloned, Woken]);
}

#[test]
fn a_helper_that_runs_the_task_wakes_once() {
    struct Nobody;
    impl Host for Nobody {
        fn cancelled(&self, _: TaskKey, _: TaskInfo<'_>) {}
    }
    fn run(awaited: &Awaited<'_>) -> Help {
        awaited.claim().unwrap().run(&[], || {});
        Help::Ran
    }

    let (spy, registration) = (Spy::new(), Registration::new(Weak::<Nobody>::new()));
    let (task, handle) = awaited_by(spy);
    assert!(task.adopt(registration.id()));
    WorkerRole::replace(Some(WorkerRole {
        host: registration.id(),
        help: run,
        blocked: |_| {},
    }));
    assert_eq!(handle.join().unwrap(), 7);
    WorkerRole::replace(None);
    assert_eq!(task.run(), None);
    assert_eq!(spy.calls(), [Cloned, Woken]);
}

#[test]
fn a_clone_that_panics_leaves_the_waker_before_in_place() {
    let (first, second) = (Spy::new(), Spy::on(Cloned, boom));
    let (task, mut handle) = awaited_by(first);
    assert!(catch_unwind(AssertUnwindSafe(|| second.poll(&mut handle))).is_err());
    task.run();
    assert_eq!(first.calls(), [Cloned, Woken]);
    assert_eq!(second.calls(), [Cloned]);
}

#[test]
fn a_wake_that_panics_keeps_no_other_waiter_asleep() {
    let (awaiter, waiter) = (Spy::on(Woken, boom), Spy::new());
    let (task, handle) = awaited_by(awaiter);
    let mut settled = pin!(handle.settled());
    assert!(waiter.poll(&mut settled).is_pending());
    task.run();
    assert_eq!(awaiter.calls(), [Cloned, Woken]);
    assert_eq!(waiter.calls(), [Cloned, Woken]);
}

#[test]
fn a_displaced_waker_that_explodes_does_not_reach_the_next_to_poll() {
    let (stale, latest) = (Spy::on(Dropped, boom), Spy::new());
    let (task, mut handle) = awaited_by(stale);
    assert!(latest.poll(&mut handle).is_pending());
    task.run();
    assert_eq!(stale.calls(), [Cloned, Dropped]);
    assert_eq!(latest.calls(), [Cloned, Woken]);
}

#[test]
fn a_waker_that_explodes_does_not_reach_whoever_drops_the_handle() {
    let spy = Spy::on(Dropped, boom);
    let (task, handle) = awaited_by(spy);
    drop(handle);
    assert!(task.run().is_some());
    assert_eq!(spy.calls(), [Cloned, Dropped]);
}

#[test]
fn a_waker_that_comes_too_late_and_explodes_does_not_keep_the_value_back() {
    let (first, late) = (Spy::new(), Spy::new());
    let (task, mut handle) = awaited_by(first);
    let run_and_arm = move || {
        task.run();
        *late.reaction.lock().unwrap() = Some((Dropped, Box::new(boom)));
    };
    *late.reaction.lock().unwrap() = Some((Cloned, Box::new(run_and_arm)));
    assert!(matches!(late.poll(&mut handle), Poll::Ready(Ok(7))));
    assert_eq!(first.calls(), [Cloned, Woken]);
    assert_eq!(late.calls(), [Cloned, Dropped]);
}

#[test]
fn wakers_that_explode_do_not_reach_whoever_polls_or_drops_a_wait() {
    let spies = [(); 2].map(|()| Spy::on(Dropped, boom));
    let (_task, handle) = Task::with_handle(|| 7);
    let mut settled = Box::pin(handle.settled());
    assert!(spies.iter().all(|spy| spy.poll(&mut settled).is_pending()));
    drop(settled);
    assert_eq!(spies.map(Spy::calls), [[Cloned, Dropped]; 2]);
}

#[test]
fn a_wake_may_poll_the_handle_or_drop_it() {
    for polls in [true, false] {
        let (drops, values) = (Counter::default(), Counter::default());
        let (output, counted) = (drops.token(false), values.clone());
        let (task, handle) = Task::with_handle(|| output);
        let home = Arc::new(Mutex::new(Some(handle)));
        let shared = home.clone();
        let spy = Spy::on(Woken, move || {
            let mut handle = shared.lock().unwrap().take().unwrap();
            if polls && matches!(Spy::new().poll(&mut handle), Poll::Ready(Ok(_))) {
                counted.add();
            }
        });
        let polled = spy.poll(home.lock().unwrap().as_mut().unwrap());
        assert!(polled.is_pending());
        task.run();
        assert_eq!((drops.get(), values.get()), (1, usize::from(polls)));
        assert_eq!(spy.calls(), [Cloned, Woken]);
    }
}

#[test]
fn a_displaced_waker_may_drop_the_task() {
    let (task, mut handle) = Task::with_handle(|| 7);
    let (stale, latest) = (Spy::on(Dropped, || drop(task)), Spy::new());
    assert!(stale.poll(&mut handle).is_pending() && latest.poll(&mut handle).is_pending());
    assert_eq!(stale.calls(), [Cloned, Dropped]);
    assert_eq!(latest.calls(), [Cloned, Woken]);
    assert!(matches!(handle.join(), Err(JoinError::Cancelled)));
}

#[test]
fn the_waker_of_a_dropped_handle_may_run_the_task() {
    let drops = Counter::default();
    let output = drops.token(false);
    let (task, mut handle) = Task::with_handle(|| output);
    let spy = Spy::on(Dropped, || drop(task.run()));
    assert!(spy.poll(&mut handle).is_pending());
    drop(handle);
    assert_eq!((spy.calls(), drops.get()), (vec![Cloned, Dropped], 1));
}

#[test]
fn the_value_can_be_taken_while_the_wake_is_under_way() {
    let barrier = Arc::new(Barrier::new(2));
    let shared = barrier.clone();
    let spy = Spy::on(Woken, move || {
        shared.wait();
        shared.wait();
    });
    let (task, mut handle) = awaited_by(spy);
    let runner = thread::spawn(|| task.run());
    barrier.wait();
    let polled = spy.poll(&mut handle);
    drop(handle);
    barrier.wait();
    runner.join().unwrap();
    assert!(matches!(polled, Poll::Ready(Ok(7))));
    assert_eq!(spy.calls(), [Cloned, Woken]);
}

#[test]
fn a_handle_and_its_waits_can_move_between_threads() {
    fn is_portable<T: Send + Sync + Unpin>(_: &T) {}
    let (_task, handle) = Task::with_handle(|| std::cell::Cell::new(std::marker::PhantomPinned));
    is_portable(&handle);
    is_portable(&Box::pin(handle.settled()));
}
