//! A run and its samples: what the JSON file holds.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use pool_bench_workloads::{Contestant, Ours, Sample, Trial};
use serde::{Deserialize, Serialize};

use crate::jdk::Java;
use crate::judge::{Spread, Target};
use crate::sizing::Model;

/// Raised whenever an older file could be misread.
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    format: u32,
    pub(crate) command: String,
    pub(crate) started: String,
    pub(crate) cpus: usize,
    pub(crate) platform: String,
    /// The JDK's version, or why it did not run.
    pub(crate) jdk: Result<String, String>,
    /// The user's own task, if the run looks for a pool size.
    pub(crate) model: Option<Model>,
    pub(crate) cases: Vec<Case>,
}

/// One workload at one setting, with everyone who runs it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Case {
    pub(crate) title: String,
    pub(crate) about: String,
    pub(crate) unit: Unit,
    pub(crate) busy: bool,
    pub(crate) rounds: usize,
    pub(crate) must: Option<Target>,
    pub(crate) goal: Option<Target>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) skipped: Vec<Skip>,
}

/// One contestant in one case.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) label: String,
    pub(crate) role: Role,
    pub(crate) trial: Trial,
    /// One for each round, from the first.
    pub(crate) samples: Vec<Sample>,
    /// Whether it sat out the later rounds, being far behind another peer.
    pub(crate) retired: bool,
    pub(crate) error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    /// Our pool, set up as the row's targets say.
    Judged,
    /// Our pool, set up in another way.
    Ours,
    /// Another Rust pool.
    Peer,
    Jdk,
    /// Shown for comparison, but not a competitor.
    Reference,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Skip {
    pub(crate) who: String,
    pub(crate) why: String,
}

/// What a case's cost is. Times are in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Unit {
    TimePerTask,
    /// A time for each task, which reads better as tasks a second.
    Rate,
    Latency,
    CpuPerTask,
    Bytes,
    Count,
}

impl Unit {
    pub(crate) fn is_time(self) -> bool {
        !matches!(self, Self::Bytes | Self::Count)
    }
}

impl Run {
    pub(crate) fn new(model: Option<Model>, jdk: Option<&Result<Java>>) -> Self {
        let arguments = env::args_os()
            .skip(1)
            .map(|word| format!(" {}", word.display()));
        Self {
            format: FORMAT,
            command: format!("cargo xtask bench{}", arguments.collect::<String>()),
            started: humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string(),
            cpus: num_cpus::get(),
            platform: format!("{} {}", env::consts::OS, env::consts::ARCH),
            jdk: match jdk {
                Some(Ok(java)) => Ok(java.version.clone()),
                Some(Err(error)) => Err(format!("{error:#}")),
                None => Err("--jdk or --full adds them".to_owned()),
            },
            model,
            cases: Vec::new(),
        }
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let read = || {
            let text = fs::read_to_string(path)?;
            let Header { format } = serde_json::from_str(&text)?;
            ensure!(
                format == FORMAT,
                "it has format {format}, and this is {FORMAT}"
            );
            Ok(serde_json::from_str(&text)?)
        };
        read().with_context(|| format!("cannot read benchmark results from {}", path.display()))
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.cases.iter().flat_map(|case| &case.entries)
    }

    /// The same contestant in the same case of this run.
    pub(crate) fn counterpart(&self, case: &Case, entry: &Entry) -> Option<&Entry> {
        let case = self.cases.iter().find(|mine| mine.title == case.title)?;
        case.entries.iter().find(|mine| mine.label == entry.label)
    }
}

impl Entry {
    /// How our pool is set up, if this is ours.
    pub(crate) fn ours(&self) -> Option<&Ours> {
        match &self.trial.contestant {
            Contestant::Ours(ours) => Some(ours),
            _ => None,
        }
    }

    pub(crate) fn is_ours(&self) -> bool {
        matches!(self.role, Role::Judged | Role::Ours)
    }

    /// `None` if any of its trials failed.
    pub(crate) fn cost(&self) -> Option<Spread> {
        let costs = Spread::of(self.samples.iter().map(|sample| sample.cost));
        costs.filter(|_| self.error.is_none())
    }

    pub(crate) fn cpu(&self) -> Option<Spread> {
        Spread::of(self.samples.iter().filter_map(|sample| sample.cpu))
    }

    /// The shares of the tasks it was offered that it refused, and that it discarded, if any.
    pub(crate) fn turned_away(&self) -> Option<(f64, f64)> {
        let sum = |count: fn(&Sample) -> u64| self.samples.iter().map(count).sum::<u64>() as f64;
        let refused = sum(|sample| sample.turned_away.refused);
        let discarded = sum(|sample| sample.turned_away.discarded);
        let offered = refused + discarded + sum(|sample| sample.ran);
        (refused + discarded > 0.0).then(|| (refused / offered, discarded / offered))
    }
}
