//! Waiting for a future on a thread.

use std::cell::Cell;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use crate::sync::{Parker, Unparker, thread_local};
use crate::{Moment, interrupt};

/// Why [`block_on`] gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    /// The deadline passed.
    TimedOut,
    /// The waiting task was interrupted.
    Interrupted,
}

/// Blocks until `future` is ready, `deadline` passes, or the current task is interrupted. A future
/// that is ready wins over both.
pub fn block_on<F: Future>(future: F, deadline: Moment) -> Result<F::Output, Stopped> {
    let mut future = pin!(future);
    Sleeper::with(|sleeper| {
        interrupt::listening(&sleeper.waker, || {
            loop {
                if let Poll::Ready(output) = future.as_mut().poll(&mut sleeper.context()) {
                    return Ok(output);
                }
                if interrupt::is_interrupted() {
                    return Err(Stopped::Interrupted);
                }
                if deadline != Moment::NEVER && deadline.remaining().is_zero() {
                    return Err(Stopped::TimedOut);
                }
                park_until(&sleeper.parker, deadline);
            }
        })
    })
}

/// Blocks until `future` is ready, even in an interrupted task.
pub fn block_on_uninterrupted<F: Future>(future: F) -> F::Output {
    interrupt::shielded(|| block_on(future, Moment::NEVER)).expect("nothing can stop this wait")
}

/// Parks once, until `deadline` at the latest.
#[doc(hidden)]
pub fn park_until(parker: &Parker, deadline: Moment) {
    match deadline {
        Moment::NEVER => parker.park(),
        deadline => parker.park_timeout(deadline.remaining()),
    }
}

/// A parker of our own, because user code can consume the token of `std::thread::park`.
struct Sleeper {
    parker: Parker,
    waker: Waker,
}

struct Unpark(Unparker);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Sleeper {
    /// Lends the thread's sleeper, or a new one to a nested wait or a thread-local's destructor.
    fn with<R>(wait: impl FnOnce(&Self) -> R) -> R {
        thread_local!(static SPARE: Cell<Option<Sleeper>> = const { Cell::new(None) });
        let spare = SPARE.try_with(Cell::take).ok().flatten();
        let sleeper = spare.unwrap_or_else(Self::new);
        let output = wait(&sleeper);
        let _ = SPARE.try_with(|spare| spare.set(Some(sleeper)));
        output
    }

    fn new() -> Self {
        let parker = Parker::new();
        let waker = Arc::new(Unpark(parker.unparker().clone())).into();
        Self { parker, waker }
    }

    fn context(&self) -> Context<'_> {
        Context::from_waker(&self.waker)
    }
}
