//! The benchmark's command line: it plans the trials, runs each in a fresh process, and reports.
//!
//! `catalog` lists the rows, `plan` turns them and the options into an empty `results::Run`,
//! `rounds` fills it in, `judge` compares within it, and `report` shows it.

#![forbid(unsafe_code)]

mod catalog;
mod jdk;
mod judge;
mod launch;
mod options;
mod plan;
mod report;
mod results;
mod rivals;
mod rounds;
mod row;
mod sizing;
mod skips;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use pool_bench_workloads::{Allocator, Sample, Trial};

use crate::launch::Launcher;
use crate::options::Options;
use crate::results::Run;

/// What the driver needs from the program around it, which alone links the pools.
#[derive(Debug)]
pub struct Program {
    /// Its global allocator.
    pub allocator: Allocator,
    /// Makes a measurement in this process.
    pub measure: fn(&Trial) -> Result<Sample>,
    /// Loads a plugin, so that a bad one stops the run before it starts.
    pub check_plugin: fn(&Path) -> Result<()>,
    /// The sizing formula's thread count, for a task's waiting and computing times.
    pub formula: fn(Duration, Duration) -> usize,
}

impl Program {
    /// Does what the command line asks, and explains a failure on standard error.
    pub fn run(&self) -> ExitCode {
        match self.obey(&Options::parse()) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("error: {error:#}");
                ExitCode::FAILURE
            }
        }
    }

    fn obey(&self, options: &Options) -> Result<()> {
        if let Some(trial) = &options.trial {
            let sample = (self.measure)(&serde_json::from_str(trial)?)?;
            return print(&serde_json::to_string(&sample)?);
        }
        if options.list {
            return print(&report::terminal::catalog());
        }
        if let Some(label) = &options.once {
            return self.once(&plan::plan(options, self.formula, None)?, label);
        }

        options
            .plugin
            .as_deref()
            .map(self.check_plugin)
            .transpose()?;
        let baseline = options.baseline.as_deref().map(Run::read).transpose()?;
        let files = report::Files::prepare(options)?;
        let show = |case: &_| print(&report::terminal::case(case, baseline.as_ref()));
        let run = if let Some(path) = &options.from {
            let run = Run::read(path)?;
            run.cases.iter().try_for_each(show)?;
            run
        } else {
            let launcher = Launcher::new(options.jdk || options.full);
            let mut run = plan::plan(options, self.formula, launcher.jdk())?;
            rounds::measure(&mut run, &launcher, show)?;
            run
        };
        let written = files.write(&run, baseline.as_ref());
        print(&report::terminal::summary(&run))?;
        print(&written?)?;

        let failed = run.entries().filter(|entry| entry.error.is_some()).count();
        ensure!(failed == 0, "{failed} of the contestants failed: see above");
        Ok(())
    }

    /// Measures one contestant in this process.
    fn once(&self, run: &Run, label: &str) -> Result<()> {
        let [case] = &run.cases[..] else {
            bail!("--once needs a single workload, with one value for each setting");
        };
        let labels: Vec<_> = case.entries.iter().map(|entry| &*entry.label).collect();
        let entry = case.entries.iter().find(|entry| entry.label == label);
        let entry = entry.with_context(|| {
            format!(
                "{label:?} is none of this workload's contestants: {}",
                labels.join(", ")
            )
        })?;
        ensure!(
            entry.trial.allocator == self.allocator,
            "this workload needs another allocator: run {}",
            launch::program(entry.trial.allocator)?.display()
        );
        let sample = launch::beside_hogs(case.busy, || (self.measure)(&entry.trial))?;
        let (cost, json) = (case.unit.show(sample.cost), serde_json::to_string(&sample)?);
        print(&format!("{}, {label}: {cost}\n{json}", case.title))
    }
}

/// Unlike `println!`, this does not panic when the reader of a pipe has gone.
fn print(text: &str) -> Result<()> {
    writeln!(io::stdout(), "{text}").context("cannot print")
}
