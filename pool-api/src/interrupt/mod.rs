//! Asking a running task to stop.
//!
//! A task is interrupted when its handle is cancelled, when it passes its run limit, and by
//! `shutdown_now`. Nothing is forced: the task polls [`is_interrupted`], sleeps in [`sleep`], or
//! arranges with [`on_interrupt`] to be shaken out of a blocking call. This library's own waits end
//! early too.
//!
//! An interrupt stays set until the task ends, and belongs to that task alone. It reaches neither a
//! later task nor one that runs inside it.
//!
//! ```
//! use pool_api::interrupt::{self, Interrupted};
//!
//! fn count_primes(below: u64) -> Result<usize, Interrupted> {
//!     let mut primes = 0;
//!     for n in 2..below {
//!         interrupt::check()?;
//!         primes += usize::from((2..=n.isqrt()).all(|d| n % d != 0));
//!     }
//!     Ok(primes)
//! }
//! assert_eq!(count_primes(100), Ok(25));
//! ```

mod frame;

use std::future::pending;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

pub(crate) use frame::Frame;

use crate::Moment;
use crate::sync::Mutex;
use crate::sync::atomic::{AtomicBool, Ordering};
use crate::unwind::contain;
use crate::wait::{Stopped, WakeList, block_on};

/// The current task has been interrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the task was interrupted")]
#[doc(alias = "InterruptedException")]
pub struct Interrupted;

/// Whether the current task has been asked to stop. Outside a task it is false.
#[doc(alias = "isInterrupted", alias = "interrupted")]
#[inline]
pub fn is_interrupted() -> bool {
    Frame::current(Frame::is_interrupted)
}

/// [`is_interrupted`] for use with `?`.
#[inline]
pub fn check() -> Result<(), Interrupted> {
    if is_interrupted() {
        Err(Interrupted)
    } else {
        Ok(())
    }
}

/// Sleeps for `duration`, or until the current task is interrupted.
pub fn sleep(duration: Duration) -> Result<(), Interrupted> {
    match block_on(pending::<()>(), Moment::after(duration)) {
        Err(Stopped::Interrupted) => Err(Interrupted),
        _ => Ok(()),
    }
}

/// Runs `body`, and calls `callback` once if the current task is interrupted before `body` ends.
///
/// The callback runs on the interrupting thread, or here and first if the interrupt came earlier.
/// It should be quick: close the socket that `body` reads, say. One that has begun may still be
/// running when this function returns. Its panic is logged, and goes no further.
pub fn on_interrupt<R>(callback: impl FnOnce() + Send + 'static, body: impl FnOnce() -> R) -> R {
    let waker = Waker::from(Arc::new(Callback(Mutex::new(Some(callback)))));
    let value = listening(&waker, || {
        if is_interrupted() {
            waker.wake_by_ref();
        }
        body()
    });
    // A panic while returning would leak the value.
    contain("an interrupt callback's destructor", || drop(waker));
    value
}

/// Runs `body` as if the current task could not be interrupted: for clean-up that has to wait.
pub fn shielded<R>(body: impl FnOnce() -> R) -> R {
    Frame::NONE.enter(body)
}

/// Runs `body`, and wakes `waker` if the current task is interrupted meanwhile.
pub(crate) fn listening<R>(waker: &Waker, body: impl FnOnce() -> R) -> R {
    Frame::current(|frame| {
        let _listeners = frame.listen(waker);
        body()
    })
}

struct Callback<F>(Mutex<Option<F>>);

impl<F: FnOnce() + Send> Wake for Callback<F> {
    fn wake(self: Arc<Self>) {
        let callback = self.0.lock().take();
        if let Some(callback) = callback {
            contain("an interrupt callback", callback);
        }
    }
}

/// An executor's means to interrupt the tasks that it [runs under](crate::host::Claimed::run) it.
#[derive(Debug, Default)]
pub struct Interrupt {
    raised: AtomicBool,
    waiters: WakeList,
}

impl Interrupt {
    /// Interrupts those tasks, now and in future. It runs their callbacks, so hold no lock.
    pub fn raise(&self) {
        self.raised.store(true, Ordering::Release);
        self.waiters.wake_all();
    }

    /// Whether [`raise`](Self::raise) has been called.
    #[inline]
    pub fn is_raised(&self) -> bool {
        self.raised.load(Ordering::Acquire)
    }
}
