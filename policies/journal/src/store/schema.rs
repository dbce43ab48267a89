//! Recognises a journal, and makes one of an empty file.

use rusqlite::Connection;

use crate::error::Fault;
use crate::{ErrorKind, Journal};

/// "PJNL", in the header field that SQLite keeps for telling applications' files apart.
const APPLICATION_ID: i64 = 0x504A_4E4C;

/// A rollback journal, because a write-ahead log relies on POSIX locks that are held between
/// transactions, and a second copy of SQLite in the process would break those (see `locks`).
const DURABILITY: &str = "
    PRAGMA journal_mode = PERSIST;
    PRAGMA journal_size_limit = 4194304;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;";

/// Readies a new connection. It writes to no file but an empty one.
pub(super) fn prepare(db: &mut Connection) -> Result<(), Fault> {
    let empty = number(db, "SELECT count(*) FROM sqlite_schema")? == 0
        && number(db, "PRAGMA application_id")? == 0
        && number(db, "PRAGMA user_version")? == 0;
    if !empty {
        verify(db)?;
        let report: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if report != "ok" {
            return Err(Fault::new(ErrorKind::Corrupt, report.replace('\n', " ")));
        }
    }
    db.execute_batch(DURABILITY)?;
    if empty {
        db.execute_batch("PRAGMA auto_vacuum = FULL")?;
        let db = db.transaction()?;
        db.execute_batch(include_str!("schema.sql"))?;
        db.pragma_update(None, "application_id", APPLICATION_ID)?;
        db.pragma_update(None, "user_version", Journal::SCHEMA_VERSION)?;
        db.commit()?;
    }
    Ok(())
}

pub(super) fn verify(db: &Connection) -> Result<(), Fault> {
    let known = i64::from(Journal::SCHEMA_VERSION);
    let version = number(db, "PRAGMA user_version")?;
    if number(db, "PRAGMA application_id")? != APPLICATION_ID || version < 1 {
        let detail = "it is another program's SQLite database";
        Err(Fault::new(ErrorKind::Foreign, detail))
    } else if version > known {
        let detail = format!("its schema is version {version}, and this one reads version {known}");
        Err(Fault::new(ErrorKind::NewerSchema, detail))
    } else {
        Ok(())
    }
}

pub(super) fn number(db: &Connection, query: &str) -> Result<i64, Fault> {
    Ok(db.prepare_cached(query)?.query_row([], |row| row.get(0))?)
}
