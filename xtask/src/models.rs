//! `cargo xtask models`: the tests of `xtask/models`, built against each model checker.

use clap::ValueEnum;
use xshell::{Shell, cmd};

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

#[derive(Clone, Copy, ValueEnum)]
enum Checker {
    /// A systematic search up to a few preemptions, with weak memory
    Loom,
    /// Sampled schedules, of larger programs too
    Shuttle,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(crate::workspace::root());
    shell.set_var("POOL_MODELS_DEEPER", args.deeper.to_string());
    // Optimised, with the assertions and overflow checks of a test build.
    shell.set_var("CARGO_PROFILE_DEV_OPT_LEVEL", "2");
    shell.set_var("CARGO_PROFILE_DEV_DEBUG", "0");
    shell.set_var("CARGO_INCREMENTAL", "0");

    let checkers = match &args.checker {
        Some(checker) => std::slice::from_ref(checker),
        None => Checker::value_variants(),
    };
    let (cargo, filter) = (crate::workspace::CARGO, &args.filter);
    for checker in checkers {
        let cfg = match checker {
            Checker::Loom => "--cfg=pool_loom",
            Checker::Shuttle => "--cfg=pool_shuttle",
        };
        // Naming the target keeps the flag from procedural macros, so the two builds share those.
        // The encoded form is the one that no other setting of flags overrides.
        cmd!(
            shell,
            "{cargo} test --package pool-models --target host-tuple --target-dir target/models {filter...}"
        )
        .env("CARGO_ENCODED_RUSTFLAGS", cfg)
        .run()?;
    }
    Ok(())
}
