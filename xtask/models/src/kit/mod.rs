//! What the models share.
//!
//! Whatever only observes uses `std`'s atomics. The checker does not see those, so they add no
//! schedules and order nothing.

mod pools;
mod probe;
#[cfg_attr(pool_loom, path = "loom.rs")]
#[cfg_attr(pool_shuttle, path = "shuttle.rs")]
mod search;

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Once};
use std::{env, io, panic, process};

pub(crate) use pool_api::sync::advance_clock;
use pool_api::sync::reset_clock;
pub(crate) use pool_api::sync::thread::{spawn, yield_now};

pub(crate) use self::pools::*;
pub(crate) use self::probe::{Probe, job, job_that};
pub(crate) use self::search::unexplored;
use self::search::{Condvar, Mutex};

/// Runs `model` under many schedules, and after each checks that every [`Probe`] was dropped.
///
/// `preemptions` is loom's bound: the most that the model can afford in CI. `POOL_MODELS_DEEPER`
/// adds to it.
pub(crate) fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    exit_on_panic();
    let deeper = env::var("POOL_MODELS_DEEPER").map_or(0, |levels| {
        levels.parse().expect("POOL_MODELS_DEEPER is a number")
    });
    let schedules = Count::default();
    let counted = schedules.clone();
    search::run(preemptions, deeper, move || {
        model();
        assert_eq!(Probe::alive(), 0, "closures or results were not dropped");
        reset_clock();
        counted.add();
    });
    println!("{} schedules", schedules.get());
}

/// The pool contains panics, so it would swallow a failed assertion in a task, or the checker's
/// report of a deadlock. A model that means to panic uses `resume_unwind`, which calls no hook.
fn exit_on_panic() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        panic::set_hook(Box::new(|panic| {
            let test = std::thread::current();
            let name = test.name().unwrap_or_default();
            // Not `eprintln!`: the test harness would capture that, and never get to print it.
            let _ = writeln!(io::stderr(), "\nmodel {name} FAILED: {panic}");
            process::exit(101);
        }));
    });
}

/// How often something has happened.
#[derive(Clone, Default)]
pub(crate) struct Count(Arc<AtomicUsize>);

impl Count {
    /// Returns the new count.
    pub(crate) fn add(&self) -> usize {
        self.0.fetch_add(1, Relaxed) + 1
    }

    pub(crate) fn get(&self) -> usize {
        self.0.load(Relaxed)
    }
}

/// Blocks threads until it is opened. It shares no code with the waits under test.
#[derive(Clone, Default)]
pub(crate) struct Gate(Arc<(Mutex<bool>, Condvar)>);

impl Gate {
    pub(crate) fn open(&self) {
        let (open, opened) = &*self.0;
        *open.lock().unwrap() = true;
        opened.notify_all();
    }

    pub(crate) fn pass(&self) {
        let (open, opened) = &*self.0;
        let mut open = open.lock().unwrap();
        while !*open {
            open = opened.wait(open).unwrap();
        }
    }

    /// A task that blocks until the gate is open.
    pub(crate) fn waiter(&self) -> impl FnOnce() -> Probe + Send + use<> {
        let gate = self.clone();
        job_that(move || gate.pass())
    }

    /// A task that opens the gate.
    pub(crate) fn opener(&self) -> impl FnOnce() -> Probe + Send + use<> {
        let gate = self.clone();
        job_that(move || gate.open())
    }
}
