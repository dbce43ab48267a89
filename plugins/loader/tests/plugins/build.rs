//! Builds plugins for tests.

use std::env::{self, consts};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Apart from the outer cargo's folder and so from its lock, yet kept from one run to the next.
const TARGET: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/plugins");

/// Runs `cargo build` in `folder`, as a plugin's author would: with none of the outer run's flags.
/// A sanitized library would need symbols that the test program does not export.
pub(crate) fn rust(folder: &Path, arguments: &[&str]) {
    run(Command::new(env!("CARGO"))
        .args(["build", "--target-dir", TARGET])
        .args(arguments)
        .current_dir(folder)
        .env("CARGO_BUILD_BUILD_DIR", TARGET)
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .env_remove("CARGO_BUILD_TARGET")
        .env_remove("CARGO_UNSTABLE_BUILD_STD")
        .env_remove("CFLAGS"));
}

/// Where [`rust`] puts the library of a crate.
pub(crate) fn rust_library(name: &str) -> PathBuf {
    let file = [consts::DLL_PREFIX, name, consts::DLL_SUFFIX].concat();
    Path::new(TARGET).join("debug").join(file)
}

/// Compiles one C file. An `-I` among the options comes before the current header.
pub(crate) fn c(source: &Path, library: &Path, options: &[&str]) {
    let include = tempfile::tempdir().unwrap();
    let header = include.path().join("pool_plugin.h");
    std::fs::write(header, pool_plugin_sdk::C_HEADER).unwrap();
    run(Command::new(env::var_os("CC").unwrap_or("cc".into()))
        .args("-shared -fPIC -std=c99 -Wall -Wextra -Wpedantic -Werror".split(' '))
        .args(options)
        .arg("-I")
        .args([include.path(), source])
        .arg("-o")
        .arg(library));
}

fn run(command: &mut Command) {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
}
