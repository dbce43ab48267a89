//! `cargo xtask plugin`, as a user runs it.

#![cfg(unix)]

#[path = "../../plugins/loader/tests/plugins/build.rs"]
mod build;

use std::fs;
use std::path::Path;
use std::process::Command;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Runs the command in `folder`, and asserts its exit code and some of its output.
#[track_caller]
fn assert_run(folder: &Path, arguments: &[&str], code: i32, expected: &[&str]) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let output = command.current_dir(folder).arg("plugin").args(arguments);
    let output = output.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    for expected in expected {
        assert!(text.contains(expected), "no {expected:?} in:\n{text}");
    }
}

fn assert_new_plugin_works(folder: &Path, name: &str) {
    assert_run(folder, &["new", name], 0, &["cargo build"]);
    // The workspace's versions are the ones that are already downloaded and built.
    let lock = folder.join(name).join("Cargo.lock");
    fs::copy(Path::new(ROOT).join("Cargo.lock"), lock).unwrap();
    build::rust(&folder.join(name), &["--offline"]);

    let library = build::rust_library(&name.replace('-', "_"));
    let check = ["check", library.to_str().unwrap(), "--settings"];
    let heading = format!("name: {name}\nABI:  1.0");
    let expected = [&heading, "-5        1  Discard", " 0        1  RunOnCaller"];
    assert_run(folder, &check[..2], 0, &expected);
    assert_run(
        folder,
        &[&check[..], &["-9"]].concat(),
        0,
        &["-5        1  RunOnCaller"],
    );
    assert_run(
        folder,
        &[&check[..], &["low"]].concat(),
        1,
        &[check[1], "not \"low\""],
    );
}

#[test]
fn a_new_plugin_builds_and_loads_outside_the_checkout() {
    let folder = tempfile::tempdir().unwrap();
    assert_new_plugin_works(folder.path(), "far-away");
}

#[test]
fn a_new_plugin_builds_and_loads_inside_the_checkout() {
    let target = Path::new(ROOT).join("target");
    fs::create_dir_all(&target).unwrap();
    let folder = tempfile::tempdir_in(target).unwrap();
    assert_new_plugin_works(folder.path(), "near_by");
    let manifest = fs::read_to_string(folder.path().join("near_by/Cargo.toml")).unwrap();
    assert!(
        manifest.contains(r#"path = "../../../plugins/sdk""#),
        "{manifest}"
    );
}

#[test]
fn a_bad_name_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let long = "a".repeat(65);
    for name in [
        "", "9lives", "Shed", "a b", "a/b", "..", "a\"", "größe", "pool_api", &long,
    ] {
        assert_run(folder.path(), &["new", name], 1, &["cannot name a plugin"]);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn an_existing_folder_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let new = ["new", "mine", "--in", "plugins"];
    assert_run(folder.path(), &new, 1, &["cannot use the folder plugins"]);

    let mine = folder.path().join("plugins/mine");
    fs::create_dir_all(&mine).unwrap();
    assert_run(folder.path(), &new, 1, &["plugins/mine already exists"]);
    assert_eq!(fs::read_dir(mine).unwrap().count(), 0);
}

#[test]
fn a_failed_check_names_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let check = |cause| assert_run(folder.path(), &["check", "bad.so"], 1, &["bad.so", cause]);
    check("No such file");

    let source = Path::new(ROOT).join("plugins/loader/tests/c/variant.c");
    for (option, cause) in [
        ("-DMAJOR=2", "built for ABI 2.0"),
        ("-DVERDICT=99", "unknown verdict 99"),
        ("-DVERDICT=(abort(), 0)", "SIGABRT"),
        ("-DVERDICT=(exit(0), 0)", "ended the process"),
    ] {
        build::c(&source, &folder.path().join("bad.so"), &[option]);
        check(cause);
    }
}
