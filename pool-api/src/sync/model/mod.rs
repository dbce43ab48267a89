//! The primitives under a model checker: loom with `--cfg pool_loom`, shuttle with
//! `--cfg pool_shuttle`.
//!
//! A stand-in must not order more than what it stands for, or it would hide a missing fence.

mod clock;
mod parker;

#[cfg(pool_loom)]
use loom as checker;
#[cfg(pool_loom)]
pub use loom::cell::UnsafeCell;
#[cfg(pool_shuttle)]
use shuttle as checker;

pub use self::checker::sync::{MutexGuard, atomic};
pub use self::checker::thread;
pub use self::clock::{advance_clock, reset_clock, uptime};
pub use self::parker::{Parker, Unparker};
#[cfg(pool_shuttle)]
pub use super::real::UnsafeCell;
pub use super::real::epoch;
pub use crate::model_thread_local as thread_local;

/// A spinning thread would keep the checker from running the one it waits for.
pub const CAN_SPIN: bool = false;

#[derive(Debug, Default)]
pub struct Mutex<T>(checker::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(checker::sync::Mutex::new(value))
    }

    #[track_caller]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().expect("a model ends at its first panic")
    }
}

/// The checkers promise no order among thread-local destructors, so the guard is not made one.
pub fn then_at_thread_exit(guard: impl Send + 'static, body: impl FnOnce()) {
    body();
    drop(guard);
}

#[doc(hidden)]
pub use self::checker::thread_local as checker_thread_local;

/// `thread_local!` with a `const` initialiser, which loom's own macro does not parse.
#[doc(hidden)]
#[macro_export]
macro_rules! model_thread_local {
    ($(#[$attribute:meta])* static $name:ident: $type:ty = const $value:block $(;)?) => {
        $crate::sync::checker_thread_local!($(#[$attribute])* static $name: $type = $value);
    };
}
