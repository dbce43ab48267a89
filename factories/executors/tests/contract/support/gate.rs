//! Holding threads at a known point.

use std::sync::{Condvar, Mutex};

use super::*;

/// Stops whoever arrives, through any interrupt, until it is opened or dropped. Declare it after
/// the pool, so that it opens before the pool's drop waits.
#[derive(Default)]
pub(crate) struct Gate(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    arrivals: usize,
    open: bool,
}

impl Gate {
    /// A closure that arrives, and waits for the gate to open.
    pub(crate) fn task(&self) -> impl Fn() + Clone + Send + Sync + use<> {
        let shared = self.0.clone();
        move || {
            let (state, changed) = &*shared;
            let mut state = state.lock().unwrap();
            state.arrivals += 1;
            changed.notify_all();
            drop(changed.wait_while(state, |state| !state.open));
        }
    }

    /// A closure that passes the gate and then does `work`.
    pub(crate) fn then<T, F: FnOnce() -> T>(&self, work: F) -> impl FnOnce() -> T + use<T, F> {
        let pass = self.task();
        move || {
            pass();
            work()
        }
    }

    pub(crate) fn await_arrivals(&self, count: usize) {
        let (state, changed) = &*self.0;
        drop(changed.wait_while(state.lock().unwrap(), |state| state.arrivals < count));
    }

    pub(crate) fn open(&self) {
        let (state, changed) = &*self.0;
        state.lock().unwrap().open = true;
        changed.notify_all();
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.open();
    }
}

/// Keeps `workers` of the pool's workers busy until the gate opens.
pub(crate) fn occupy(pool: &impl Executor, workers: usize) -> Gate {
    let gate = Gate::default();
    for _ in 0..workers {
        pool.execute(gate.task()).unwrap();
    }
    gate.await_arrivals(workers);
    gate
}

/// Grows an idle pool to its maximum size and fills its queue, with tasks held at one gate.
pub(crate) fn saturate(pool: &impl ExecutorService) -> Gate {
    let stats = pool.stats();
    let gate = Gate::default();
    for _ in 0..stats.max_size + stats.queue_capacity.expect("the queue has a bound") {
        pool.try_execute(gate.task()).unwrap();
    }
    gate.await_arrivals(stats.max_size);
    gate
}

/// Submits `work`, and returns once it has begun.
pub(crate) fn start<T: Send + 'static>(
    pool: &impl Executor,
    work: impl FnOnce() -> T + Send + 'static,
) -> TaskHandle<T> {
    let (begins, begun) = mpsc::channel();
    let handle = pool.submit(move || {
        begins.send(()).unwrap();
        work()
    });
    begun.recv().unwrap();
    handle.unwrap()
}
