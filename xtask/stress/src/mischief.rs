//! Chance, delays and planned panics.

use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{hint, io};

use pool_executors::ThreadSpec;

/// Longer than any run.
pub(crate) const DISTANT: Duration = Duration::from_secs(1 << 30);

pub(crate) fn one_in(n: u32) -> bool {
    fastrand::u32(..n) == 0
}

pub(crate) fn pick<T, const N: usize>(options: [T; N]) -> T {
    fastrand::choice(options).expect("there is something to pick")
}

/// Up to a millisecond, and as likely to be a few microseconds as a few hundred.
pub(crate) fn moment() -> Duration {
    Duration::from_nanos(fastrand::u64(1..1 << fastrand::u32(10..=20)))
}

/// Shifts this thread against the others: mostly by about as long as an idle worker spins.
pub(crate) fn jitter() {
    match fastrand::u8(..16) {
        0 => thread::sleep(moment()),
        1 => thread::yield_now(),
        2..6 => {
            let until = Instant::now() + moment() / 16;
            while Instant::now() < until {
                hint::spin_loop();
            }
        }
        _ => {}
    }
}

/// Waits in a way that wakes no worker. The supervisor ends a wait that is too long.
pub(crate) fn poll_until(mut condition: impl FnMut() -> bool) {
    while !condition() {
        thread::sleep(Duration::from_micros(50));
    }
}

/// The payload of a planned panic: where it was raised. Some panic again when they are dropped.
struct Planned(&'static Location<'static>);

impl Drop for Planned {
    fn drop(&mut self) {
        panic_one_in(8);
    }
}

/// Unwinds without calling the panic hook.
#[track_caller]
pub(crate) fn planned_panic() -> ! {
    resume_unwind(Box::new(Planned(Location::caller())))
}

/// Safe in a destructor, since it does nothing while the thread unwinds.
#[track_caller]
pub(crate) fn panic_one_in(n: u32) {
    if one_in(n) && !thread::panicking() {
        planned_panic();
    }
}

/// Runs code from which a planned panic may rightly escape.
pub(crate) fn swallow(code: impl FnOnce()) {
    let mut result = catch_unwind(AssertUnwindSafe(code));
    while let Err(payload) = result {
        result = catch_unwind(AssertUnwindSafe(|| drop(payload)));
    }
}

/// Runs code that calls into the pool, which must contain every planned panic.
pub(crate) fn contained<R>(code: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(code)).unwrap_or_else(|payload| {
        let Planned(origin) = payload.downcast_ref().expect("no other panic unwinds");
        panic!("the planned panic at {origin} escaped from the pool");
    })
}

/// Wakes its thread, and then may panic.
struct RudeWaker(Thread);

impl Wake for RudeWaker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
        panic_one_in(4);
    }
}

/// Polls `future` once. If it is not ready, this thread will be unparked.
pub(crate) fn poll_once<F: Future + Unpin>(future: &mut F) -> Poll<F::Output> {
    let waker = Waker::from(Arc::new(RudeWaker(thread::current())));
    pin!(future).poll(&mut Context::from_waker(&waker))
}

/// An async runtime that polls only when it is woken, so that a lost wake-up is a hang.
pub(crate) fn block_on<F: Future + Unpin>(mut future: F) -> F::Output {
    loop {
        match poll_once(&mut future) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

/// A thread factory that goes wrong in every way one can.
pub(crate) fn spawn_badly(
    spec: &ThreadSpec,
    body: Box<dyn FnOnce() + Send>,
) -> io::Result<thread::JoinHandle<()>> {
    let failure = || io::Error::other("a planned failure");
    let late = |then: Box<dyn FnOnce() + Send>| {
        spec.builder().spawn(|| {
            jitter();
            then();
        })
    };
    jitter();
    match fastrand::u8(..8) {
        0 | 1 => Err(failure()),
        2 => planned_panic(),
        3 => late(Box::new(|| drop(body))),
        4 => late(body).and(Err(failure())),
        _ => late(body),
    }
}
