//! Comparing contestants with each other and with the targets.

use serde::{Deserialize, Serialize};

use crate::results::{Case, Entry, Role, Run};

/// A median with its range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spread {
    pub(crate) median: f64,
    pub(crate) min: f64,
    pub(crate) max: f64,
}

impl Spread {
    pub(crate) fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        let last = values.len().checked_sub(1)?;
        Some(Self {
            median: values[last / 2].midpoint(values[last.div_ceil(2)]),
            min: values[0],
            max: values[last],
        })
    }
}

/// What a row should achieve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Target {
    /// The fastest peer's cost is at least this many times ours.
    Faster(f64),
    /// Our cost is at most this.
    AtMost(f64),
    /// We reach at least this share of the throughput of plain threads.
    OfIdeal(f64),
    /// Our cost is at most this many times what it is on the row's smaller workload.
    AtMostTimes(f64),
    /// A loaded policy costs at most this much more than the same one linked.
    OverLinked(f64),
}

/// A target, and the figure that it was held against.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Verdict {
    pub(crate) figure: f64,
    pub(crate) met: bool,
}

pub(crate) const RUST_PEERS: &[Role] = &[Role::Peer];
pub(crate) const JDK_PEERS: &[Role] = &[Role::Jdk];
pub(crate) const ALL_PEERS: &[Role] = &[Role::Peer, Role::Jdk];

/// Combines two contestants' costs round by round, since the machine's speed drifts between rounds.
fn paired(ours: &Entry, theirs: &Entry, combine: fn(f64, f64) -> f64) -> Option<Spread> {
    ours.cost().and(theirs.cost())?;
    let rounds = ours.samples.iter().zip(&theirs.samples);
    Spread::of(rounds.map(|(ours, theirs)| combine(ours.cost, theirs.cost)))
}

impl Run {
    /// Our pool in each case, set up as its row says.
    pub(crate) fn judged(&self) -> impl Iterator<Item = (&Case, &Entry)> {
        let entries = self
            .cases
            .iter()
            .flat_map(|case| case.entries.iter().map(move |entry| (case, entry)));
        entries.filter(|(_, entry)| entry.role == Role::Judged)
    }
}

impl Case {
    /// The contestants from the cheapest, and then those that failed.
    pub(crate) fn ranked(&self) -> Vec<&Entry> {
        let cost = |entry: &Entry| entry.cost().map_or(f64::INFINITY, |cost| cost.median);
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        entries
    }

    /// The contestant in `roles` against which `ours` does worst, with its cost divided by ours.
    pub(crate) fn rival(&self, ours: &Entry, roles: &[Role]) -> Option<(&Entry, Spread)> {
        let rivals = self.entries.iter();
        rivals
            .filter(|entry| roles.contains(&entry.role) && !entry.retired)
            .filter_map(|entry| Some((entry, paired(ours, entry, |ours, theirs| theirs / ours)?)))
            .min_by(|(a, a_ratio), (b, b_ratio)| {
                // When we cost nothing, every ratio is infinite.
                let by_cost = || a.samples[0].cost.total_cmp(&b.samples[0].cost);
                a_ratio.median.total_cmp(&b_ratio.median).then_with(by_cost)
            })
    }

    /// Our cheapest setup among those that ran every task.
    pub(crate) fn best(&self) -> Option<&Entry> {
        let whole = |entry: &Entry| entry.cost().is_some() && entry.turned_away().is_none();
        self.ranked()
            .into_iter()
            .find(|entry| entry.is_ours() && whole(entry))
    }

    /// `None` if a trial that the verdict needs has failed.
    pub(crate) fn verdict(&self, ours: &Entry, target: Target, peers: &[Role]) -> Option<Verdict> {
        let at_least = |figure, bound| Verdict {
            figure,
            met: figure >= bound,
        };
        let at_most = |figure, bound| Verdict {
            figure,
            met: figure <= bound,
        };
        let to_reference = |combine| Some(paired(ours, self.references().next()?, combine)?.median);
        Some(match target {
            Target::Faster(ratio) => {
                let mut rivals = self
                    .entries
                    .iter()
                    .filter(|entry| peers.contains(&entry.role));
                // The peer that failed might have been the fastest.
                rivals.all(|entry| entry.error.is_none()).then_some(())?;
                at_least(self.rival(ours, peers)?.1.median, ratio)
            }
            Target::AtMost(cost) => at_most(ours.cost()?.median, cost),
            Target::OfIdeal(share) => at_least(to_reference(|ours, ideal| ideal / ours)?, share),
            Target::AtMostTimes(times) => {
                at_most(to_reference(|large, small| large / small)?, times)
            }
            Target::OverLinked(extra) => {
                at_most(to_reference(|loaded, linked| loaded - linked)?, extra)
            }
        })
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .filter(|entry| entry.role == Role::Reference)
    }
}
