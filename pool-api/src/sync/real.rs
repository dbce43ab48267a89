//! The primitives that ship.

use std::cell::OnceCell;
use std::sync::{LazyLock, PoisonError, TryLockError};
use std::time::{Duration, Instant};

use crossbeam_utils::Backoff;
pub use crossbeam_utils::sync::{Parker, Unparker};
pub use std::sync::{MutexGuard, atomic};
pub use std::{thread, thread_local};

/// Whether busy-waiting can make progress. Under a model checker it cannot.
pub const CAN_SPIN: bool = true;

/// A lock for short critical sections that run no user code, and so has no use for poisoning.
#[derive(Debug, Default)]
pub struct Mutex<T>(std::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(std::sync::Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.try_lock().unwrap_or_else(|| self.lock_contended())
    }

    #[inline]
    fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// Backing off lets the holder go round several times with the cache line to itself, and
    /// spares it the system call that unlocking costs once somebody sleeps on the lock.
    #[cold]
    fn lock_contended(&self) -> MutexGuard<'_, T> {
        let backoff = Backoff::new();
        while !backoff.is_completed() {
            backoff.snooze();
            if let Some(guard) = self.try_lock() {
                return guard;
            }
        }
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `std::cell::UnsafeCell` with the closure-based access that a model checker can observe.
#[derive(Debug)]
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    #[inline]
    pub fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
        access(self.0.get())
    }
}

/// The instant from which this process counts time.
#[inline]
pub fn epoch() -> Instant {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    *EPOCH
}

/// The time since [`epoch`].
#[inline]
pub fn uptime() -> Duration {
    epoch().elapsed()
}

/// Runs `body`, and drops `guard` when the thread exits, after the thread-locals `body` has used.
pub fn then_at_thread_exit(guard: impl Send + 'static, body: impl FnOnce()) {
    thread_local!(static GUARD: OnceCell<Box<dyn Send>> = const { OnceCell::new() });
    // Thread-locals are destroyed in the reverse order of their first use.
    GUARD.with(|slot| drop(slot.set(Box::new(guard))));
    body();
}
