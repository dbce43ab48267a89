//! Whatever is wrong with a file, loading it is an error and the process lives.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use pool_plugin_loader::{LoadFailure, Plugin};

use crate::child::isolated;
use crate::{assert_refused, c_plugin, load, rust_plugin, try_load, variant};

fn file_with(bytes: &[u8]) -> &'static Path {
    let path = Path::new("suspect.so");
    fs::write(path, bytes).unwrap();
    path
}

#[test]
fn a_missing_file_is_not_looked_for_elsewhere() {
    isolated(|| assert_refused(Path::new("libc.so.6"), "", "No such file"));
}

#[test]
fn a_folder_or_a_pipe_is_refused_without_blocking() {
    isolated(|| {
        fs::create_dir("folder").unwrap();
        assert!(
            Command::new("mkfifo")
                .arg("pipe")
                .status()
                .unwrap()
                .success()
        );
        for path in ["folder", "pipe"] {
            assert_refused(Path::new(path), "", "not a regular file");
        }
    });
}

#[test]
fn a_file_past_the_limit_is_refused() {
    isolated(|| {
        let sparse = File::create("huge.so").unwrap();
        sparse.set_len(Plugin::MAX_FILE_SIZE + 1).unwrap();
        assert_refused(Path::new("huge.so"), "", "limit of 1024 MiB");
    });
}

#[test]
fn other_kinds_of_file_are_refused() {
    isolated(|| {
        assert_refused(file_with(b""), "", "empty");
        let text = "[pools.uploads]\nthreads = 4\n".repeat(9);
        assert_refused(file_with(text.as_bytes()), "", "not a dynamic library");
        assert_refused(&variant(&["-c"]), "", "not a dynamic library");
    });
}

#[test]
fn a_library_cut_off_anywhere_is_refused() {
    isolated(|| {
        for library in [variant(&[]), rust_plugin("probe")] {
            let bytes = fs::read(library).unwrap();
            let cuts = (64..bytes.len()).step_by(bytes.len() / 50);
            for cut in cuts.chain([bytes.len() - 1]) {
                assert_refused(file_with(&bytes[..cut]), "", "truncated");
            }
        }
    });
}

/// Linkers and downloaders set a file's length first, and fill it in afterwards.
#[test]
#[cfg(target_os = "linux")]
fn a_library_whose_end_is_not_yet_written_is_refused() {
    isolated(|| {
        let whole = fs::read(variant(&[])).unwrap();
        for written in (64..whole.len() * 3 / 4).step_by(97) {
            let mut bytes = whole.clone();
            bytes[written..].fill(0);
            assert_refused(file_with(&bytes), "", "truncated or damaged");
        }
    });
}

#[test]
#[cfg(all(target_os = "linux", target_endian = "little"))]
fn a_library_for_another_system_says_which() {
    isolated(|| {
        const MACHINE: usize = 18;
        const S390: u8 = 22;
        let mut elf = fs::read(variant(&[])).unwrap();
        elf[MACHINE..MACHINE + 2].copy_from_slice(&[S390, 0]);
        assert_refused(file_with(&elf), "", "built for S390x (Elf)");

        // The header of an empty library for macOS.
        let mach_o = [0xFEED_FACF_u32, 0x0100_000C, 0, 6, 0, 0, 0, 0].map(u32::to_le_bytes);
        let mach_o = file_with(mach_o.as_flattened());
        assert_refused(mach_o, "", "built for Aarch64 (MachO)");
    });
}

#[test]
fn a_library_that_is_no_plugin_is_refused_before_any_of_it_runs() {
    isolated(|| {
        let library = variant(&["-DNO_ENTRY", "-DCRASH_ON_LOAD"]);
        assert_refused(
            &library,
            "",
            "does not export the function pool_plugin_descriptor",
        );
        let error = try_load(&library, "").unwrap_err();
        assert!(matches!(error.failure(), LoadFailure::MissingSymbol));
        assert_eq!(error.path(), library);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn an_undefined_symbol_is_found_on_loading_and_not_on_first_use() {
    isolated(|| {
        let library = variant(&["-DVERDICT=defined_nowhere()", "-Wl,-z,lazy"]);
        assert_refused(&library, "", "defined_nowhere");
    });
}

#[test]
fn a_broken_descriptor_is_refused() {
    isolated(|| {
        for (option, cause) in [
            ("-DDESCRIPTOR=NULL", "is null"),
            ("-DMAGIC=1", "wrong magic number"),
            ("-DSIZE=0", "too small"),
            ("-DSIZE=20", "too small"),
            ("-DNAME=NULL", "no name"),
            ("-DNAME=\"\"", "no name"),
            ("-DDECIDE=NULL", "no decide function"),
        ] {
            assert_refused(&variant(&[option]), "", cause);
        }
    });
}

#[test]
fn a_failing_create_gives_its_cause_and_the_library_stays_usable() {
    isolated(|| {
        let probe = rust_plugin("probe");
        assert_refused(&probe, "fail", "these settings will not do");
        assert_refused(&probe, "panic", "it panicked: create went wrong");
        assert_eq!(load(&probe, "").name(), "probe");

        let triage = c_plugin("../samples/c/triage.c", &[]);
        assert_refused(&triage, "wait = 1", "the only setting is wait_ms");
    });
}

#[test]
fn a_policy_that_was_never_made_is_not_destroyed() {
    isolated(|| {
        let destroy = "-DDESTROY=(void (*)(void *))abort";
        let library = variant(&["-DCREATE=fail_silently", destroy]);
        assert_refused(&library, "", "failed to start: it gave no reason");
    });
}

#[test]
fn settings_that_nothing_would_read_are_refused() {
    isolated(|| assert_refused(&variant(&[]), "retries = 3", "takes no settings"));
}
