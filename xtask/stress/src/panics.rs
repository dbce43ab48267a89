//! Planned panics, and where they may and may not come out.

use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::thread;

use crate::chance::one_in;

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
