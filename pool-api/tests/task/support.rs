//! Values that count their drops, and panic on request.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Wake;
use std::time::Duration;

/// How long a wait may take before the test fails.
pub(crate) const WATCHDOG: Duration = Duration::from_secs(60);

/// Panics with `"boom"`, and prints nothing.
pub(crate) fn boom() {
    std::panic::resume_unwind(Box::new("boom"));
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Counter(Arc<AtomicUsize>);

impl Counter {
    pub(crate) fn add(&self) {
        self.0.fetch_add(1, SeqCst);
    }

    pub(crate) fn get(&self) -> usize {
        self.0.load(SeqCst)
    }

    /// A value that counts here when it is dropped, and then panics if it `explodes`.
    pub(crate) fn token(&self, explodes: bool) -> Token {
        Token(self.clone(), explodes)
    }
}

#[derive(Debug)]
pub(crate) struct Token(Counter, bool);

impl Token {
    /// Drops the token without its panic.
    pub(crate) fn defuse(mut self) {
        self.1 = false;
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.0.add();
        self.1.then(boom);
    }
}

/// A waker that counts its wake-ups, and then panics if it `explodes`.
pub(crate) struct Alarm {
    pub(crate) wakes: Counter,
    pub(crate) explodes: bool,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.wakes.add();
        self.explodes.then(boom);
    }
}
