//! The statements by which a replay takes jobs and reports on them.
//!
//! A claimed job bears the number of its replay's [`Seat`]. A claim has no expiry: it holds exactly
//! as long as the seat does, so a slow job is never taken from a live process.

use std::time::Duration;

use rusqlite::Connection;

use super::jobs::{not_before, now, saturate};
use super::{Locks, Seat};
use crate::JobId;
use crate::error::Fault;

pub(crate) struct ClaimedJob {
    pub(crate) id: JobId,
    pub(crate) kind: String,
    pub(crate) payload: Vec<u8>,
    pub(crate) name: Option<String>,
    pub(crate) priority: i32,
    pub(crate) attempts: u32,
    /// A process died holding it, perhaps because of it.
    pub(crate) orphaned: bool,
}

/// What became of a claimed job.
pub(crate) enum Report {
    Succeeded,
    /// It never started.
    Unrun,
    Failed {
        attempts: u32,
        error: String,
        /// `None` sets it aside.
        retry_in: Option<Duration>,
    },
}

/// Takes the first free seat, and frees whatever its last holder left claimed.
pub(crate) fn take_seat(db: &Connection, locks: &Locks) -> Result<Seat, Fault> {
    let mut number = 1;
    loop {
        if let Some(seat) = locks.try_seat(number)? {
            release_all(db, &seat)?;
            return Ok(seat);
        }
        number += 1;
    }
}

/// Frees the jobs of replays that have died.
pub(crate) fn release_orphans(db: &Connection, locks: &Locks, own: &Seat) -> Result<(), Fault> {
    let mut select = db.prepare_cached(
        "SELECT DISTINCT claimed_by FROM jobs WHERE claimed_by IS NOT NULL AND claimed_by != ?",
    )?;
    let others = select.query_map([own.number], |row| row.get(0))?;
    for number in others.collect::<Result<Vec<_>, _>>()? {
        if let Some(vacated) = locks.try_seat(number)? {
            release_all(db, &vacated)?;
        }
    }
    Ok(())
}

fn release_all(db: &Connection, seat: &Seat) -> Result<(), Fault> {
    let update = "UPDATE jobs SET claimed_by = NULL, orphaned = 1 WHERE claimed_by = ?";
    db.execute(update, [seat.number])?;
    Ok(())
}

/// Claims the oldest jobs that are due.
pub(crate) fn claim(db: &Connection, seat: &Seat, limit: usize) -> Result<Vec<ClaimedJob>, Fault> {
    let mut update = db.prepare_cached(
        "UPDATE jobs SET claimed_by = ?1 WHERE id IN (
             SELECT id FROM jobs WHERE claimed_by IS NULL AND NOT set_aside AND not_before <= ?2
             ORDER BY id LIMIT ?3)
         RETURNING id, kind, payload, name, priority, attempts, orphaned",
    )?;
    let jobs = update.query_map([seat.number, now(), saturate(limit)], |row| {
        Ok(ClaimedJob {
            id: JobId(row.get(0)?),
            kind: row.get(1)?,
            payload: row.get(2)?,
            name: row.get(3)?,
            priority: row.get(4)?,
            attempts: row.get(5)?,
            orphaned: row.get(6)?,
        })
    })?;
    let mut jobs = jobs.collect::<Result<Vec<_>, _>>()?;
    jobs.sort_unstable_by_key(|job| job.id);
    Ok(jobs)
}

/// The time until a waiting job is due, or `Duration::MAX` if none waits.
pub(crate) fn next_due(db: &Connection) -> Result<Duration, Fault> {
    let query = "SELECT min(not_before) FROM jobs WHERE claimed_by IS NULL AND NOT set_aside";
    let due: Option<i64> = db.prepare_cached(query)?.query_row([], |row| row.get(0))?;
    let millis = |due: i64| due.saturating_sub(now()).try_into().unwrap_or(0);
    Ok(due.map_or(Duration::MAX, |due| Duration::from_millis(millis(due))))
}

/// Counts a run before it starts, as the failure it will be if the process does not survive it.
pub(crate) fn presume_fatal(db: &Connection, id: JobId, attempts: u32) -> Result<(), Fault> {
    let update = "UPDATE jobs SET attempts = ? WHERE id = ?";
    db.execute(update, (attempts, id.0))?;
    Ok(())
}

pub(crate) fn record(db: &Connection, id: JobId, report: &Report) -> Result<(), Fault> {
    match report {
        Report::Succeeded => db
            .prepare_cached("DELETE FROM jobs WHERE id = ?")?
            .execute([id.0]),
        Report::Unrun => db
            .prepare_cached("UPDATE jobs SET claimed_by = NULL WHERE id = ?")?
            .execute([id.0]),
        Report::Failed {
            attempts,
            error,
            retry_in,
        } => {
            let mut update = db.prepare_cached(
                "UPDATE jobs SET claimed_by = NULL, orphaned = 0, attempts = ?, error = ?,
                                 not_before = ?, set_aside = ?
                 WHERE id = ?",
            )?;
            let due = retry_in.map_or(0, not_before);
            update.execute((attempts, error, due, retry_in.is_none(), id.0))
        }
    }?;
    Ok(())
}
