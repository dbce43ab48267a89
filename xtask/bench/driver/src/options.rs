//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use pool_bench_workloads::{PolicyKind, QueueKind};

use crate::catalog;

pub(crate) const MAX_THREADS: usize = 4_096;
const MAX_CAPACITY: usize = 1 << 24;
const MAX_TASK_TIME: Duration = Duration::from_millis(100);
const MAX_DURATION: Duration = Duration::from_secs(60);

const EXAMPLES: &str = "\
Examples:
  cargo xtask bench
  cargo xtask bench --workloads flood,results --rounds 3
  cargo xtask bench --workloads flood --queues linked,array --threads 1,2,4,8
  cargo xtask bench --workloads back-pressure --policies wait,caller-runs,discard
  cargo xtask bench --task-cpu 200us --task-wait 2ms
  cargo xtask bench --workloads flood --once linked --duration 5s
  cargo xtask bench --from results.json --markdown table.md --chart chart.svg";

/// Compares queues, policies and sizes, beside other pools.
///
/// With no options it runs all six queues across the standard workloads, in about two minutes.
/// Options that take a LIST, with commas between the values, run every combination.
#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask bench", after_help = EXAMPLES)]
pub(crate) struct Options {
    /// Run every workload on the queues its targets name, with the JDK's pools too
    #[arg(long)]
    pub(crate) full: bool,
    /// Describe the workloads and exit
    #[arg(long, exclusive = true)]
    pub(crate) list: bool,

    /// Workloads to run, each on the queues that --list gives unless --queues or a policy is named
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    #[arg(hide_possible_values = true, value_parser = workload_names())]
    pub(crate) workloads: Vec<String>,
    /// Queues to compare
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    pub(crate) queues: Vec<QueueKind>,
    /// Rejection policies to compare [default: wait]
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    pub(crate) policies: Vec<PolicyKind>,
    /// Add the policy in this library, with empty settings. Its code runs with your rights
    #[arg(long, value_name = "FILE", value_parser = existing_file)]
    pub(crate) plugin: Option<PathBuf>,
    /// Worker threads [default: the workload's own, mostly 2]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = count(1, MAX_THREADS))]
    pub(crate) threads: Vec<usize>,
    /// Submitting threads [default: the workload's own, mostly 1]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = count(1, MAX_THREADS))]
    pub(crate) submitters: Vec<usize>,
    /// Queue bounds; 0 is a hand-off [default: the presets', and 1024 for the array queue]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = count(0, MAX_CAPACITY))]
    pub(crate) capacity: Vec<usize>,
    /// Add the JDK's pools, if java and javac are on the path
    #[arg(long)]
    pub(crate) jdk: bool,

    /// Find a pool size for tasks that compute this long, such as 200us
    #[arg(long, value_name = "TIME", value_parser = task_cpu)]
    #[arg(conflicts_with_all = ["full", "workloads"])]
    pub(crate) task_cpu: Option<Duration>,
    /// ... and then wait this long, such as 2ms
    #[arg(long, value_name = "TIME", requires = "task_cpu", value_parser = task_time)]
    pub(crate) task_wait: Option<Duration>,

    /// How many times to measure each contestant
    #[arg(long, value_name = "N", default_value = "5", value_parser = count(1, 1_000))]
    pub(crate) rounds: usize,
    /// How long one measurement lasts, where the workload can be repeated
    #[arg(long, value_name = "TIME", default_value = "100ms", value_parser = duration)]
    pub(crate) duration: Duration,
    /// Measure only this contestant, once and in this process, for a profiler
    #[arg(long, value_name = "CONTESTANT", requires = "workloads")]
    #[arg(conflicts_with_all = ["jdk", "full", "baseline", "json", "html", "markdown", "chart"])]
    pub(crate) once: Option<String>,

    /// Compare with the results of an earlier run
    #[arg(long, value_name = "FILE")]
    pub(crate) baseline: Option<PathBuf>,
    /// Measure nothing, and report the results of an earlier run
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "full", "workloads", "queues", "policies", "plugin", "threads", "submitters", "capacity",
        "jdk", "task_cpu", "rounds", "duration", "json",
    ])]
    pub(crate) from: Option<PathBuf>,
    /// Where to write the results [default: target/bench/results.json]
    #[arg(long, value_name = "FILE")]
    pub(crate) json: Option<PathBuf>,
    /// Where to write the report [default: target/bench/report.html]
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    /// Also write the summary as Markdown
    #[arg(long, value_name = "FILE")]
    pub(crate) markdown: Option<PathBuf>,
    /// Also write an SVG chart of the ratios to the fastest peers
    #[arg(long, value_name = "FILE")]
    pub(crate) chart: Option<PathBuf>,

    /// How the benchmark asks a fresh process for one measurement
    #[arg(long, hide = true, exclusive = true)]
    pub(crate) trial: Option<String>,
}

fn workload_names() -> PossibleValuesParser {
    PossibleValuesParser::new(catalog::rows().iter().map(|row| row.name))
}

fn count(least: usize, most: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least as u64..=most as u64)
}

fn existing_file(text: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(text)
}

fn time_within(text: &str, least: Duration, most: Duration) -> Result<Duration, String> {
    let time = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    let within = (least..=most).contains(&time).then_some(time);
    within.ok_or_else(|| format!("it must be from {least:?} to {most:?}"))
}

fn duration(text: &str) -> Result<Duration, String> {
    time_within(text, Duration::from_millis(1), MAX_DURATION)
}

fn task_cpu(text: &str) -> Result<Duration, String> {
    task_time_from(text, Duration::from_nanos(100))
}

fn task_time(text: &str) -> Result<Duration, String> {
    task_time_from(text, Duration::ZERO)
}

fn task_time_from(text: &str, least: Duration) -> Result<Duration, String> {
    let advice = "for a longer task, divide both times by the same number";
    time_within(text, least, MAX_TASK_TIME).map_err(|error| format!("{error} ({advice})"))
}
