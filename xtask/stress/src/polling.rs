//! Waiting for conditions and futures without the pool's help.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use crate::panics::panic_one_in;

/// Waits in a way that wakes no worker. The supervisor ends a wait that is too long.
pub(crate) fn poll_until(mut condition: impl FnMut() -> bool) {
    while !condition() {
        thread::sleep(Duration::from_micros(50));
    }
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
