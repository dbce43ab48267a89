//! Loads real libraries, which the tests build with cargo and the C compiler (`cc`, or `$CC`).

#![cfg(unix)]

mod build;
mod child;
mod compatibility;
mod copies;
mod decisions;
mod failures;
#[path = "../probe/src/policy.rs"]
mod probe;
mod samples;
mod swapping;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use pool_api::{RejectReason, Rejection};
use pool_plugin_loader::{LoadError, Plugin};

fn try_load(path: &Path, settings: &str) -> Result<Plugin, LoadError> {
    // SAFETY: every plugin here is built from this repository.
    unsafe { Plugin::load(path, settings) }
}

#[track_caller]
fn load(path: &Path, settings: &str) -> Plugin {
    try_load(path, settings).unwrap()
}

/// Asserts that loading fails with a message that names the file and `cause`.
#[track_caller]
fn assert_refused(path: &Path, settings: &str, cause: &str) {
    let message = try_load(path, settings).unwrap_err().to_string();
    let names_file = message.contains(path.to_str().unwrap());
    assert!(names_file && message.contains(cause), "{message}");
}

fn saturated() -> Rejection<'static> {
    Rejection::new(RejectReason::Saturated, "uploads")
}

fn in_this_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Compiles a C file to a new library in the current folder, which is the child's own.
fn c_plugin(source: &str, options: &[&str]) -> PathBuf {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let name = format!("plugin-{}.so", COUNT.fetch_add(1, Ordering::Relaxed));
    let library = env::current_dir().unwrap().join(name);
    build::c(&in_this_crate(source), &library, options);
    library
}

fn variant(options: &[&str]) -> PathBuf {
    c_plugin("tests/c/variant.c", options)
}

/// The library of `pool-plugin-NAME`.
fn rust_plugin(name: &str) -> PathBuf {
    static BUILD: Once = Once::new();
    // All at once, so that they agree on features and share their dependencies.
    let packages = [
        "-ppool-plugin-probe",
        "-ppool-plugin-shed",
        "-ppool-plugin-journal",
    ];
    BUILD.call_once(|| build::rust(&in_this_crate(""), &packages));
    build::rust_library(&format!("pool_plugin_{name}"))
}
