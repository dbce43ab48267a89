//! Figures as text.

use crate::judge::{Spread, Target, Verdict};
use crate::results::Unit;

/// Three significant digits, or all of the whole ones.
pub(crate) fn digits(value: f64) -> String {
    let decimals = match value.abs() {
        100.0.. => 0,
        10.0.. => 1,
        _ => 2,
    };
    format!("{value:.decimals$}")
}

/// `value` in the largest of `units`, each `step` times the last, of which it has at least one.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs() >= step && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    format!("{}{}", digits(value), units[unit])
}

pub(crate) fn time(nanoseconds: f64) -> String {
    scaled(nanoseconds, 1e3, &[" ns", " µs", " ms", " s"])
}

pub(crate) fn rate(per_second: f64) -> String {
    scaled(per_second, 1e3, &["/s", "k/s", "M/s"])
}

pub(crate) fn ratio(spread: Spread) -> String {
    let [median, min, max] = [spread.median, spread.min, spread.max].map(digits);
    if min == max {
        format!("{median}x")
    } else {
        format!("{median}x ({min}-{max})")
    }
}

impl Unit {
    pub(crate) fn show(self, cost: f64) -> String {
        match self {
            Self::TimePerTask | Self::Latency | Self::CpuPerTask => time(cost),
            Self::Rate => rate(1e9 / cost),
            Self::Bytes => scaled(cost, 1024.0, &[" B", " KiB", " MiB"]),
            Self::Count if cost.fract() == 0.0 => cost.to_string(),
            Self::Count => format!("{cost:.4}"),
        }
    }

    pub(crate) fn heading(self) -> &'static str {
        match self {
            Self::TimePerTask => "Time per task",
            Self::Rate => "Throughput",
            Self::Latency => "Median latency",
            Self::CpuPerTask => "CPU per task",
            Self::Bytes => "Memory",
            Self::Count => "Count",
        }
    }
}

impl Target {
    pub(crate) fn show(self, unit: Unit) -> String {
        match self {
            Self::Faster(ratio) => format!("{ratio}x"),
            Self::AtMost(cost) => format!("≤ {}", unit.show(cost)),
            Self::OfIdeal(share) => format!("{:.0}% of ideal", share * 100.0),
            Self::AtMostTimes(times) => format!("≤ {times}x the cost"),
            Self::OverLinked(extra) => format!("≤ {} more", unit.show(extra)),
        }
    }

    /// The target and its verdict, with the figure if no other column has it.
    pub(crate) fn show_verdict(self, unit: Unit, verdict: Option<Verdict>) -> String {
        let target = self.show(unit);
        let Some(Verdict { figure, met }) = verdict else {
            return format!("UNKNOWN {target}");
        };
        let figure = match self {
            Self::Faster(_) | Self::AtMost(_) => String::new(),
            Self::OfIdeal(_) => format!(" ({:.1}%)", figure * 100.0),
            Self::AtMostTimes(_) => format!(" ({}x)", digits(figure)),
            Self::OverLinked(_) => format!(" ({})", unit.show(figure)),
        };
        format!("{} {target}{figure}", if met { "met" } else { "MISSED" })
    }
}
