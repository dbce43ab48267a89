//! The statements that add jobs, count them, and serve an operator.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pool_api::{Payload, TaskInfo};
use rusqlite::{Connection, params};

use super::schema::number;
use crate::error::Fault;
use crate::{Counts, ErrorKind, JobId, Journal, SetAsideJob};

pub(crate) struct NewJob {
    kind: String,
    payload: Vec<u8>,
    name: Option<String>,
    priority: i32,
    not_before: i64,
}

impl NewJob {
    pub(crate) fn new(
        payload: Payload<'_>,
        task: TaskInfo<'_>,
        delay: Duration,
    ) -> Result<Self, Fault> {
        let (size, limit) = (payload.bytes.len(), Journal::MAX_PAYLOAD);
        if size > limit {
            let detail = format!("its payload is {size} bytes, and the limit is {limit}");
            return Err(Fault::new(ErrorKind::TooLarge, detail));
        }
        Ok(Self {
            kind: payload.kind.into(),
            payload: payload.bytes.into(),
            name: task.name.map(Into::into),
            priority: task.priority,
            not_before: not_before(delay),
        })
    }
}

/// The stored form of the present: milliseconds since 1970.
pub(super) fn now() -> i64 {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH);
    saturate(since_epoch.unwrap_or_default().as_millis())
}

/// The stored time at which `delay` is surely over. No delay is 0, which outlasts any change of
/// the clock.
pub(super) fn not_before(delay: Duration) -> i64 {
    if delay.is_zero() {
        return 0;
    }
    // Both figures are rounded down.
    now().saturating_add(saturate(delay.as_millis() + 2))
}

pub(super) fn saturate(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

pub(super) fn insert(db: &Connection, jobs: &[NewJob], size_limit: u64) -> Result<(), Fault> {
    let size = number(db, "PRAGMA page_count")? * number(db, "PRAGMA page_size")?;
    if size >= saturate(size_limit) {
        let detail = format!("it holds {size} bytes, and its size limit is {size_limit}");
        return Err(Fault::new(ErrorKind::Full, detail));
    }
    let mut insert = db.prepare_cached(
        "INSERT INTO jobs (kind, payload, name, priority, not_before, stored_at)
         VALUES (?, ?, ?, ?, ?, ?)",
    )?;
    let now = now();
    for job in jobs {
        let (kind, payload, name) = (&job.kind, &job.payload, &job.name);
        insert.execute((kind, payload, name, job.priority, job.not_before, now))?;
    }
    Ok(())
}

pub(crate) fn counts(db: &Connection) -> Result<Counts, Fault> {
    let count = |condition| {
        let count = number(db, &format!("SELECT count(*) FROM jobs WHERE {condition}"))?;
        Ok::<_, Fault>(count.try_into().unwrap_or(usize::MAX))
    };
    Ok(Counts {
        waiting: count("claimed_by IS NULL AND NOT set_aside")?,
        claimed: count("claimed_by IS NOT NULL")?,
        set_aside: count("set_aside")?,
    })
}

pub(crate) fn any_unfinished(db: &Connection) -> Result<bool, Fault> {
    let query = "SELECT EXISTS (SELECT 1 FROM jobs WHERE claimed_by IS NULL AND NOT set_aside)
                     OR EXISTS (SELECT 1 FROM jobs WHERE claimed_by IS NOT NULL)";
    Ok(number(db, query)? != 0)
}

pub(crate) fn set_aside(db: &Connection, limit: usize) -> Result<Vec<SetAsideJob>, Fault> {
    let mut select = db.prepare_cached(
        "SELECT id, kind, payload, name, stored_at, attempts, coalesce(error, '')
         FROM jobs WHERE set_aside ORDER BY id LIMIT ?",
    )?;
    let jobs = select.query_map([saturate(limit)], |row| {
        let stored_at = Duration::from_millis(row.get::<_, i64>(4)?.unsigned_abs());
        Ok(SetAsideJob {
            id: JobId(row.get(0)?),
            kind: row.get(1)?,
            payload: row.get(2)?,
            name: row.get(3)?,
            stored_at: UNIX_EPOCH.checked_add(stored_at).unwrap_or(UNIX_EPOCH),
            attempts: row.get(5)?,
            error: row.get(6)?,
        })
    })?;
    Ok(jobs.collect::<Result<_, _>>()?)
}

/// Retries one set-aside job, or all.
pub(crate) fn retry(db: &Connection, id: Option<JobId>) -> Result<usize, Fault> {
    let (first, last) = id.map_or((i64::MIN, i64::MAX), |id| (id.0, id.0));
    let update = "UPDATE jobs SET set_aside = 0, attempts = 0, not_before = 0
                  WHERE set_aside AND id BETWEEN ? AND ?";
    Ok(db.execute(update, params![first, last])?)
}

pub(crate) fn discard(db: &Connection, id: JobId) -> Result<bool, Fault> {
    Ok(db.execute("DELETE FROM jobs WHERE set_aside AND id = ?", [id.0])? > 0)
}
