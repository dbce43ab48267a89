//! `cargo xtask stress`: builds and runs the program in `xtask/stress`.

use std::process::{self, Command};

use crate::Forwarded;

/// Assertions and overflow checks in the workspace's crates only, so that its dependencies are
/// shared with other release builds.
const CHECKS: [&str; 4] = [
    "--config=profile.release.debug-assertions=true",
    "--config=profile.release.overflow-checks=true",
    "--config=profile.release.package.'*'.debug-assertions=false",
    "--config=profile.release.package.'*'.overflow-checks=false",
];

pub(crate) fn run(args: Forwarded) -> anyhow::Result<()> {
    let status = Command::new(crate::workspace::CARGO)
        .current_dir(crate::workspace::root())
        .args(["run", "--release", "--package=pool-stress"])
        .args(CHECKS)
        .arg("--")
        .args(args.options)
        .status()?;
    // An error would be printed after the total, which must be the last line.
    match status.code() {
        Some(code) => process::exit(code),
        None => anyhow::bail!("the stress program crashed: {status}"),
    }
}
