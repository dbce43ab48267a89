//! The metrics and the alert rules, as the real Prometheus and `promtool` read them.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::process::Command;
use std::{env, thread};

use metrics_exporter_prometheus::PrometheusBuilder;
use pool_api::Stats;
use pool_metrics::{ALERT_RULES, PoolMetrics};
use serde_json::Value;

use crate::client::get;
use crate::process::{Process, SETTINGS, Tally, burst, service, stats};
use crate::{eventually, wait_until};

/// Whether `program` can be run. If not, the test is skipped, or fails if `CI=true`.
fn installed(program: &str) -> bool {
    let Err(error) = Command::new(program).arg("--version").output() else {
        return true;
    };
    let problem = format!("cannot run {program}, of Debian's package prometheus: {error}");
    assert!(!env::var("CI").is_ok_and(|ci| ci == "true"), "{problem}");
    let test = thread::current();
    let notice = format!("SKIPPED {}: {problem}\n", test.name().unwrap_or("a test"));
    // The harness hides what `eprintln!` writes in a test that passes.
    io::stderr().write_all(notice.as_bytes()).unwrap();
    false
}

fn succeeds(mut process: Process) {
    assert!(process.exit_status().success(), "{}", process.log());
}

fn check_exposition(page: &str) {
    let arguments = ["-c", "promtool check metrics < page"];
    succeeds(Process::start("sh", &arguments, &[("page", page)]));
}

fn prometheus(target: SocketAddr) -> Process {
    let config = format!(
        "global: {{ scrape_interval: 1s, evaluation_interval: 1s }}\n\
         rule_files: [alerts.yml]\n\
         scrape_configs: [{{ job_name: service, static_configs: [{{ targets: ['{target}'] }}] }}]\n"
    );
    let arguments = [
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        "--web.listen-address=127.0.0.1:0",
    ];
    let files = [("prometheus.yml", &*config), ("alerts.yml", ALERT_RULES)];
    Process::start("prometheus", &arguments, &files)
}

/// The value of `expression`, once Prometheus is ready and has one.
fn query(prometheus: SocketAddr, expression: &str) -> Option<f64> {
    let encoded = String::from_iter(expression.bytes().map(|byte| format!("%{byte:02x}")));
    let answer = get(prometheus, &format!("/api/v1/query?query={encoded}"));
    assert!(matches!(answer.status, 200 | 503), "{answer:?}");
    let answer: Value = serde_json::from_str(&answer.body).ok()?;
    answer["data"]["result"][0]["value"][1]
        .as_str()?
        .parse()
        .ok()
}

#[rustfmt::skip]
fn figures(stats: &Stats) -> BTreeMap<&'static str, Option<f64>> {
    let figures = [
        ("executor_completed_tasks_total{name='hashing'}", stats.completed),
        ("executor_ended_tasks_total{outcome='cancelled'}", stats.cancelled),
        ("sum(executor_ended_tasks_total)", stats.ended()),
        ("executor_rejected_tasks_total{reason='saturated'}", stats.refusals.saturated),
        ("sum(executor_rejected_tasks_total)", stats.rejected),
        ("executor_pool_size_threads", stats.pool_size as u64),
        ("executor_pool_core_threads", stats.core_size as u64),
        ("executor_pool_max_threads", stats.max_size as u64),
        ("executor_active_threads", stats.active as u64),
        ("executor_queued_tasks", stats.queued as u64),
        ("executor_queue_capacity_tasks", stats.queue_capacity.unwrap() as u64),
        ("executor_stuck_runs_total", stats.stuck),
        ("executor_seconds_bucket{le='+Inf'}", stats.run_time.samples),
        ("executor_idle_seconds_count", stats.queue_wait.samples),
    ];
    figures.map(|(expression, value)| (expression, Some(value as f64))).into()
}

#[test]
fn prometheus_scrapes_the_service_under_load_and_its_figures_match_stats() {
    if !(installed("prometheus") && installed("promtool")) {
        return;
    }
    let mut service = service(&format!("{SETTINGS}stuck_after = '1ms'\n"), &[]);
    let address = service.address();
    let mut server = prometheus(address);
    let prometheus = server.address();

    let mut tally = Tally::default();
    wait_until("Prometheus has seen the overload", || {
        tally.collect(burst(address));
        let backlog = "max_over_time(executor_queued_tasks[1h]) > 0";
        let alert = "ALERTS{alertname='ExecutorRefusingTasks', reason='saturated'}";
        query(prometheus, backlog)
            .and(query(prometheus, alert))
            .is_some()
    });

    let at_rest = eventually("the pool is at rest", || {
        Some(stats(address)).filter(|stats| stats.active == 0)
    });
    assert_eq!(
        (at_rest.completed, at_rest.rejected),
        (tally.hashed, tally.refused)
    );
    let rested = query(prometheus, "vector(time())").unwrap();
    wait_until("it has scraped again", || {
        query(prometheus, "timestamp(up)").is_some_and(|scraped| scraped > rested)
    });
    let expected = figures(&at_rest);
    let scraped = expected.keys().map(|&key| (key, query(prometheus, key)));
    assert_eq!(BTreeMap::from_iter(scraped), expected);

    let seconds = query(prometheus, "executor_seconds_sum").unwrap();
    assert!((seconds - at_rest.run_time.total.as_secs_f64()).abs() < 1e-6);
    check_exposition(&get(address, "/metrics").body);
}

#[test]
fn promtool_accepts_odd_pool_names_and_an_unbounded_queue() {
    if !installed("promtool") {
        return;
    }
    let recorder = PrometheusBuilder::new().build_recorder();
    for name in ["", "ends\\", "a\"} 1\nb{c=\"", "\\\n\\\"", "größe\t池"] {
        let publish = || PoolMetrics::new(name).publish(&Stats::default());
        metrics::with_local_recorder(&recorder, publish);
    }
    let page = recorder.handle().render();
    assert_eq!(page.matches("executor_queue_capacity_tasks{").count(), 5);
    check_exposition(&page);
}

#[test]
fn the_alert_rules_pass_their_tests() {
    if !installed("promtool") {
        return;
    }
    let tests = include_str!("../../../../../plugins/metrics/prometheus/alerts.test.yml");
    let files = [("alerts.yml", ALERT_RULES), ("tests.yml", tests)];
    succeeds(Process::start(
        "promtool",
        &["test", "rules", "tests.yml"],
        &files,
    ));
}
