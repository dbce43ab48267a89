#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod catalog;
mod publisher;

pub use publisher::PoolMetrics;

/// Bucket bounds for the two histograms, in seconds, from a microsecond to five minutes.
///
/// Buckets belong to the exporter. Given none, the Prometheus exporter writes summaries, which
/// cannot be added up across processes.
pub const BUCKETS: &[f64] = &[
    1e-6, 1e-5, 1e-4, 5e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0,
    10.0, 30.0, 60.0, 300.0,
];

/// Prometheus alert rules for saturation, a growing backlog, refusals, dropped and stuck tasks.
pub const ALERT_RULES: &str = include_str!("../prometheus/alerts.yml");
