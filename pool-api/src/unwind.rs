//! Keeps the panics of user code from spreading.

use std::any::Any;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Waker;

pub(crate) type PanicPayload = Box<dyn Any + Send>;

/// Runs user code, and logs a panic in place of unwinding. `what` names the code in the log.
#[inline]
pub fn contain<R>(what: &str, code: impl FnOnce() -> R) -> Option<R> {
    catch(code).map_err(|payload| report(what, payload)).ok()
}

/// A stored waker may belong to another async task than the one that drops it, and may be dropped
/// during a panic, when a second would abort.
pub(crate) fn drop_waker(waker: Waker) {
    contain("a waker's destructor", || drop(waker));
}

#[inline]
pub(crate) fn catch<R>(code: impl FnOnce() -> R) -> Result<R, PanicPayload> {
    catch_unwind(AssertUnwindSafe(code))
}

#[cold]
fn report(what: &str, payload: PanicPayload) {
    let message = into_message(payload);
    log_error(format_args!("{what} panicked: {message}"));
}

/// The logger is user code too.
pub(crate) fn log_error(message: std::fmt::Arguments<'_>) {
    catch(|| log::error!("{message}")).unwrap_or_else(dispose);
}

pub(crate) fn message(payload: &(dyn Any + Send)) -> Box<str> {
    let literal = payload.downcast_ref::<&str>().copied();
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    literal.or(formatted).unwrap_or("(not a string)").into()
}

pub(crate) fn into_message(payload: PanicPayload) -> Box<str> {
    let message = message(&*payload);
    dispose(payload);
    message
}

/// Drops a payload whose destructor may panic with another payload, and so on without end.
fn dispose(mut payload: PanicPayload) {
    for _ in 0..8 {
        match catch(move || drop(payload)) {
            Ok(()) => return,
            Err(next) => payload = next,
        }
    }
    mem::forget(payload);
}
