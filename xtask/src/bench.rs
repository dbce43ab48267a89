//! Builds the benchmark in release and hands it the arguments.

use std::process::{self, Command};

use xshell::{Shell, cmd};

use crate::Forwarded;

pub(crate) fn run(args: Forwarded) -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let cargo = crate::workspace::CARGO;
    let manifest = crate::workspace::root().join("Cargo.toml");
    // The benchmark starts its sibling programs and loads the sample plugin; `run` builds neither.
    cmd!(
        shell,
        "{cargo} build --release --manifest-path {manifest} -p pool-bench -p pool-plugin-shed"
    )
    .quiet()
    .run()?;
    let bench = cmd!(
        shell,
        "{cargo} run --quiet --release --manifest-path {manifest} -p pool-bench --"
    );
    // It explains its own failures, so only its status is passed on.
    let status = Command::from(bench.args(args.options)).status()?;
    process::exit(status.code().unwrap_or(1))
}
