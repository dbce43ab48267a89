//! The tables, as plain text that each form of report escapes in its own way.

use super::numbers::{self, ratio, time};
use crate::catalog;
use crate::judge::{ALL_PEERS, JDK_PEERS, RUST_PEERS, Spread, Target};
use crate::results::{Case, Entry, Role, Run};
use crate::sizing;

pub(crate) struct Table {
    pub(crate) header: Vec<&'static str>,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Table {
    /// Leaves out the columns that are empty throughout. `None` if there are no rows.
    fn new<const N: usize>(
        header: [&'static str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> Option<Self> {
        let rows: Vec<_> = rows.collect();
        let used: Vec<_> = (0..N)
            .filter(|&at| rows.iter().any(|row| !row[at].is_empty()))
            .collect();
        let cells = |row: &[String; N]| used.iter().map(|&at| row[at].clone()).collect();
        (!rows.is_empty()).then(|| Self {
            header: used.iter().map(|&at| header[at]).collect(),
            rows: rows.iter().map(cells).collect(),
        })
    }

    pub(crate) fn without(mut self, columns: &[&str]) -> Self {
        while let Some(at) = self.header.iter().position(|title| columns.contains(title)) {
            self.header.remove(at);
            self.rows.iter_mut().for_each(|row| drop(row.remove(at)));
        }
        self
    }
}

fn text<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map(show).unwrap_or_default()
}

fn cost(case: &Case, entry: &Entry) -> String {
    entry
        .cost()
        .map_or("failed".to_owned(), |cost| case.unit.show(cost.median))
}

fn cpu(entry: &Entry) -> String {
    text(entry.cpu(), |cpu| time(cpu.median))
}

/// The name, cost and CPU time of the best peer in `roles`, and our ratio to it.
fn against(case: &Case, ours: &Entry, roles: &[Role]) -> [String; 4] {
    let Some((peer, spread)) = case.rival(ours, roles) else {
        return Default::default();
    };
    let ratio = text(case.unit.is_time().then_some(spread), ratio);
    [peer.label.clone(), cost(case, peer), cpu(peer), ratio]
}

pub(crate) fn catalog() -> Option<Table> {
    let rows = catalog::rows().into_iter().map(|row| {
        let queues: Vec<_> = row.queues.iter().map(ToString::to_string).collect();
        let every = row.queues == catalog::EVERY_QUEUE;
        [
            format!("{}{}", row.name, if row.standard { " *" } else { "" }),
            row.about,
            if every {
                "each".to_owned()
            } else {
                queues.join(", ")
            },
            text(row.must, |target| target.show(row.unit)),
            text(row.goal, |target| target.show(row.unit)),
        ]
    });
    Table::new(["Workload", "What it does", "Queues", "Must", "Goal"], rows)
}

/// Every contestant of one case, the cheapest first.
pub(crate) fn case(case: &Case, baseline: Option<&Run>) -> Option<Table> {
    let rows = case.ranked().into_iter().map(|entry| {
        let range = entry.cost().filter(|cost| cost.min < cost.max);
        let [.., ratio] = against(case, entry, RUST_PEERS);
        let earlier = baseline.and_then(|baseline| baseline.counterpart(case, entry)?.cost());
        let kind = match entry.role {
            Role::Judged | Role::Ours => "ours",
            Role::Peer | Role::Jdk => "peer",
            Role::Reference => "ref.",
        };
        [
            entry.label.clone(),
            kind.to_owned(),
            cost(case, entry),
            text(range, |range| {
                format!(
                    "{} - {}",
                    case.unit.show(range.min),
                    case.unit.show(range.max)
                )
            }),
            entry.samples.len().to_string(),
            cpu(entry),
            if entry.is_ours() {
                ratio
            } else {
                String::new()
            },
            text(entry.turned_away(), turned_away),
            text(earlier.zip(entry.cost()), |(earlier, now)| {
                change(earlier, now)
            }),
        ]
    });
    let cost = case.unit.heading();
    let header = [
        "Contestant",
        "",
        cost,
        "Range",
        "Rounds",
        "CPU",
        "To best Rust peer",
        "Turned away",
        "Cost to baseline",
    ];
    Table::new(header, rows)
}

fn turned_away((refused, discarded): (f64, f64)) -> String {
    let shares = [(refused, "refused"), (discarded, "discarded")].into_iter();
    let shares = shares
        .filter(|&(share, _)| share > 0.0)
        .map(|(share, how)| match share * 100.0 {
            ..0.01 => format!("under 0.01% {how}"),
            percent => format!("{}% {how}", numbers::digits(percent)),
        });
    shares.collect::<Vec<_>>().join(", ")
}

pub(crate) fn change(earlier: Spread, now: Spread) -> String {
    if now.median == earlier.median {
        return "same".to_owned();
    }
    if earlier.median == 0.0 {
        return "up from 0".to_owned();
    }
    let overlap = now.min <= earlier.max && earlier.min <= now.max;
    let percent = (now.median / earlier.median - 1.0) * 100.0;
    format!(
        "{percent:+.0}%{}",
        if overlap { " (ranges overlap)" } else { "" }
    )
}

/// The tables that sum a run up, with their titles.
pub(crate) fn summary(run: &Run) -> Vec<(&'static str, Table)> {
    let tables = match run.model {
        Some(_) => vec![("Throughput by pool size", sweep(run))],
        None => vec![
            ("Targets", targets(run)),
            ("Also for comparison", references(run)),
            ("Best queue for each workload", best(run)),
        ],
    };
    tables
        .into_iter()
        .filter_map(|(title, table)| Some((title, table?)))
        .collect()
}

fn best(run: &Run) -> Option<Table> {
    let contested = |case: &&Case| case.entries.iter().filter(|entry| entry.is_ours()).count() > 1;
    let rows = run.cases.iter().filter(contested).filter_map(|case| {
        let best = case.best()?;
        let [peer, peer_cost, _, ratio] = against(case, best, RUST_PEERS);
        Some([
            case.title.clone(),
            best.label.clone(),
            cost(case, best),
            peer,
            peer_cost,
            ratio,
        ])
    });
    Table::new(
        [
            "Workload",
            "Best queue",
            "Cost",
            "Best Rust peer",
            "Peer's cost",
            "Ratio",
        ],
        rows,
    )
}

fn targets(run: &Run) -> Option<Table> {
    let rows = run.judged().map(|(case, ours)| {
        let verdict = |target: Option<Target>, peers| {
            text(target, |target| {
                target.show_verdict(case.unit, case.verdict(ours, target, peers))
            })
        };
        let [peer, peer_cost, peer_cpu, ratio] = against(case, ours, RUST_PEERS);
        let [_, jdk_cost, _, jdk_ratio] = against(case, ours, JDK_PEERS);
        [
            case.title.clone(),
            ours.label.clone(),
            cost(case, ours),
            cpu(ours),
            peer,
            peer_cost,
            peer_cpu,
            ratio,
            jdk_cost,
            jdk_ratio,
            verdict(case.must, RUST_PEERS),
            verdict(case.goal, ALL_PEERS),
        ]
    });
    let header = [
        "Workload",
        "Ours",
        "Cost",
        "CPU",
        "Best Rust peer",
        "Peer's cost",
        "Peer's CPU",
        "Ratio",
        "Best JDK",
        "To JDK",
        "Must",
        "Goal",
    ];
    Table::new(header, rows)
}

fn references(run: &Run) -> Option<Table> {
    let rows = run.cases.iter().flat_map(|case| {
        case.references().map(|other| {
            let ours = text(case.best(), |best| cost(case, best));
            [
                case.title.clone(),
                other.label.clone(),
                cost(case, other),
                ours,
            ]
        })
    });
    Table::new(["Workload", "Reference", "Its cost", "Our best"], rows)
}

/// What each workload of a run does.
pub(crate) fn legend(run: &Run) -> Option<Table> {
    let rows = run
        .cases
        .iter()
        .map(|case| [case.title.clone(), case.about.clone()]);
    Table::new(["Workload", "What it does"], rows)
}

fn sweep(run: &Run) -> Option<Table> {
    let (model, sweep) = (run.model?, sizing::sweep(run));
    let recommended = sizing::recommend(&sweep)?;
    let rows = sweep.iter().map(|point| {
        let marks = [
            (recommended.threads, "recommended"),
            (model.formula, "the formula's"),
        ];
        let marks = marks
            .into_iter()
            .filter(|&(threads, _)| threads == point.threads);
        let marks: Vec<_> = marks.map(|(_, mark)| mark).collect();
        [
            point.threads.to_string(),
            numbers::rate(1e9 / point.cost),
            marks.join(", "),
        ]
    });
    Table::new(["Threads", "Tasks", ""], rows)
}
