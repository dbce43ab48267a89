//! One line of the catalog.

use pool_bench_workloads::QueueKind::{Delay, Linked};
use pool_bench_workloads::{Allocator, QueueKind, Variant, Workload};

use crate::judge::Target::{self, Faster};
use crate::results::Unit;

/// A workload with its settings and targets.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) name: &'static str,
    pub(crate) about: String,
    pub(crate) workload: Workload,
    /// The queues that the targets apply to.
    pub(crate) queues: &'static [QueueKind],
    pub(crate) variant: Variant,
    pub(crate) threads: usize,
    pub(crate) submitters: usize,
    pub(crate) capacity: Option<usize>,
    pub(crate) allocator: Allocator,
    pub(crate) unit: Unit,
    /// Whether a hog spins on each core meanwhile.
    pub(crate) busy: bool,
    /// Whether a run with no options includes it.
    pub(crate) standard: bool,
    /// Whether other pools run beside ours.
    pub(crate) peers: bool,
    /// A smaller workload on the same pool, to compare with.
    pub(crate) reference: Option<Workload>,
    /// Against the Rust peers.
    pub(crate) must: Option<Target>,
    /// Against all peers.
    pub(crate) goal: Option<Target>,
}

impl Row {
    pub(crate) fn new(name: &'static str, about: &str, workload: Workload) -> Self {
        let timers = matches!(workload, Workload::Timers(_));
        Self {
            name,
            about: about.to_owned(),
            workload,
            queues: if timers { &[Delay] } else { &[Linked] },
            variant: Variant::Plain,
            threads: 2,
            submitters: 1,
            capacity: None,
            allocator: Allocator::System,
            unit: Unit::TimePerTask,
            busy: false,
            standard: false,
            peers: true,
            reference: None,
            must: None,
            goal: None,
        }
    }

    pub(crate) fn on(self, queues: &'static [QueueKind]) -> Self {
        Self { queues, ..self }
    }

    pub(crate) fn unit(self, unit: Unit) -> Self {
        Self { unit, ..self }
    }

    pub(crate) fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub(crate) fn standard(self) -> Self {
        self.with(|row| row.standard = true)
    }

    pub(crate) fn must(self, target: Target) -> Self {
        self.with(|row| row.must = Some(target))
    }

    pub(crate) fn goal(self, target: Target) -> Self {
        self.with(|row| row.goal = Some(target))
    }

    pub(crate) fn faster(self, must: f64, goal: f64) -> Self {
        self.must(Faster(must)).goal(Faster(goal))
    }

    pub(crate) fn counted(self, unit: Unit) -> Self {
        self.unit(unit)
            .with(|row| row.allocator = Allocator::Counting)
    }
}
