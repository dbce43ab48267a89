//! Loads a plugin and puts a few rejections to it.

use std::env;
use std::path::PathBuf;
use std::process::{self, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use log::{Level, LevelFilter, Log, Metadata, Record};
use pool_plugin_loader::Plugin;
use pool_plugin_sdk::RejectReason::{self, NoThread, Saturated, ShutDown};
use pool_plugin_sdk::{Load, Rejection, RejectionPolicy};

/// A reason, a priority and an attempt. No sample has a payload, which a plugin might really store.
const SAMPLES: [(RejectReason, i32, u32); 7] = [
    (Saturated, -5, 1),
    (Saturated, 0, 1),
    (Saturated, 5, 1),
    (Saturated, 5, 3),
    (Saturated, 5, 100),
    (NoThread, 0, 1),
    (ShutDown, 0, 1),
];

/// How the child says that it has reported a failure. A plugin that exits is unlikely to choose it.
const REPORTED: i32 = 87;
/// How the child says that all is well.
const PASSED: i32 = 88;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The dynamic library
    file: PathBuf,
    /// The text to give the plugin
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        allow_hyphen_values = true
    )]
    settings: String,
    /// Do the check in this process
    #[arg(long, hide = true)]
    child: bool,
}

/// Checks in a child process, so that even a plugin that crashes gets a report.
pub(super) fn run(args: &Args) -> Result<()> {
    if args.child {
        let outcome = check(args).inspect_err(|error| eprintln!("Error: {error}"));
        process::exit(outcome.map_or(REPORTED, |()| PASSED));
    }
    let status = Command::new(env::current_exe()?)
        .args([
            "plugin",
            "check",
            "--child",
            "--settings",
            &args.settings,
            "--",
        ])
        .arg(&args.file)
        .status()?;
    match status.code() {
        Some(PASSED) => Ok(()),
        Some(REPORTED) => process::exit(1),
        _ => bail!(
            "the plugin {} ended the process ({status})",
            args.file.display()
        ),
    }
}

fn check(args: &Args) -> Result<()> {
    log::set_logger(&Printer).expect("xtask has no other logger");
    log::set_max_level(LevelFilter::Info);

    // SAFETY: the user asked to run this file, and this process does nothing else.
    let plugin = unsafe { Plugin::load(&args.file, &args.settings) }?;
    println!("name: {}\nABI:  {}\n", plugin.name(), plugin.abi_version());
    println!("reason     priority  attempt  verdict");
    for (reason, priority, attempt) in SAMPLES {
        let rejection = sample(reason, priority, attempt);
        let verdict = plugin.decide(&rejection);
        let cause = rejection
            .take_explanation()
            .map(|cause| format!(": {cause}"));
        let (reason, cause) = (format!("{reason:?}"), cause.unwrap_or_default());
        println!("{reason:<9}  {priority:>8}  {attempt:>7}  {verdict:?}{cause}");
    }
    drop(plugin);
    ensure!(
        !FAILED.load(Ordering::Relaxed),
        "the plugin {} failed: see the errors above",
        args.file.display()
    );
    Ok(())
}

fn sample(reason: RejectReason, priority: i32, attempt: u32) -> Rejection<'static> {
    let mut rejection = Rejection::new(reason, "sample");
    rejection.task.priority = priority;
    rejection.attempt = attempt;
    rejection.waited = Duration::from_millis(10) * (attempt - 1);
    let (workers, queued) = if reason == Saturated { (4, 64) } else { (0, 0) };
    rejection.load = Load {
        pool_size: workers,
        max_size: 4,
        active: workers,
        queued,
        queue_capacity: Some(64),
    };
    rejection
}

/// A panic or an unknown verdict looks like a refusal. Only the log tells them apart.
static FAILED: AtomicBool = AtomicBool::new(false);

struct Printer;

impl Log for Printer {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        eprintln!("{}: {}", record.level(), record.args());
        // An error that the plugin's author chose to log is no failure.
        let ours = ["pool_plugin_loader::", "pool_api::"];
        if record.level() == Level::Error && ours.iter().any(|it| record.target().starts_with(it)) {
            FAILED.store(true, Ordering::Relaxed);
        }
    }

    fn flush(&self) {}
}
