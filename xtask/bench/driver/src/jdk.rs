//! Compiling and starting the Java side.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use pool_bench_workloads::{FORK_DEPTH, Jdk, PoolLoad, TREE_DEPTH, TimerLoad, Trial, Workload};
use tempfile::TempDir;

use crate::launch::output_of;

const SOURCES: [(&str, &str); 4] = [
    ("Meter.java", include_str!("../java/Meter.java")),
    ("Pools.java", include_str!("../java/Pools.java")),
    ("Tally.java", include_str!("../java/Tally.java")),
    ("Workloads.java", include_str!("../java/Workloads.java")),
];

const PATIENCE: Duration = Duration::from_secs(120);

/// The `java` on the path, and our classes compiled for it.
#[derive(Debug)]
pub(crate) struct Java {
    pub(crate) version: String,
    classes: TempDir,
}

impl Java {
    pub(crate) fn compile() -> Result<Self> {
        let mut java = Command::new("java");
        java.arg("--version");
        let version = output_of(java, PATIENCE)?;
        let version = version.lines().find(|line| !line.starts_with("Picked up"));

        let classes = TempDir::new()?;
        let mut javac = Command::new("javac");
        javac.args(["--release", "17"]).current_dir(&classes);
        for (name, source) in SOURCES {
            fs::write(classes.path().join(name), source)?;
            javac.arg(name);
        }
        output_of(javac, PATIENCE)?;
        let version = version.unwrap_or_default().to_owned();
        Ok(Self { version, classes })
    }

    /// A JVM with default settings that makes one measurement.
    pub(crate) fn command(&self, pool: Jdk, trial: &Trial) -> Result<Command> {
        let (workload, size) = match trial.workload {
            Workload::Pool(PoolLoad::Flood(bytes)) => ("flood", bytes as u64),
            Workload::Pool(PoolLoad::Priority(levels)) => ("priority", levels.into()),
            Workload::Pool(PoolLoad::Results(batch)) => ("results", batch as u64),
            Workload::Pool(PoolLoad::SpawnTree) => ("tree", TREE_DEPTH.into()),
            Workload::Pool(PoolLoad::Work(work)) => {
                ("work", work.tasks_per_thread(trial.threads, trial.duration))
            }
            Workload::Pool(PoolLoad::ColdStart) => ("cold", 0),
            Workload::Pool(PoolLoad::Trickle) => ("trickle", 0),
            Workload::Nested => ("nested", FORK_DEPTH.into()),
            Workload::Timers(TimerLoad::Churn(timers)) => ("churn", timers),
            Workload::Timers(TimerLoad::Lateness(timers)) => ("lateness", timers),
            other => bail!("the Java side cannot run {other:?}"),
        };
        let mut java = Command::new("java");
        let mut set = |name: &str, value: &dyn ToString| {
            java.arg(format!("-Dbench.{name}={}", value.to_string()));
        };
        set("pool", &format!("{pool:?}"));
        set("workload", &workload);
        set("size", &size);
        set("threads", &trial.threads);
        set("submitters", &trial.submitters);
        set("duration", &trial.duration.as_nanos());
        if let Some(capacity) = trial.capacity {
            set("capacity", &capacity);
        }
        if let Workload::Pool(PoolLoad::Work(work)) = trial.workload {
            set("steps", &trial.spin_rate.steps(work.cpu));
            set("wait", &work.wait.as_nanos());
            set("uneven", &work.uneven);
        }
        java.arg("-cp").arg(self.classes.path()).arg("Workloads");
        Ok(java)
    }
}
