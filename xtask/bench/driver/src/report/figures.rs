//! Which figures of a run go into which chart. Each is `None` or empty if there is nothing to draw.

use anyhow::Result;
use plotters::style::RGBColor;
use pool_bench_workloads::{PERCENTILES, Trial};

use super::charts::{self, Bar, Series};
use super::numbers::{digits, rate, time};
use crate::judge::{JDK_PEERS, RUST_PEERS, Spread, Target};
use crate::plan::distinct;
use crate::results::{Case, Entry, Role, Run, Unit};

const BLUE: RGBColor = RGBColor(0x1f, 0x6f, 0xd0);
const GREY: RGBColor = RGBColor(0x8b, 0x95, 0xa3);
const PALE: RGBColor = RGBColor(0xcf, 0xd5, 0xdd);
const ORANGE: RGBColor = RGBColor(0xd9, 0x82, 0x2b);

/// Our ratio to the fastest Rust peer, in each row whose goal is to be faster than it.
pub(crate) fn headline(run: &Run) -> Result<Option<String>> {
    let ambitious = |case: &Case| matches!(case.goal, Some(Target::Faster(_)));
    let bars = run
        .judged()
        .filter(|(case, _)| ambitious(case))
        .filter_map(|(case, ours)| {
            let value = case.rival(ours, RUST_PEERS)?.1.median;
            let jdk = case.rival(ours, JDK_PEERS);
            let jdk = jdk.map(|(_, ratio)| format!("  (JDK: {}x)", digits(ratio.median)));
            Some(Bar {
                label: format!("{} ({})", case.title, ours.label),
                value,
                caption: format!("{}x{}", digits(value), jdk.unwrap_or_default()),
                colour: if value >= 1.0 { BLUE } else { ORANGE },
            })
        });
    let bars: Vec<_> = bars.collect();
    let title = format!(
        "Speed over the best Rust peer, on {} CPUs (the line is 1x)",
        run.cpus
    );
    (!bars.is_empty())
        .then(|| charts::bars(&title, &bars, Some(1.0)))
        .transpose()
}

fn has_throughput(case: &Case) -> bool {
    matches!(case.unit, Unit::TimePerTask | Unit::Rate)
}

fn per_second(entry: &Entry) -> Option<f64> {
    Some(1e9 / entry.cost()?.median)
}

pub(crate) fn throughput(case: &Case) -> Result<Option<String>> {
    let bars = case.ranked().into_iter().filter_map(|entry| {
        let value = per_second(entry)?;
        let shed = entry.turned_away().map_or("", |_| ", turns some away");
        Some(Bar {
            label: entry.label.clone(),
            value,
            caption: format!("{}{shed}", rate(value)),
            colour: match entry.role {
                Role::Judged | Role::Ours => BLUE,
                Role::Peer => GREY,
                Role::Jdk => ORANGE,
                Role::Reference => PALE,
            },
        })
    });
    let bars: Vec<_> = bars.collect();
    let worth_it = has_throughput(case) && bars.len() > 1;
    worth_it
        .then(|| charts::bars("Throughput: tasks run per second", &bars, None))
        .transpose()
}

pub(crate) fn latency(case: &Case) -> Result<Option<String>> {
    let series = case
        .entries
        .iter()
        .filter(|entry| entry.cost().is_some())
        .map(|entry| {
            let median = |at: usize| {
                let rounds = entry
                    .samples
                    .iter()
                    .filter_map(|sample| sample.percentiles.get(at));
                Spread::of(rounds.copied()).map(|spread| spread.median)
            };
            Series {
                label: entry.label.clone(),
                values: (0..PERCENTILES.len()).map(median).collect(),
                dashed: !entry.is_ours(),
            }
        });
    let series: Vec<_> = series.collect();
    let steps = PERCENTILES.map(|percentile| format!("p{percentile}"));
    let worth_it = case.unit == Unit::Latency && !series.is_empty();
    worth_it
        .then(|| charts::lines(&case.title, &steps, &series, time))
        .transpose()
}

/// A setting that a run may have varied.
struct Axis {
    name: &'static str,
    read: fn(&Trial) -> Option<usize>,
}

const AXES: [Axis; 3] = [
    Axis {
        name: "threads",
        read: |trial| Some(trial.threads),
    },
    Axis {
        name: "submitters",
        read: |trial| Some(trial.submitters),
    },
    Axis {
        name: "capacity",
        read: |trial| trial.capacity,
    },
];

/// A chart for each set of cases that differ in one setting only.
pub(crate) fn scaling(run: &Run) -> Result<Vec<String>> {
    let mut drawn = Vec::new();
    for axis in &AXES {
        let cases = run.cases.iter().filter(|case| has_throughput(case));
        let placed = cases.filter_map(|case| {
            let first = case.entries.first()?;
            let trial = &first.trial;
            let others = AXES.iter().filter(|other| other.name != axis.name);
            let others: Vec<_> = others.map(|other| (other.read)(trial)).collect();
            let variant = first.ours().map(|ours| ours.variant);
            let family = (trial.workload, trial.allocator, case.busy, variant, others);
            Some((family, (axis.read)(trial)?, case))
        });
        let placed: Vec<_> = placed.collect();
        for family in distinct(placed.iter().map(|(family, ..)| family)) {
            let members = placed.iter().filter(|(other, ..)| other == family);
            let mut steps: Vec<_> = members.map(|&(_, step, case)| (step, case)).collect();
            let name = &steps[0].1.title;
            steps.sort_by_key(|&(step, _)| step);
            steps.dedup_by_key(|&mut (step, _)| step);
            if steps.len() > 1 {
                drawn.push(scaling_chart(name, axis, &steps)?);
            }
        }
    }
    Ok(drawn)
}

fn scaling_chart(name: &str, axis: &Axis, steps: &[(usize, &Case)]) -> Result<String> {
    let entries = steps.iter().flat_map(|(_, case)| &case.entries);
    let contestants = distinct(entries.map(|entry| (&entry.label, entry.is_ours())));
    let series = contestants.into_iter().map(|(label, ours)| {
        let at = |case: &Case| per_second(case.entries.iter().find(|entry| entry.label == *label)?);
        Series {
            label: label.clone(),
            values: steps.iter().map(|(_, case)| at(case)).collect(),
            dashed: !ours,
        }
    });
    let name: Vec<_> = name
        .split(' ')
        .filter(|word| !word.starts_with(axis.name))
        .collect();
    let title = format!("{}: tasks per second by {}", name.join(" "), axis.name);
    let labels: Vec<_> = steps.iter().map(|(step, _)| step.to_string()).collect();
    charts::lines(&title, &labels, &series.collect::<Vec<_>>(), rate)
}
