//! `cargo xtask stress`: builds and runs the program in `xtask/stress`.

use std::process::{self, Command};
use std::time::UNIX_EPOCH;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How long to keep starting rounds
    #[arg(long, default_value_t = 30)]
    seconds: u32,
    /// The first round's seed; each round adds 1 [default: from the clock]
    #[arg(long)]
    seed: Option<u64>,
    /// Give every round the same seed. It fixes the settings and the scripts, but not the timing
    #[arg(long, requires = "seed")]
    repeat: bool,
    /// Threads that spin beside the pools, so that workers are preempted at odd moments
    #[arg(long, default_value_t = 0)]
    hogs: u8,
    /// The seconds after which a round counts as hung
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    patience: u32,
}

/// Assertions and overflow checks in the workspace's crates only, so that its dependencies are
/// shared with other release builds.
const CHECKS: [&str; 4] = [
    "--config=profile.release.debug-assertions=true",
    "--config=profile.release.overflow-checks=true",
    "--config=profile.release.package.'*'.debug-assertions=false",
    "--config=profile.release.package.'*'.overflow-checks=false",
];

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let seed = match args.seed {
        Some(seed) => seed,
        None => UNIX_EPOCH.elapsed()?.as_micros().try_into()?,
    };
    let numbers = [
        args.seconds.into(),
        seed,
        (!args.repeat).into(),
        args.hogs.into(),
        args.patience.into(),
    ];
    let status = Command::new(crate::workspace::CARGO)
        .current_dir(crate::workspace::root())
        .args(["run", "--release", "--package=pool-stress"])
        .args(CHECKS)
        .arg("--")
        .args(numbers.map(|number: u64| number.to_string()))
        .status()?;
    // An error would be printed after the total, which must be the last line.
    match status.code() {
        Some(code) => process::exit(code),
        None => anyhow::bail!("the stress program crashed: {status}"),
    }
}
