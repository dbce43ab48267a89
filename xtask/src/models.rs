//! `cargo xtask models`: the tests of `xtask/models`, built against each model checker.

use std::sync::Mutex;
use std::{iter, thread};

use anyhow::ensure;
use clap::ValueEnum;
use xshell::{Cmd, Shell, cmd};

use crate::workspace::{CARGO, root};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the models whose names contain this
    filter: Option<String>,
    /// Use only this checker
    #[arg(long)]
    checker: Option<Checker>,
    /// Search further. Each level gives loom one more preemption and shuttle ten times the
    /// schedules, and can take loom a hundred times as long
    #[arg(long, value_name = "LEVELS", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u8).range(..=5))]
    deeper: u8,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Checker {
    /// A systematic search up to a few preemptions, with weak memory
    Loom,
    /// Sampled schedules, of larger programs too
    Shuttle,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let checkers = match &args.checker {
        Some(checker) => std::slice::from_ref(checker),
        None => Checker::value_variants(),
    };
    for &checker in checkers {
        let (shell, filter) = (Shell::new()?, &args.filter);
        let list = cargo_test(&shell, checker)
            .args(filter)
            .args(["--", "--list"]);
        let list = list.read()?;
        let models = list.lines().filter_map(|line| line.strip_suffix(": test"));
        let models: Vec<_> = models.collect();
        let failed = check_all(&models, checker, args.deeper)?;
        ensure!(
            failed.is_empty(),
            "{checker:?} failed {}",
            failed.join(", ")
        );
        println!("{checker:?}: {} models passed", models.len());
    }
    Ok(())
}

/// Returns the models that failed. Each has a process of its own: a checker maps and unmaps stacks
/// for every schedule, and in one process that interrupts all the other cores.
fn check_all<'a>(models: &[&'a str], checker: Checker, deeper: u8) -> anyhow::Result<Vec<&'a str>> {
    let (waiting, failed) = (Mutex::new(models.to_vec()), Mutex::new(Vec::new()));
    let next = || waiting.lock().expect("popping cannot panic").pop();
    let cores = thread::available_parallelism()?;
    thread::scope(|scope| {
        for _ in 0..cores.get() {
            scope.spawn(|| {
                for model in iter::from_fn(next) {
                    match check(model, checker, deeper) {
                        Ok(()) => println!("{model} ... ok"),
                        Err(error) => {
                            println!("{model} ... FAILED\n{error}");
                            failed.lock().expect("pushing cannot panic").push(model);
                        }
                    }
                }
            });
        }
    });
    Ok(failed.into_inner().expect("pushing cannot panic"))
}

fn check(model: &str, checker: Checker, deeper: u8) -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let output = cargo_test(&shell, checker)
        .args(["--quiet", "--", "--exact", "--nocapture", model])
        .env("POOL_MODELS_DEEPER", deeper.to_string())
        .ignore_status()
        .output()?;
    let printed = [output.stdout, output.stderr].concat();
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&printed)
    );
    Ok(())
}

fn cargo_test(shell: &Shell, checker: Checker) -> Cmd<'_> {
    let cfg = match checker {
        Checker::Loom => "--cfg=pool_loom",
        Checker::Shuttle => "--cfg=pool_shuttle",
    };
    shell.change_dir(root());
    // Naming the target keeps the flag from procedural macros, so the two builds share those.
    cmd!(
        shell,
        "{CARGO} test --package pool-models --lib --target host-tuple --target-dir target/models"
    )
    // The encoded form is the one that no other setting of flags overrides.
    .env("CARGO_ENCODED_RUSTFLAGS", cfg)
    // Optimised, with the assertions and overflow checks of a test build.
    .env("CARGO_PROFILE_DEV_OPT_LEVEL", "2")
    .env("CARGO_PROFILE_DEV_DEBUG", "0")
    .env("CARGO_INCREMENTAL", "0")
}
