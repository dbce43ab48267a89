//! `cargo xtask features`: every library builds alone, bare and with each of its features.
//!
//! A workspace build hides a missing feature, because cargo gives each dependency the union of what
//! all the members ask for.

use xshell::{Shell, cmd};

use crate::workspace::{CARGO, libraries};

pub(crate) fn run() -> anyhow::Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(crate::workspace::root());
    for library in libraries(&shell)? {
        let name = &library.name;
        for feature in [String::new()].iter().chain(&library.features) {
            cmd!(
                shell,
                "{CARGO} check --quiet -p {name} --no-default-features --features={feature}"
            )
            .run()?;
        }
    }
    Ok(())
}
