//! One pool and the settings it has: building it, and changing it.

use std::sync::Arc;

use pool_api::{CapacityError, PackedTask};
use pool_core::{Builder, Growth, Reconfigure, SettingsError, ThreadPoolExecutor};
use pool_queue_array::ArrayQueue;
use pool_queue_delay::DelayQueue;
use pool_queue_linked::LinkedQueue;
use pool_queue_priority::PriorityQueue;
use pool_queue_synchronous::SynchronousQueue;
use pool_queue_work_stealing::WorkStealingQueue;

use crate::ErrorKind;
use crate::error::Problem;
use crate::policy::Policy;
use crate::recipe::{Customizer, Recipe};
use crate::settings::{Declaration, GrowthKind, PoolSettings, QueueKind};

#[derive(Clone)]
pub(crate) struct Running {
    pub(crate) pool: Arc<ThreadPoolExecutor>,
    pub(crate) declared: Declaration,
    policy: Policy,
}

/// Gives a `Builder` or a `Reconfigure` the settings that both take.
macro_rules! tune {
    ($target:expr, $settings:expr, $policy:expr) => {
        $target
            .threads($settings.core..=$settings.max)
            .growth($settings.growth.into())
            .keep_alive($settings.keep_alive)
            .core_timeout($settings.core_timeout)
            .queue_deadline($settings.queue_deadline)
            .run_limit($settings.run_limit)
            .stuck_after($settings.stuck_after)
            .policy(Arc::clone(&$policy.chain))
    };
}

impl Running {
    /// A new pool. It has no threads yet, so dropping it undoes this.
    pub(crate) fn build(
        recipe: &Recipe,
        customizers: &[Customizer],
        declared: &Declaration,
    ) -> Result<Self, Problem> {
        let Declaration { name, settings, .. } = declared;
        let policy = Policy::make(recipe, declared, None)?;
        let builder = with_queue(settings).map_err(|error| blame(declared, error.into()))?;
        // The file comes last and wins, as it does at every reload.
        let customized = customizers.iter().fold(builder, |b, add| add(name, b));
        let builder = tune!(customized, settings, policy)
            .name(name)
            .daemon(settings.daemon)
            .sequential(settings.sequential);
        let builder = settings
            .stack_size
            .into_iter()
            .fold(builder, Builder::stack_size);
        Ok(Self {
            pool: Arc::new(builder.build().map_err(|error| blame(declared, error))?),
            declared: declared.clone(),
            policy,
        })
    }

    /// This pool as `declared` would have it, checked but not applied. `None` if nothing differs.
    pub(crate) fn successor(
        &self,
        recipe: &Recipe,
        declared: &Declaration,
    ) -> Result<Option<Self>, Problem> {
        let (old, new) = (&self.declared.settings, &declared.settings);
        let resizable = old.queue != QueueKind::Array;
        let fixed = [
            ("queue", old.queue == new.queue),
            (
                "queue_capacity",
                resizable || old.queue_capacity == new.queue_capacity,
            ),
            ("stack_size", old.stack_size == new.stack_size),
            ("daemon", old.daemon == new.daemon),
            ("sequential", old.sequential == new.sequential),
        ];
        if let Some((key, _)) = fixed.into_iter().find(|(_, same)| !same) {
            return Err(needs_restart(
                declared,
                key,
                "this pool cannot change it while it runs",
            ));
        }
        let policy = Policy::make(recipe, declared, Some(&self.policy))?;
        if old == new && policy.is(&self.policy) {
            return Ok(None);
        }
        let next = Self {
            pool: Arc::clone(&self.pool),
            declared: declared.clone(),
            policy,
        };
        let checked = next.change_from(self).check();
        checked.map_err(|error| blame(declared, error))?;
        Ok(Some(next))
    }

    /// Gives the pool these settings in place of those of `previous`.
    pub(crate) fn take_over_from(&self, previous: &Self) -> Result<(), Problem> {
        let applied = self.change_from(previous).apply();
        applied.map_err(|error| blame(&self.declared, error))
    }

    fn change_from(&self, previous: &Self) -> Reconfigure<'_> {
        let settings = &self.declared.settings;
        let change = tune!(self.pool.reconfigure(), settings, self.policy);
        match settings.queue_capacity {
            same if same == previous.declared.settings.queue_capacity => change,
            capacity => change.queue_capacity(capacity),
        }
    }
}

fn with_queue(settings: &PoolSettings) -> Result<Builder, CapacityError> {
    use ThreadPoolExecutor as Pool;
    Ok(match (settings.queue, settings.queue_capacity) {
        (QueueKind::Linked, Some(bound)) => Pool::builder(LinkedQueue::bounded(bound)?),
        (QueueKind::Linked, None) => Pool::builder(LinkedQueue::unbounded()),
        (QueueKind::Array, bound) => Pool::builder(ArrayQueue::new(bound.unwrap_or(0))?),
        (QueueKind::Synchronous, _) => Pool::builder(SynchronousQueue::new()),
        (QueueKind::Priority, Some(bound)) => Pool::builder(PriorityQueue::bounded(bound)?),
        (QueueKind::Priority, None) => Pool::builder(PriorityQueue::unbounded()),
        (QueueKind::Delay, _) => Pool::builder(DelayQueue::packed::<PackedTask>()),
        (QueueKind::WorkStealing, Some(bound)) => Pool::builder(WorkStealingQueue::bounded(bound)?),
        (QueueKind::WorkStealing, None) => Pool::builder(WorkStealingQueue::new()),
    })
}

/// Finds the line behind the pool's objection.
fn blame(declared: &Declaration, error: SettingsError) -> Problem {
    let key = match error {
        SettingsError::NotReconfigurable => return needs_restart(declared, "sequential", error),
        SettingsError::Capacity(_) => "queue_capacity",
        _ => "threads",
    };
    Problem::invalid(declared.line_of(key), error)
}

fn needs_restart(declared: &Declaration, key: &str, why: impl std::fmt::Display) -> Problem {
    let message = format!("{key}: {why}; restart to apply the change");
    Problem::new(ErrorKind::NeedsRestart, message).on_line(declared.line_of(key))
}

impl From<GrowthKind> for Growth {
    fn from(kind: GrowthKind) -> Self {
        match kind {
            GrowthKind::QueueFirst => Self::QueueFirst,
            GrowthKind::ThreadsFirst => Self::ThreadsFirst,
        }
    }
}
