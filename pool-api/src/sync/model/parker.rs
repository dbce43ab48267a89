//! A parker whose timeouts follow the model's clock. The checkers' own never time out.

use std::sync::Arc;
use std::time::Duration;

use super::checker::sync::Condvar;
use super::{Mutex, clock};

#[derive(Debug, Default)]
pub struct Parker(Unparker);

#[derive(Clone, Debug, Default)]
pub struct Unparker(Arc<Token>);

#[derive(Debug, Default)]
struct Token {
    present: Mutex<bool>,
    changed: Condvar,
}

impl Parker {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn unparker(&self) -> &Unparker {
        &self.0
    }

    pub fn park(&self) {
        self.park_until(Duration::MAX);
    }

    pub fn park_timeout(&self, timeout: Duration) {
        self.park_until(clock::set_alarm(timeout, self.0.clone()));
    }

    fn park_until(&self, deadline: Duration) {
        let token = &*self.0.0;
        let mut present = token.present.lock();
        while !*present && !clock::has_reached(deadline) {
            present = token.changed.wait(present).expect("nothing here panics");
        }
        *present = false;
    }
}

impl Unparker {
    pub fn unpark(&self) {
        self.rouse(true);
    }

    /// Makes a timed park look at the clock again, and leaves no token.
    pub(super) fn check_deadline(&self) {
        self.rouse(false);
    }

    fn rouse(&self, leave_token: bool) {
        let mut present = self.0.present.lock();
        *present |= leave_token;
        self.0.changed.notify_one();
    }
}
