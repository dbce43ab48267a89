//! Building our pool: a preset where there is one, and otherwise default settings.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use metrics_exporter_prometheus::PrometheusBuilder;
use pool_bench_workloads::{Ours, PolicyKind, QueueKind, Trial, Variant};
use pool_executors::policies::{Abort, CallerRuns, Discard, DiscardOldest, Wait};
use pool_executors::queues::{
    ArrayQueue, DelayQueue, LinkedQueue, PriorityQueue, SynchronousQueue, WorkStealingQueue,
};
use pool_executors::{Builder, PRESET_CAPACITY, PackedTask, RejectionPolicy, ThreadPoolExecutor};
use pool_metrics::PoolMetrics;
use pool_plugin_loader::Plugin;
use pool_plugin_shed::Shed;

/// An array queue must have a bound.
const ARRAY_CAPACITY: usize = 1_024;

pub(crate) fn pool(ours: &Ours, trial: &Trial) -> Result<ThreadPoolExecutor> {
    let observed = ours.variant == Variant::Observed;
    let preset = trial.capacity.is_none() && ours.policy == PolicyKind::Wait && !observed;
    Ok(match ours.queue {
        QueueKind::Linked if preset => pool_executors::fixed(trial.threads)?,
        QueueKind::WorkStealing if preset => pool_executors::work_stealing(trial.threads)?,
        queue => {
            let builder = builder(queue, trial.capacity)?.threads(trial.threads);
            let builder = builder.policy(policy(&ours.policy)?);
            if observed { observe(builder)? } else { builder }.build()?
        }
    })
}

fn builder(queue: QueueKind, capacity: Option<usize>) -> Result<Builder> {
    use ThreadPoolExecutor as Pool;
    let bound = capacity.unwrap_or(PRESET_CAPACITY);
    Ok(match queue {
        QueueKind::Linked => Pool::builder(LinkedQueue::bounded(bound)?),
        QueueKind::Array => Pool::builder(ArrayQueue::new(capacity.unwrap_or(ARRAY_CAPACITY))?),
        QueueKind::Synchronous => Pool::builder(SynchronousQueue::new()),
        QueueKind::Priority => Pool::builder(PriorityQueue::bounded(bound)?),
        QueueKind::Delay => Pool::builder(DelayQueue::packed::<PackedTask>()),
        QueueKind::WorkStealing => Pool::builder(WorkStealingQueue::bounded(bound)?),
    })
}

pub(crate) fn policy(kind: &PolicyKind) -> Result<Arc<dyn RejectionPolicy>> {
    Ok(match kind {
        PolicyKind::Wait => Arc::new(Wait::forever()),
        PolicyKind::Abort => Arc::new(Abort),
        PolicyKind::CallerRuns => Arc::new(CallerRuns),
        PolicyKind::Discard => Arc::new(Discard),
        PolicyKind::DiscardOldest => Arc::new(DiscardOldest),
        PolicyKind::LinkedShed => Arc::new(Shed::default()),
        // SAFETY: the library is this workspace's sample, or one that the user named to be run.
        PolicyKind::Plugin(path) => Arc::new(unsafe { Plugin::load(path, "") }?),
    })
}

/// Turns on what a service in production would have, with a real recorder behind the metrics.
fn observe(builder: Builder) -> Result<Builder> {
    PrometheusBuilder::new()
        .set_buckets(pool_metrics::BUCKETS)?
        .install_recorder()?;
    Ok(builder
        .hooks(PoolMetrics::new("bench"))
        .stuck_after(Duration::from_secs(1))
        .run_limit(Duration::from_secs(10)))
}
