//! The stored format.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use pool_policy_journal::{ErrorKind, JobId, Journal};
use rusqlite::Connection;
use tempfile::TempDir;

use crate::support::*;

/// Never regenerate this file: users have journals like it. It holds five jobs of kind "number":
/// 10 waits, 20 is claimed by a dead process, 30 is set aside, 40 has failed once, 50 is due in 2500.
fn frozen_version_1() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("jobs.db");
    fs::write(&path, include_bytes!("version-1.db")).unwrap();
    (folder, path)
}

#[test]
fn a_version_1_journal_is_read_replayed_and_added_to() {
    let (_folder, path) = frozen_version_1();
    let journal = Journal::open(path).unwrap();
    let counts = journal.counts().unwrap();
    assert_eq!(
        (counts.waiting, counts.claimed, counts.set_aside),
        (3, 1, 1)
    );
    let job = journal.set_aside(9).unwrap().remove(0);
    assert_eq!((job.id, job.attempts), (JobId(3), 5));
    assert_eq!((&*job.kind, &*job.payload), ("number", &b"30"[..]));
    assert_eq!(
        (job.name.as_deref(), &*job.error),
        (Some("größe"), "no luck")
    );
    assert_eq!(
        job.stored_at,
        UNIX_EPOCH + Duration::from_secs(1_700_000_000)
    );

    let (handlers, kind, ran) = numbers();
    save(&journal, &kind, [60]);
    let replay = journal.replay(handlers, Inline).unwrap();
    let order = [(); 4].map(|()| ran.recv_timeout(WATCHDOG).unwrap());
    assert_eq!(order, [10, 20, 40, 60]);
    replay.stop().unwrap();
    assert_eq!(journal.counts().unwrap().waiting, 1);
}

#[test]
fn the_schema_cannot_change_without_its_version() {
    let layout = |path: &_| {
        let query = "SELECT group_concat(sql, ';' ORDER BY name), user_version
                     FROM sqlite_schema, pragma_user_version";
        let db = Connection::open(path).unwrap();
        let layout = db.query_row(query, [], |row| <(String, u32)>::try_from(row));
        layout.map(|(sql, version)| (sql.replace('\r', ""), version))
    };
    let ((_old, frozen), (_new, journal)) = (frozen_version_1(), journal());
    assert_eq!(layout(journal.path()).unwrap(), layout(&frozen).unwrap());
}

#[test]
fn a_newer_schema_is_refused_untouched_even_by_a_journal_already_open() {
    let (_folder, journal) = journal();
    let upgrade = "PRAGMA user_version = 2; ALTER TABLE jobs ADD COLUMN tenant TEXT";
    let db = Connection::open(journal.path()).unwrap();
    db.execute_batch(upgrade).unwrap();
    let before = fs::read(journal.path()).unwrap();

    let error = Journal::open(journal.path()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NewerSchema);
    assert!(error.to_string().contains("version 2"), "{error}");
    let failure = journal.save([numbers().1.task(&1).unwrap()]).unwrap_err();
    assert_eq!(failure.error().kind(), ErrorKind::NewerSchema);
    assert!(fs::read(journal.path()).unwrap() == before);
}

#[test]
fn another_programs_database_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("theirs.db");
    let setup = "PRAGMA journal_mode = WAL; PRAGMA user_version = 1; CREATE TABLE jobs (title)";
    Connection::open(&path)
        .unwrap()
        .execute_batch(setup)
        .unwrap();
    let before = fs::read(&path).unwrap();
    assert_eq!(Journal::open(&path).unwrap_err().kind(), ErrorKind::Foreign);
    assert!(fs::read(&path).unwrap() == before);
}

#[cfg(unix)]
#[test]
fn a_journal_opened_through_a_link_shares_the_claims() {
    let (folder, journal) = journal();
    let link = folder.path().join("übersicht #1?.db");
    std::os::unix::fs::symlink(journal.path(), &link).unwrap();
    assert_eq!(Journal::open(link).unwrap().path(), journal.path());
}
