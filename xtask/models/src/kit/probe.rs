//! Values that must be dropped exactly once, and tasks made of them.

use std::cell::Cell;

// A checker runs all of a model's threads on one OS thread, so they share this.
std::thread_local!(static ALIVE: Cell<usize> = const { Cell::new(0) });

#[derive(Debug)]
pub(crate) struct Probe(());

impl Probe {
    pub(crate) fn new() -> Self {
        ALIVE.set(ALIVE.get() + 1);
        Self(())
    }

    pub(crate) fn alive() -> usize {
        ALIVE.get()
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get().checked_sub(1).expect("dropped twice"));
    }
}

/// A task with a probe for its capture and another for its result.
pub(crate) fn job_that<F: FnOnce() + Send>(work: F) -> impl FnOnce() -> Probe + Send {
    let capture = Probe::new();
    move || {
        let _capture = capture;
        work();
        Probe::new()
    }
}

pub(crate) fn job() -> impl FnOnce() -> Probe + Send {
    job_that(|| {})
}
