//! Changing a pool while it runs.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use pool_api::host::contain;
use pool_api::{CapacityError, Moment, RejectionPolicy, Task};

use crate::pool::Pool;
use crate::settings::Settings;
use crate::{Growth, SettingsError, Threads};

type Change = Box<dyn Fn(&mut Settings) + Send>;

/// Changes to a running pool, made all together or not at all. Settings that are not named stay as
/// they are. No task is interrupted or dropped.
#[must_use = "nothing changes until `apply`"]
pub struct Reconfigure<'a> {
    pool: &'a Pool,
    changes: Vec<Change>,
    policy: Option<Arc<dyn RejectionPolicy>>,
}

impl<'a> Reconfigure<'a> {
    pub(super) fn new(pool: &'a Pool) -> Self {
        Self {
            pool,
            changes: Vec::new(),
            policy: None,
        }
    }

    /// A higher core size starts workers for queued tasks, and so does a higher maximum if the pool
    /// grows threads first. Workers above a lower maximum exit as each finishes its task.
    #[doc(alias = "setCorePoolSize", alias = "setMaximumPoolSize")]
    pub fn threads(self, threads: impl Into<Threads>) -> Self {
        let threads = threads.into();
        self.change(move |settings| settings.threads = threads)
    }

    /// See [`Builder::growth`](crate::Builder::growth).
    pub fn growth(self, growth: Growth) -> Self {
        self.change(move |settings| settings.growth = growth)
    }

    /// Applies to workers that are already idle too.
    #[doc(alias = "setKeepAliveTime")]
    pub fn keep_alive(self, keep_alive: Duration) -> Self {
        self.change(move |settings| settings.keep_alive = keep_alive)
    }

    /// See [`Builder::core_timeout`](crate::Builder::core_timeout).
    pub fn core_timeout(self, on: bool) -> Self {
        self.change(move |settings| settings.core_timeout = on)
    }

    /// The queue's bound, or `None` for no bound. Tasks above a lower bound stay queued.
    pub fn queue_capacity(self, capacity: impl Into<Option<usize>>) -> Self {
        let capacity = capacity.into();
        self.change(move |settings| settings.capacity = capacity)
    }

    /// Applies to tasks submitted from now on. `None` turns it off.
    pub fn queue_deadline(self, deadline: impl Into<Option<Duration>>) -> Self {
        let deadline = deadline.into();
        self.change(move |settings| settings.queue_deadline = deadline)
    }

    /// Applies to runs that start from now on. `None` turns it off.
    pub fn run_limit(self, limit: impl Into<Option<Duration>>) -> Self {
        let limit = limit.into();
        self.change(move |settings| settings.run_limit = limit)
    }

    /// Applies to runs that start from now on, and to those under way whose start is known: see
    /// [`Activity`](pool_api::Activity). `None` turns it off.
    pub fn stuck_after(self, threshold: impl Into<Option<Duration>>) -> Self {
        let threshold = threshold.into();
        self.change(move |settings| settings.stuck_after = threshold)
    }

    /// The old policy is dropped once its last decision has returned. Submitters that are waiting
    /// for room are put to the new one.
    pub fn policy(mut self, policy: impl RejectionPolicy) -> Self {
        self.policy = Some(Arc::new(policy));
        self
    }

    /// Checks the changes as [`apply`](Self::apply) does, and makes none. Only `apply` can find
    /// that the queue's capacity is fixed, as that of an array, synchronous or delay queue is.
    pub fn check(&self) -> Result<(), SettingsError> {
        self.resolve(self.pool.lock().settings).map(drop)
    }

    /// Makes the changes, or none of them.
    pub fn apply(mut self) -> Result<(), SettingsError> {
        let pool = self.pool;
        let mut control = pool.lock();
        let settings = self.resolve(control.settings)?;
        pool.queue().set_capacity(settings.capacity)?;
        let old = std::mem::replace(&mut control.settings, settings);
        if self.policy.is_some() {
            std::mem::swap(&mut control.policy, &mut self.policy);
        }
        pool.publish_settings(&control);
        pool.tend_all(control);
        contain("the rejection policy's destructor", || drop(self.policy));
        if settings.stuck_after.is_some() && settings.stuck_after != old.stuck_after {
            pool.check_runs_by(Moment::ORIGIN);
        }
        Ok(())
    }

    fn resolve(&self, current: Settings) -> Result<Settings, SettingsError> {
        if self.pool.parts.sequential {
            return Err(SettingsError::NotReconfigurable);
        }
        let mut settings = current;
        for change in &self.changes {
            change(&mut settings);
        }
        if settings.capacity != current.capacity {
            settings
                .capacity
                .map(CapacityError::check::<Task>)
                .transpose()?;
        }
        settings.validate().map(|()| settings)
    }

    fn change(mut self, change: impl Fn(&mut Settings) + Send + 'static) -> Self {
        self.changes.push(Box::new(change));
        self
    }
}

impl fmt::Debug for Reconfigure<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reconfigure")
            .field("pool", &self.pool.name)
            .finish_non_exhaustive()
    }
}
