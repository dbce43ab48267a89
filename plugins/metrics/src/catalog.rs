//! Every metric: its name, its meaning, and where its value comes from.
//!
//! A name is Micrometer's, where it has one, followed by the unit and suffix that Micrometer adds
//! for Prometheus, so that one query covers these pools and Java's.

use metrics::{Unit, describe_counter, describe_gauge, describe_histogram};
use pool_api::Stats;

#[derive(Clone, Copy)]
pub(crate) struct Metric {
    pub(crate) name: &'static str,
    help: &'static str,
}

/// One counter's value, and the label that tells it from others of the same name.
pub(crate) struct Count {
    pub(crate) metric: Metric,
    pub(crate) label: Option<(&'static str, &'static str)>,
    pub(crate) value: u64,
}

const fn metric(name: &'static str, help: &'static str) -> Metric {
    Metric { name, help }
}

pub(crate) const RUN_TIME: Metric = metric("executor.seconds", "How long sampled tasks ran.");
pub(crate) const QUEUE_WAIT: Metric = metric(
    "executor.idle.seconds",
    "How long sampled tasks waited to start.",
);

#[rustfmt::skip]
pub(crate) fn gauges(stats: &Stats) -> impl Iterator<Item = (Metric, f64)> {
    let capacity = stats.queue_capacity.map_or(f64::INFINITY, |bound| bound as f64);
    let remaining = (capacity - stats.queued as f64).max(0.0);
    [
        ("executor.pool.size.threads", stats.pool_size as f64, "Workers now."),
        ("executor.pool.core.threads", stats.core_size as f64, "Workers kept even when idle."),
        ("executor.pool.max.threads", stats.max_size as f64, "The most workers allowed."),
        ("executor.pool.largest.threads", stats.largest_pool_size as f64, "The most workers so far."),
        ("executor.active.threads", stats.active as f64, "Workers that are running a task."),
        ("executor.queued.tasks", stats.queued as f64, "Tasks waiting, due or not."),
        ("executor.queue.capacity.tasks", capacity, "The queue's bound, or infinity."),
        ("executor.queue.remaining.tasks", remaining, "Room left in the queue, or infinity."),
        ("executor.stuck.tasks", stats.stuck_now as f64, "Runs reported as stuck that go on."),
        ("executor.paused", stats.paused.into(), "1 while the pool is paused."),
    ]
    .into_iter()
    .map(|(name, value, help)| (metric(name, help), value))
}

/// Always the same counters, in the same order.
#[rustfmt::skip]
pub(crate) fn counters(stats: &Stats) -> impl Iterator<Item = Count> {
    let plain = [
        ("executor.completed.tasks.total", stats.completed, "Tasks that returned."),
        ("executor.failed.tasks.total", stats.failed, "Fallible tasks that returned an error."),
        ("executor.caller.runs.total", stats.ran_on_caller, "Tasks run on their submitter."),
        ("executor.periodic.runs.total", stats.periodic_runs, "Periodic runs, but for the last."),
        ("executor.overran.runs.total", stats.overran, "Runs interrupted at their run limit."),
        ("executor.stuck.runs.total", stats.stuck, "Runs reported as stuck."),
    ];
    let plain = plain.map(|(name, value, help)| Count { metric: metric(name, help), label: None, value });
    plain.into_iter().chain(outcomes(stats)).chain(refusals(stats))
}

fn outcomes(stats: &Stats) -> [Count; 7] {
    [
        ("completed", stats.completed),
        ("panicked", stats.panicked),
        ("cancelled", stats.cancelled),
        ("discarded", stats.discarded),
        ("expired", stats.expired),
        ("persisted", stats.persisted),
        ("returned", stats.returned),
    ]
    .map(|(outcome, value)| Count {
        metric: metric("executor.ended.tasks.total", "Tasks, by how they ended."),
        label: Some(("outcome", outcome)),
        value,
    })
}

fn refusals(stats: &Stats) -> [Count; 6] {
    [
        ("saturated", stats.refusals.saturated),
        ("shut_down", stats.refusals.shut_down),
        ("no_thread", stats.refusals.no_thread),
        ("cannot_delay", stats.refusals.cannot_delay),
        ("would_deadlock", stats.refusals.would_deadlock),
        ("interrupted", stats.refusals.interrupted),
    ]
    .map(|(reason, value)| Count {
        metric: metric("executor.rejected.tasks.total", "Refusals, by reason."),
        label: Some(("reason", reason)),
        value,
    })
}

/// Gives the recorder each metric's help text and unit.
pub(crate) fn describe(stats: &Stats) {
    for (gauge, _) in gauges(stats) {
        describe_gauge!(gauge.name, gauge.help);
    }
    for Count { metric, .. } in counters(stats) {
        describe_counter!(metric.name, metric.help);
    }
    for histogram in [RUN_TIME, QUEUE_WAIT] {
        describe_histogram!(histogram.name, Unit::Seconds, histogram.help);
    }
}
