//! A clock that moves only when a model moves it, so no timeout can cover for a lost wake-up.
//!
//! A checker runs all the threads of a model on one OS thread. A `std` thread-local is therefore
//! shared by them, and unseen by the checker: reading the time orders nothing.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use super::Unparker;

std::thread_local! {
    static NOW: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static ALARMS: RefCell<Vec<(Duration, Unparker)>> = const { RefCell::new(Vec::new()) };
}

super::checker::thread_local!(static LAST_READ: Cell<Duration> = Cell::new(Duration::ZERO));

pub fn uptime() -> Duration {
    LAST_READ.with(|last_read| last_read.set(NOW.get()));
    NOW.get()
}

/// Moves the clock on, and ends the timed parks that run out.
pub fn advance_clock(by: Duration) {
    let now = NOW.get() + by;
    NOW.set(now);
    let due: Vec<_> =
        ALARMS.with_borrow_mut(|alarms| alarms.extract_if(.., |alarm| alarm.0 <= now).collect());
    for (_, sleeper) in due {
        sleeper.check_deadline();
    }
}

/// Call at the end of each execution, so that the next starts as this one did.
pub fn reset_clock() {
    NOW.set(Duration::ZERO);
    ALARMS.take();
}

/// Arranges to rouse `sleeper` after `timeout`, and returns when that is.
///
/// It counts from the reading that the caller worked the timeout out from. Counting from the present
/// would add any jump of the clock in between to the sleep.
pub(super) fn set_alarm(timeout: Duration, sleeper: Unparker) -> Duration {
    let deadline = LAST_READ.with(Cell::get).saturating_add(timeout);
    ALARMS.with_borrow_mut(|alarms| alarms.push((deadline, sleeper)));
    deadline
}

pub(super) fn has_reached(deadline: Duration) -> bool {
    NOW.get() >= deadline
}
