//! From options to the list of trials.

use std::time::Duration;

use anyhow::{Result, ensure};
use pool_bench_workloads::{
    Allocator, Contestant, Ours, PolicyKind, PoolLoad, QueueKind, SpinRate, Trial, Variant,
    Workload,
};

use crate::catalog::{self, EVERY_QUEUE};
use crate::jdk::Java;
use crate::options::Options;
use crate::results::{Case, Entry, Role, Run, Skip};
use crate::row::Row;
use crate::sizing::Model;
use crate::{launch, rivals, skips};

/// The most cases that one run takes: some hours' worth.
const MAX_CASES: usize = 1_000;

/// A run with no samples yet. `jdk` is `None` if its pools were not asked for.
pub(crate) fn plan(
    options: &Options,
    formula: fn(Duration, Duration) -> usize,
    jdk: Option<&Result<Java>>,
) -> Result<Run> {
    let model = Model::from_options(options, formula);
    let (rows, threads) = match &model {
        Some(model) => (vec![model.row()], or(&options.threads, &model.sizes())),
        None => (chosen_rows(options), options.threads.clone()),
    };
    let lists = [&threads, &options.submitters, &options.capacity];
    let count = rows.len()
        * lists
            .iter()
            .map(|list| list.len().max(1))
            .product::<usize>();
    ensure!(
        count <= MAX_CASES,
        "that is {count} combinations; the limit is {MAX_CASES}"
    );

    let planner = Planner {
        options,
        jdk: matches!(jdk, Some(Ok(_))),
        spin_rate: SpinRate::calibrate(),
        duration: options
            .duration
            .max(model.map_or(Duration::ZERO, |model| model.duration())),
    };
    let capacities: Vec<_> = options.capacity.iter().copied().map(Some).collect();
    let mut run = Run::new(model, jdk);
    for row in &rows {
        for threads in or(&threads, &[row.threads]) {
            for submitters in or(&options.submitters, &[row.submitters]) {
                for capacity in or(&capacities, &[row.capacity]) {
                    let set = Row {
                        threads,
                        submitters,
                        capacity,
                        ..row.clone()
                    };
                    run.cases.push(planner.case(row, &set)?);
                }
            }
        }
    }
    let skips = run.cases.iter().flat_map(|case| &case.skipped);
    let reasons = distinct(skips.map(|skip| &*skip.why));
    ensure!(
        run.entries().next().is_some(),
        "nothing to run: {}",
        reasons.join("; ")
    );
    Ok(run)
}

fn chosen_rows(options: &Options) -> Vec<Row> {
    let mut rows = catalog::rows();
    let named = |row: &Row| {
        options
            .workloads
            .iter()
            .any(|name| name.eq_ignore_ascii_case(row.name))
    };
    if options.workloads.is_empty() {
        rows.retain(|row| options.full || row.standard);
    } else {
        rows.retain(named);
    }
    rows
}

/// The values that were `given`, each once, or else the `default`.
fn or<T: Clone + PartialEq>(given: &[T], default: &[T]) -> Vec<T> {
    distinct(
        if given.is_empty() { default } else { given }
            .iter()
            .cloned(),
    )
}

/// Each of `items` once, in order of first appearance.
pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

struct Planner<'a> {
    options: &'a Options,
    jdk: bool,
    spin_rate: SpinRate,
    duration: Duration,
}

impl Planner<'_> {
    /// `row` is `original` with the user's settings.
    fn case(&self, original: &Row, row: &Row) -> Result<Case> {
        let changes = changes(original, row);
        // A target holds only for the settings it was stated for.
        let as_stated = changes.is_empty();
        let mut case = Case {
            title: format!("{}{changes}", row.name),
            about: row.about.clone(),
            unit: row.unit,
            busy: row.busy,
            rounds: if row.unit.is_time() {
                self.options.rounds
            } else {
                1
            },
            must: row.must.filter(|_| as_stated),
            goal: row.goal.filter(|_| as_stated),
            entries: Vec::new(),
            skipped: Vec::new(),
        };
        for ours in self.setups(row)? {
            if let Some(why) = skips::setting(row).or_else(|| skips::combination(row, &ours)) {
                let (who, why) = (ours.to_string(), why.to_owned());
                case.skipped.push(Skip { who, why });
                continue;
            }
            let default_policy =
                ours.policy == PolicyKind::Wait || row.workload == Workload::Decide;
            let judged = row.queues.contains(&ours.queue) && default_policy;
            let role = if judged { Role::Judged } else { Role::Ours };
            case.entries
                .push(self.entry(row, role, Contestant::Ours(ours)));
        }
        if !case.entries.is_empty() {
            let ours = case.entries.iter().filter_map(Entry::ours);
            let queues = distinct(ours.map(|ours| ours.queue));
            case.entries.extend(self.references(row, &queues));
            case.entries.extend(self.peers(row));
        }
        Ok(case)
    }

    /// Every setup of our pool that the options ask for.
    fn setups(&self, row: &Row) -> Result<Vec<Ours>> {
        let options = self.options;
        let mut policies = or(&options.policies, &[PolicyKind::Wait]);
        policies.extend(options.plugin.clone().map(PolicyKind::Plugin));
        let narrow = options.full || !options.workloads.is_empty() || options.task_cpu.is_some();
        let narrow = narrow && policies == [PolicyKind::Wait];
        let queues = or(
            &options.queues,
            if narrow { row.queues } else { EVERY_QUEUE },
        );
        if row.workload == Workload::Decide {
            policies = vec![PolicyKind::Plugin(launch::sample_plugin()?)];
        }
        let with_policies = |queue: QueueKind| {
            let variant = row.variant;
            policies.iter().cloned().map(move |policy| Ours {
                queue,
                policy,
                variant,
            })
        };
        Ok(queues.into_iter().flat_map(with_policies).collect())
    }

    fn peers(&self, row: &Row) -> Vec<Entry> {
        if !row.peers {
            return Vec::new();
        }
        let rust = rivals::peers(row.workload, row.capacity).into_iter();
        let rust = rust.map(|peer| self.entry(row, Role::Peer, Contestant::Peer(peer)));
        // The rows that only vary something on the Rust side would measure the JDK a second time.
        let wanted =
            self.jdk && row.allocator == Allocator::System && row.variant == Variant::Plain;
        let jdk = rivals::jdk(row.workload, row.capacity)
            .into_iter()
            .filter(|_| wanted);
        let jdk = jdk.map(|pool| self.entry(row, Role::Jdk, Contestant::Jdk(pool)));
        rust.chain(jdk).collect()
    }

    /// What to show beside our pool, which runs on these `queues`.
    fn references(&self, row: &Row, queues: &[QueueKind]) -> Vec<Entry> {
        let ours = |queue, policy| {
            let variant = Variant::Plain;
            Contestant::Ours(Ours {
                queue,
                policy,
                variant,
            })
        };
        if let Some(workload) = row.reference {
            let smaller = Row {
                workload,
                ..row.clone()
            };
            let entry = self.entry(&smaller, Role::Reference, ours(queues[0], PolicyKind::Wait));
            let label = format!("{}-at-a-tenth", entry.label);
            return vec![Entry { label, ..entry }];
        }
        let contestants = match row.workload {
            Workload::Decide => vec![ours(queues[0], PolicyKind::LinkedShed)],
            Workload::Pool(PoolLoad::Work(_)) if row.peers => vec![Contestant::Ideal],
            _ if row.variant != Variant::Plain => queues
                .iter()
                .map(|&queue| ours(queue, PolicyKind::Wait))
                .collect(),
            other => rivals::references(other)
                .into_iter()
                .map(Contestant::Peer)
                .collect(),
        };
        let entry = |contestant| self.entry(row, Role::Reference, contestant);
        contestants.into_iter().map(entry).collect()
    }

    fn entry(&self, row: &Row, role: Role, contestant: Contestant) -> Entry {
        let label = match (row.workload, role) {
            (Workload::Decide, Role::Reference) => "linked-in".to_owned(),
            (Workload::Decide, _) => "loaded".to_owned(),
            (Workload::Journal, _) => "journal".to_owned(),
            _ => contestant.to_string(),
        };
        let trial = Trial {
            contestant,
            workload: row.workload,
            threads: row.threads,
            submitters: row.submitters,
            capacity: row.capacity,
            allocator: row.allocator,
            duration: self.duration,
            spin_rate: self.spin_rate,
        };
        Entry {
            label,
            role,
            trial,
            samples: Vec::new(),
            retired: false,
            error: None,
        }
    }
}

/// The settings of `row` that differ from the catalog's, to follow its name.
fn changes(original: &Row, row: &Row) -> String {
    let settings = [
        ("threads", Some(original.threads), Some(row.threads)),
        (
            "submitters",
            Some(original.submitters),
            Some(row.submitters),
        ),
        ("capacity", original.capacity, row.capacity),
    ];
    let changed = settings.into_iter().filter(|(_, was, is)| was != is);
    changed
        .filter_map(|(name, _, is)| Some(format!(" {name}={}", is?)))
        .collect()
}
