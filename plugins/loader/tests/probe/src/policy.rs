use std::panic::panic_any;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pool_plugin_sdk::{CreateError, Rejection, RejectionPolicy, Verdict, log};

/// Does as its settings and the task's name say, and explains with all that it was told.
pub(crate) struct Probe {
    settings: String,
    decisions: AtomicUsize,
    meeting: Barrier,
}

impl Probe {
    pub(crate) fn from_settings(settings: &str) -> Result<Self, CreateError> {
        log::info!(target: "probe", "created from {settings:?}");
        match settings {
            "fail" => Err("these settings will not do".into()),
            "panic" => panic!("create went wrong"),
            _ => Ok(Self {
                settings: settings.into(),
                decisions: AtomicUsize::new(0),
                meeting: Barrier::new(4),
            }),
        }
    }
}

impl RejectionPolicy for Probe {
    fn decide(&self, rejection: &Rejection<'_>) -> Verdict {
        match rejection.task.name {
            Some("panic") => panic!("decide went wrong on attempt {}", rejection.attempt),
            Some("panic with a bomb") => panic_any(Bomb),
            Some("meet three others") => _ = self.meeting.wait(),
            _ => {}
        }
        self.decisions.fetch_add(1, Relaxed);
        rejection.explain(format!("{rejection:?}"));
        match rejection.attempt % 8 {
            0 => Verdict::Refuse,
            1 => Verdict::Discard,
            2 => Verdict::EvictAndRetry,
            3 => Verdict::RunOnCaller,
            4 => Verdict::Wait(rejection.waited),
            5 => Verdict::RetryAfter(rejection.waited),
            6 => Verdict::Persisted,
            _ => Verdict::Defer,
        }
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        log::info!(target: "probe", "destroyed after {} decisions", self.decisions.get_mut());
        assert!(self.settings != "panic in drop", "drop went wrong");
    }
}

/// A panic's payload whose destructor panics too.
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("the payload went wrong");
    }
}
