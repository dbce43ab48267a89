//! Disks and files that let the journal down.

use std::fs;

use pool_api::{Executor, Task};
use pool_core::ThreadPoolExecutor;
use pool_policy_journal::{ErrorKind, Journal};

use crate::support::*;

/// Checks that the pool refuses a job, names the file and `cause`, and hands the task back whole.
#[track_caller]
fn assert_refuses(pool: &ThreadPoolExecutor, cause: &str) {
    let (task, handle) = Task::with_handle(|| "ran after all");
    let task = task.payload("blob", vec![7; 100_000]);
    let refusal = pool.execute_task(task).unwrap_err();
    let message = refusal.to_string();
    let names_both = message.contains("jobs.db") && message.contains(cause);
    assert!(names_both, "{message}");
    refusal.into_task().run();
    assert_eq!(handle.join().unwrap(), "ran after all");
}

/// Stores jobs of 10 kB until one is refused, and returns how many were not.
fn fill(pool: &ThreadPoolExecutor) -> u32 {
    let stored = (0..1000).take_while(|n| {
        let payload = format!("{n:<10000}").into_bytes();
        pool.execute_task(Task::new(|| {}).payload("number", payload))
            .is_ok()
    });
    let stored = stored.last().expect("nothing fitted") + 1;
    assert!(stored < 1000, "it never filled");
    stored
}

#[track_caller]
fn assert_replays_exactly(journal: &Journal, stored: u32) {
    let (handlers, _, ran) = numbers();
    drain(journal, handlers);
    assert_eq!(Vec::from_iter(ran.try_iter()), Vec::from_iter(0..stored));
}

#[test]
fn a_journal_at_its_size_limit_refuses_until_replay_shrinks_it() {
    let (_folder, journal) = journal();
    journal.set_size_limit(200_000);
    let pool = full_pool(&journal);
    let stored = fill(&pool);
    assert_refuses(&pool, "its size limit is 200000");
    assert_replays_exactly(&journal, stored);
    assert!(fs::metadata(journal.path()).unwrap().len() < 50_000);
    assert_eq!(fill(&pool), stored);
}

#[test]
fn a_missing_folder_is_an_error_that_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("absent").join("jobs.db");
    let error = Journal::open(&path).unwrap_err();
    assert_eq!(
        (error.kind(), error.path()),
        (ErrorKind::NotWritable, &*path)
    );
}

#[test]
fn a_corrupt_file_is_not_opened_and_not_changed() {
    let (_folder, journal) = journal();
    save(&journal, &numbers().1, 0..2000);
    let sound = fs::read(journal.path()).unwrap();
    let mut holed = sound.clone();
    holed[sound.len() / 2..][..8192].fill(0xAB);
    let text = b"not a database at all\n".repeat(50);
    for damaged in [&text[..], &sound[..sound.len() / 2], &holed] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("jobs.db");
        fs::write(&path, damaged).unwrap();
        let error = Journal::open(&path).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Corrupt, "{error}");
        assert!(fs::read(&path).unwrap() == damaged);
    }
}

#[test]
fn a_file_corrupted_while_open_refuses_and_holds_up_the_replay() {
    let (_folder, journal) = journal();
    let pool = full_pool(&journal);
    let (handlers, kind, _ran) = numbers();
    let replay = journal.replay_with(handlers, Inline, quickly()).unwrap();
    save(&journal, &kind, [1]);
    assert!(journal.await_empty(WATCHDOG).unwrap());
    fs::write(journal.path(), [0xAB; 20_000]).unwrap();
    assert_refuses(&pool, "the file is corrupt");
    eventually(|| {
        replay
            .error()
            .is_some_and(|e| e.kind() == ErrorKind::Corrupt)
    });
}

#[cfg(unix)]
#[test]
fn a_file_deleted_while_open_refuses() {
    let (_folder, journal) = journal();
    let pool = full_pool(&journal);
    fs::remove_file(journal.path()).unwrap();
    assert_refuses(&pool, "read-only or missing");
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::Permissions;
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;
    use std::process::Command;

    use rustix::process::{Uid, geteuid};

    use super::*;

    #[track_caller]
    fn run_child(journal: &Path, launcher: &[&str]) {
        let output = child(journal, launcher).output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        let complained = String::from_utf8_lossy(&output.stderr);
        assert!(said.contains("1 passed"), "{said}{complained}");
    }

    /// Mounts a small disk that only the child sees, which needs user namespaces.
    #[test]
    fn a_full_disk_refuses_and_keeps_what_was_stored() {
        if let Some(path) = child_journal() {
            let ballast = path.with_file_name("ballast");
            fs::write(&ballast, vec![1; 600_000]).unwrap();
            let journal = Journal::open(path).unwrap();
            let pool = full_pool(&journal);
            let stored = fill(&pool);
            assert_refuses(&pool, "no space is left");
            fs::remove_file(ballast).unwrap();
            assert_replays_exactly(&journal, stored);
            return assert!(fill(&pool) > stored);
        }
        let folder = tempfile::tempdir().unwrap();
        let script = r#"mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@""#;
        let mount_point = folder.path().to_str().unwrap();
        let launcher = ["unshare", "-rm", "sh", "-c", script, mount_point];
        let trial = Command::new("unshare")
            .args(&launcher[1..])
            .arg("true")
            .output();
        if !trial.is_ok_and(|trial| trial.status.success()) {
            return eprintln!("skipped the full disk: `unshare -rm` cannot mount a tmpfs here");
        }
        run_child(&folder.path().join("jobs.db"), &launcher);
    }

    /// The same failed writes, on any Linux.
    #[test]
    fn a_file_that_cannot_grow_refuses_and_keeps_what_was_stored() {
        let count_file = |journal: &Path| journal.with_file_name("stored");
        if let Some(path) = child_journal() {
            let pool = full_pool(&Journal::open(&path).unwrap());
            fs::write(count_file(&path), fill(&pool).to_string()).unwrap();
            return assert_refuses(&pool, "input or output failed");
        }
        let (_folder, journal) = journal();
        let script = r#"trap "" XFSZ; ulimit -f 400; exec "$@""#;
        run_child(journal.path(), &["sh", "-c", script, "sh"]);
        let stored = fs::read_to_string(count_file(journal.path())).unwrap();
        assert_replays_exactly(&journal, stored.parse().unwrap());
    }

    #[test]
    fn a_read_only_folder_refuses_until_it_is_writable_again() {
        let set_mode = |path: &Path, mode| {
            fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
        };
        let Some(path) = child_journal() else {
            let folder = tempfile::tempdir().unwrap();
            set_mode(folder.path(), 0o777);
            return run_child(&folder.path().join("own/jobs.db"), &[]);
        };
        // Permissions do not bind root.
        if geteuid().is_root() {
            rustix::thread::set_thread_uid(Uid::from_raw(65_534)).unwrap();
        }
        let folder = path.parent().unwrap();
        fs::create_dir(folder).unwrap();
        let set_writable = |writable: bool| {
            let entries = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path());
            for path in entries.chain([folder.into()]) {
                set_mode(&path, if writable { 0o755 } else { 0o555 });
            }
        };
        let assert_does_not_open = || {
            let error = Journal::open(&path).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::NotWritable, "{error}");
        };
        set_writable(false);
        assert_does_not_open();

        set_writable(true);
        let journal = Journal::open(&path).unwrap();
        let (pool, kind) = (full_pool(&journal), numbers().1);
        pool.execute_task(kind.task(&0).unwrap()).unwrap();
        set_writable(false);
        assert_refuses(&pool, "read-only");
        assert_does_not_open();

        set_writable(true);
        pool.execute_task(kind.task(&1).unwrap()).unwrap();
        assert_replays_exactly(&journal, 2);
    }
}
