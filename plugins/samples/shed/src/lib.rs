//! A sample plugin. Under overload it drops tasks of low priority, and retries the rest after a
//! pause that doubles each time.
//!
//! Its settings are TOML, and each is optional. These are the defaults:
//!
//! ```
//! # use pool_plugin_shed::Shed;
//! let settings = r#"
//!     shed_below = 0
//!     retries = 5
//!     first_delay = "1ms"
//!     max_delay = "100ms"
//! "#;
//! assert_eq!(Shed::from_settings(settings)?, Shed::default());
//! # Ok::<(), pool_plugin_sdk::CreateError>(())
//! ```

#![forbid(unsafe_code)]

use std::time::Duration;

use pool_plugin_sdk::{CreateError, RejectReason, Rejection, RejectionPolicy, Verdict};

pool_plugin_sdk::export_policy!(name = "shed", create = Shed::from_settings);

/// Sheds by priority, and retries the rest with back-off.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shed {
    /// A task of lower priority than this is dropped.
    shed_below: i32,
    /// How often any other task is tried again before it is refused.
    retries: u32,
    #[serde(with = "humantime_serde")]
    first_delay: Duration,
    #[serde(with = "humantime_serde")]
    max_delay: Duration,
}

impl Default for Shed {
    fn default() -> Self {
        Self {
            shed_below: 0,
            retries: 5,
            first_delay: Duration::from_millis(1),
            max_delay: Duration::from_millis(100),
        }
    }
}

impl Shed {
    /// Reads the settings. Empty text gives the defaults.
    pub fn from_settings(settings: &str) -> Result<Self, CreateError> {
        let shed: Self = toml::from_str(settings)?;
        if shed.retries > Verdict::MAX_RETRIES {
            return Err(format!("retries must be at most {}", Verdict::MAX_RETRIES).into());
        }
        if shed.first_delay > shed.max_delay {
            return Err(format!("first_delay is above max_delay ({:?})", shed.max_delay).into());
        }
        Ok(shed)
    }

    fn delay(&self, attempt: u32) -> Duration {
        let factor = 2_u32.saturating_pow(attempt.saturating_sub(1));
        self.first_delay.saturating_mul(factor).min(self.max_delay)
    }
}

impl RejectionPolicy for Shed {
    fn decide(&self, rejection: &Rejection<'_>) -> Verdict {
        if rejection.reason == RejectReason::ShutDown {
            // No retry can succeed, but a later policy in a chain may still save the task.
            Verdict::Defer
        } else if rejection.task.priority < self.shed_below {
            Verdict::Discard
        } else if rejection.attempt <= self.retries {
            Verdict::RetryAfter(self.delay(rejection.attempt))
        } else {
            rejection.explain(format_args!("no room after {} retries", self.retries));
            Verdict::Refuse
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(shed: &Shed, priority: i32, attempt: u32) -> Verdict {
        let mut rejection = Rejection::new(RejectReason::Saturated, "pool");
        (rejection.task.priority, rejection.attempt) = (priority, attempt);
        shed.decide(&rejection)
    }

    #[test]
    fn sheds_only_below_the_threshold() {
        let shed = Shed::from_settings("shed_below = 3").unwrap();
        assert_eq!(ask(&shed, 2, 1), Verdict::Discard);
        assert_eq!(ask(&shed, 3, 1), Verdict::RetryAfter(shed.first_delay));
    }

    #[test]
    fn the_delay_doubles_up_to_its_limit_until_the_retries_run_out() {
        let shed = Shed::from_settings("retries = 1000\nmax_delay = '5ms'").unwrap();
        for (attempt, millis) in [(1, 1), (2, 2), (3, 4), (4, 5), (1000, 5)] {
            let delay = Duration::from_millis(millis);
            assert_eq!(ask(&shed, 0, attempt), Verdict::RetryAfter(delay));
        }
        assert_eq!(ask(&shed, 0, 1001), Verdict::Refuse);
    }

    #[test]
    fn bad_settings_are_named() {
        for (settings, named) in [
            ("retry = 1", "unknown field `retry`"),
            ("retries = 1001", "at most 1000"),
            ("first_delay = '1s'", "above max_delay"),
            ("max_delay = 5", "expected a duration"),
        ] {
            let error = Shed::from_settings(settings).unwrap_err().to_string();
            assert!(error.contains(named), "{error}");
        }
    }
}
