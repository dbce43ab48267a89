//! What the Prometheus exporter shows of a pool.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use pool_api::{ExecutorExt, ExecutorService, Stats};
use pool_core::ThreadPoolExecutor;
use pool_metrics::{ALERT_RULES, BUCKETS, PoolMetrics};
use pool_queue_linked::LinkedQueue;

/// Workers record into the global recorder, so the tests share it and differ in their pool's name.
static EXPORTER: LazyLock<PrometheusHandle> = LazyLock::new(|| {
    let builder = PrometheusBuilder::new().set_buckets(BUCKETS).unwrap();
    builder.install_recorder().unwrap()
});

fn metrics(name: &str) -> PoolMetrics {
    LazyLock::force(&EXPORTER);
    PoolMetrics::new(name)
}

/// The series whose label is written `name="LABEL"`, keyed as `METRIC` or `METRIC,KEY="VALUE"`.
fn scrape(label: &str) -> HashMap<String, f64> {
    let page = EXPORTER.render();
    let series = page.lines().filter_map(|line| {
        let (metric, rest) = line.split_once(&format!("{{name=\"{label}\""))?;
        let (labels, value) = rest.split_once("} ")?;
        Some((format!("{metric}{labels}"), value.parse().unwrap()))
    });
    series.collect()
}

fn completed(count: u64) -> Stats {
    let mut stats = Stats::default();
    stats.completed = count;
    stats
}

const COMPLETED: &str = "executor_completed_tasks_total";

#[test]
#[rustfmt::skip]
fn each_figure_is_published_under_its_own_name() {
    let mut stats = Stats::default();
    let mut expected = HashMap::new();
    let mut next = 0;
    let mut distinct = |series: &str| {
        next += 1;
        expected.insert(format!("executor_{series}"), f64::from(next));
        u8::try_from(next).unwrap()
    };
    stats.completed = distinct("completed_tasks_total").into();
    stats.queued = distinct("queued_tasks").into();
    stats.pool_size = distinct("pool_size_threads").into();
    stats.core_size = distinct("pool_core_threads").into();
    stats.max_size = distinct("pool_max_threads").into();
    stats.largest_pool_size = distinct("pool_largest_threads").into();
    stats.active = distinct("active_threads").into();
    stats.stuck_now = distinct("stuck_tasks").into();
    stats.stuck = distinct("stuck_runs_total").into();
    stats.overran = distinct("overran_runs_total").into();
    stats.failed = distinct("failed_tasks_total").into();
    stats.ran_on_caller = distinct("caller_runs_total").into();
    stats.periodic_runs = distinct("periodic_runs_total").into();
    stats.panicked = distinct(r#"ended_tasks_total,outcome="panicked""#).into();
    stats.cancelled = distinct(r#"ended_tasks_total,outcome="cancelled""#).into();
    stats.discarded = distinct(r#"ended_tasks_total,outcome="discarded""#).into();
    stats.expired = distinct(r#"ended_tasks_total,outcome="expired""#).into();
    stats.persisted = distinct(r#"ended_tasks_total,outcome="persisted""#).into();
    stats.returned = distinct(r#"ended_tasks_total,outcome="returned""#).into();
    let refusals = &mut stats.refusals;
    refusals.saturated = distinct(r#"rejected_tasks_total,reason="saturated""#).into();
    refusals.shut_down = distinct(r#"rejected_tasks_total,reason="shut_down""#).into();
    refusals.no_thread = distinct(r#"rejected_tasks_total,reason="no_thread""#).into();
    refusals.cannot_delay = distinct(r#"rejected_tasks_total,reason="cannot_delay""#).into();
    refusals.would_deadlock = distinct(r#"rejected_tasks_total,reason="would_deadlock""#).into();
    refusals.interrupted = distinct(r#"rejected_tasks_total,reason="interrupted""#).into();
    stats.queue_capacity = Some(100);
    stats.paused = true;
    expected.extend([
        ("executor_queue_capacity_tasks".into(), 100.0),
        ("executor_queue_remaining_tasks".into(), 98.0),
        ("executor_paused".into(), 1.0),
        (r#"executor_ended_tasks_total,outcome="completed""#.into(), 1.0),
    ]);

    metrics("figures").publish(&stats);
    assert_eq!(scrape("figures"), expected);
}

#[test]
fn room_is_infinite_without_a_bound_and_zero_above_one() {
    let metrics = metrics("room");
    let mut stats = Stats::default();
    stats.queued = 5;
    for (capacity, room) in [(None, f64::INFINITY), (Some(3), 0.0)] {
        stats.queue_capacity = capacity;
        metrics.publish(&stats);
        assert_eq!(scrape("room")["executor_queue_remaining_tasks"], room);
    }
}

#[test]
fn a_repeated_or_late_snapshot_counts_nothing_twice() {
    let metrics = metrics("late");
    for (count, shown) in [(5, 5.0), (5, 5.0), (3, 5.0), (6, 6.0)] {
        metrics.clone().publish(&completed(count));
        assert_eq!(scrape("late")[COMPLETED], shown);
    }
}

#[test]
fn a_pool_that_replaces_another_adds_to_its_totals() {
    metrics("replaced").publish(&completed(10));
    metrics("replaced").publish(&completed(1));
    assert_eq!(scrape("replaced")[COMPLETED], 11.0);
}

#[test]
fn any_name_is_one_label_with_exactly_that_text() {
    let names = [
        ("a\\b", r"a\\b"),
        ("a\\\\b", r"a\\\\b"),
        ("ends\\", r"ends\\"),
        ("\\\"", r#"\\\""#),
        ("x\"} 1\nforged{a=\"", r#"x\"} 1\nforged{a=\""#),
        ("größe {{ 池 }}", "größe {{ 池 }}"),
    ];
    for (count, (name, written)) in (1..).zip(names) {
        metrics(name).publish(&completed(count));
        assert_eq!(scrape(written)[COMPLETED], count as f64, "{name:?}");
    }
    let page = EXPORTER.render();
    assert!(!page.lines().any(|line| line.starts_with("forged")));
}

#[test]
fn the_histograms_hold_the_samples_of_stats_in_seconds() {
    let builder = ThreadPoolExecutor::builder(LinkedQueue::unbounded());
    let pool = builder.threads(2).hooks(metrics("timed")).build().unwrap();
    let slow = Duration::from_millis(20);
    pool.execute(move || std::thread::sleep(slow)).unwrap();
    for _ in 0..20_000 {
        pool.execute(|| {}).unwrap();
    }
    pool.close();

    let (stats, shown) = (pool.stats(), scrape("timed"));
    for (histogram, timing) in [
        ("executor_seconds", stats.run_time),
        ("executor_idle_seconds", stats.queue_wait),
    ] {
        assert_eq!(shown[&format!("{histogram}_count")], timing.samples as f64);
        let ratio = shown[&format!("{histogram}_sum")] / timing.total.as_secs_f64();
        assert!((ratio - 1.0).abs() < 1e-6, "{histogram}: {ratio}");
    }
    assert!(shown[r#"executor_seconds_bucket,le="0.01""#] < shown["executor_seconds_count"]);
}

#[test]
fn the_alert_rules_use_only_metrics_that_are_published() {
    metrics("alerts").publish(&Stats::default());
    let page = EXPORTER.render();
    let words = ALERT_RULES.split(|c: char| !c.is_ascii_lowercase() && c != '_');
    let used = Vec::from_iter(words.filter(|word| word.starts_with("executor_")));
    assert!(!used.is_empty());
    for metric in used {
        assert!(page.contains(&format!("# TYPE {metric} ")), "{metric}");
    }
}
