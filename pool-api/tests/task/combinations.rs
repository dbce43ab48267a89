//! Every kind of panic, crossed with every order of cancelling, running and dropping.

use std::panic::resume_unwind;
use std::pin::Pin;
use std::sync::{Arc, Barrier, Mutex};
use std::task::{Context, Waker};
use std::thread;

use pool_api::{Cancellation, JoinError, Task, TaskHandle, Unrun, interrupt};

use crate::support::{Alarm, Counter, Token};

/// What panics.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Panic {
    Nothing,
    Body,
    /// The body, and then the destructor of what it threw.
    Payload,
    CaptureDrop,
    OutputDrop,
    Waker,
}

/// What the executor does with the task.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Run,
    Dropped,
    Discarded,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum When {
    BeforeItsFate,
    WhileItRuns,
    /// After the run, before the executor publishes the outcome.
    BeforeItSettles,
    AfterItSettles,
    Never,
}

const PANICS: [Panic; 6] = {
    use Panic::*;
    [Nothing, Body, Payload, CaptureDrop, OutputDrop, Waker]
};
const FATES: [Fate; 3] = [Fate::Run, Fate::Dropped, Fate::Discarded];
const WHENS: [When; 5] = {
    use When::*;
    [
        BeforeItsFate,
        WhileItRuns,
        BeforeItSettles,
        AfterItSettles,
        Never,
    ]
};

/// How often each thing has happened to one task.
#[derive(Clone, Default)]
struct Counts {
    runs: Counter,
    interrupts: Counter,
    capture_drops: Counter,
    /// Of the output, or of the panic payload that takes its place.
    result_drops: Counter,
}

fn task(
    panic: Panic,
    counts: &Counts,
    midway: impl FnOnce() + Send + 'static,
) -> (Task, TaskHandle<Token>) {
    let capture = counts.capture_drops.token(panic == Panic::CaptureDrop);
    let counts = counts.clone();
    Task::with_handle(move || {
        counts.runs.add();
        midway();
        interrupt::is_interrupted().then(|| counts.interrupts.add());
        drop(capture);
        let explodes = matches!(panic, Panic::Payload | Panic::OutputDrop);
        let result = counts.result_drops.token(explodes);
        match panic {
            Panic::Body | Panic::Payload => resume_unwind(Box::new(result)),
            _ => result,
        }
    })
}

/// Joins a settled handle, drops its result harmlessly, and says how the task ended.
fn ending(handle: TaskHandle<Token>) -> &'static str {
    assert!(handle.is_done());
    match handle.join() {
        Ok(output) => {
            output.defuse();
            "returned"
        }
        Err(JoinError::Panicked(panic)) => {
            if let Ok(token) = panic.into_payload().downcast::<Token>() {
                token.defuse();
            }
            "panicked"
        }
        Err(JoinError::Cancelled) => "cancelled",
        Err(JoinError::Discarded) => "discarded",
        Err(other) => panic!("{other}"),
    }
}

fn ending_of_a_run(panic: Panic) -> &'static str {
    match panic {
        Panic::Body | Panic::Payload | Panic::CaptureDrop => "panicked",
        Panic::Nothing | Panic::OutputDrop | Panic::Waker => "returned",
    }
}

/// The handle's owner, who cancels and drops it at the given times.
#[derive(Clone)]
struct Owner {
    handle: Arc<Mutex<Option<TaskHandle<Token>>>>,
    answer: Arc<Mutex<Option<Cancellation>>>,
    cancel: When,
    detach: When,
}

impl Owner {
    fn act(&self, now: When) {
        let mut handle = self.handle.lock().unwrap();
        if now == self.cancel {
            *self.answer.lock().unwrap() = handle.as_ref().map(TaskHandle::cancel);
        }
        if now == self.detach {
            *handle = None;
        }
    }
}

fn check(panic: Panic, fate: Fate, cancel: When, detach: When, named: bool) {
    let (counts, wakes) = (Counts::default(), Counter::default());
    let owner = Owner {
        handle: Arc::default(),
        answer: Arc::default(),
        cancel,
        detach,
    };
    let inside = owner.clone();
    let (task, mut handle) = task(panic, &counts, move || inside.act(When::WhileItRuns));
    let task = if named { task.named("crossed") } else { task };
    let alarm = Arc::new(Alarm {
        wakes: wakes.clone(),
        explodes: panic == Panic::Waker,
    });
    let waker = Waker::from(alarm.clone());
    let polled = Pin::new(&mut handle).poll(&mut Context::from_waker(&waker));
    assert!(polled.is_pending());
    *owner.handle.lock().unwrap() = Some(handle);

    owner.act(When::BeforeItsFate);
    let cancelled = cancel == When::BeforeItsFate;
    assert_eq!(counts.capture_drops.get(), usize::from(cancelled));
    match fate {
        Fate::Dropped => drop(task),
        Fate::Discarded => drop(task.claim().map(|task| task.abandon(Unrun::Discarded))),
        Fate::Run => drop(task.claim().map(|mut task| {
            task.run(&[], || {});
            owner.act(When::BeforeItSettles);
        })),
    }
    let ran = fate == Fate::Run && !cancelled;
    let made_a_result = usize::from(ran && panic != Panic::CaptureDrop);
    assert_eq!(counts.runs.get(), usize::from(ran));
    assert_eq!(counts.capture_drops.get(), 1);
    let interrupted = ran && cancel == When::WhileItRuns;
    assert_eq!(counts.interrupts.get(), usize::from(interrupted));
    let unwanted = detach < When::AfterItSettles;
    assert_eq!(
        counts.result_drops.get(),
        made_a_result * usize::from(unwanted)
    );
    assert!(wakes.get() <= 1 && (unwanted || wakes.get() == 1));

    owner.act(When::AfterItSettles);
    let answer = match cancel {
        When::BeforeItsFate => Some(Cancellation::Cancelled),
        When::WhileItRuns | When::BeforeItSettles => Some(Cancellation::Interrupted),
        When::AfterItSettles => Some(Cancellation::TooLate),
        When::Never => None,
    };
    assert_eq!(*owner.answer.lock().unwrap(), answer);
    if let Some(handle) = owner.handle.lock().unwrap().take() {
        let expected = match fate {
            _ if ran => ending_of_a_run(panic),
            Fate::Discarded if !cancelled => "discarded",
            _ => "cancelled",
        };
        assert_eq!(handle.is_cancelled(), expected == "cancelled");
        assert_eq!(ending(handle), expected);
    }
    assert_eq!(counts.result_drops.get(), made_a_result);
    assert_eq!(counts.capture_drops.get(), 1);
    drop(waker);
    assert_eq!(Arc::strong_count(&alarm), 1, "a waker has leaked");
}

/// The times of a cancel and of a drop of the handle that can happen to a task with this fate.
fn orders(fate: Fate) -> impl Iterator<Item = (When, When)> {
    let pairs = WHENS.into_iter().flat_map(|c| WHENS.map(|d| (c, d)));
    pairs.filter(move |&(cancel, detach)| {
        let runs = fate == Fate::Run && cancel != When::BeforeItsFate;
        let comes = |when| runs || !matches!(when, When::WhileItRuns | When::BeforeItSettles);
        comes(cancel) && comes(detach) && (cancel <= detach || cancel == When::Never)
    })
}

#[test]
fn each_panic_and_order_of_cancel_and_drop_runs_and_drops_everything_exactly_once() {
    for (panic, fate) in PANICS.into_iter().flat_map(|p| FATES.map(|f| (p, f))) {
        for (cancel, detach) in orders(fate) {
            println!("{panic:?} panics, {fate:?}, cancel {cancel:?}, detach {detach:?}");
            check(panic, fate, cancel, detach, false);
            check(panic, fate, cancel, detach, true);
        }
    }
}

#[test]
fn a_run_that_races_a_cancel_and_a_drop_happens_exactly_when_the_cancel_lost() {
    for (panic, round) in PANICS
        .into_iter()
        .flat_map(|p| (0..50).map(move |n| (p, n)))
    {
        let (counts, both) = (Counts::default(), Barrier::new(2));
        let (task, handle) = task(panic, &counts, || {});
        let (answer, kept) = thread::scope(|scope| {
            scope.spawn(|| (both.wait(), task.run()));
            both.wait();
            (0..round % 5).for_each(|_| thread::yield_now());
            (handle.cancel(), (round % 2 == 0).then_some(handle))
        });
        let ran = answer != Cancellation::Cancelled;
        if let Some(handle) = kept {
            let expected = if ran {
                ending_of_a_run(panic)
            } else {
                "cancelled"
            };
            assert_eq!(ending(handle), expected);
        }
        let results = usize::from(ran && panic != Panic::CaptureDrop);
        assert_eq!(
            (counts.runs.get(), counts.capture_drops.get()),
            (ran.into(), 1)
        );
        assert_eq!(counts.result_drops.get(), results);
    }
}
