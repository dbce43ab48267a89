//! What a replay's feeder and its tasks share: the seat, and the reports not yet written.

use std::mem;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pool_api::Moment;

use super::ReplayOptions;
use crate::store::claims::{self, ClaimedJob, Report};
use crate::store::{Seat, Store};
use crate::{Handlers, JobId, JournalError, lock};

/// How long a report may wait for others to share its commit. A crash meanwhile repeats the job.
const REPORT_DELAY: Duration = Duration::from_millis(10);

/// It lives as long as any of its tickets, so their claims outlast a stopped replay.
pub(super) struct Session {
    pub(super) store: Arc<Store>,
    pub(super) handlers: Handlers,
    pub(super) options: ReplayOptions,
    seat: Seat,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Claims whose reports are not on disk yet.
    in_flight: usize,
    reports: Vec<(JobId, Report)>,
    /// When the reports, if there are any, should be written.
    reports_due: Option<Moment>,
    dropped_unrun: bool,
    feeder_gone: bool,
    error: Option<JournalError>,
}

impl Session {
    pub(super) fn begin(
        store: Arc<Store>,
        handlers: Handlers,
        options: ReplayOptions,
    ) -> Result<Self, JournalError> {
        Ok(Self {
            seat: store.transact(|db| claims::take_seat(db, &store.locks))?,
            store,
            handlers,
            options,
            state: Mutex::default(),
        })
    }

    /// Claims as many jobs as may be in flight, and says how soon to come back if there were none.
    pub(super) fn claim(&self) -> Result<(Vec<ClaimedJob>, Duration), JournalError> {
        let room = self.options.max_in_flight - lock(&self.state).in_flight;
        if room == 0 {
            return Ok((Vec::new(), Duration::MAX));
        }
        let (jobs, next_due) = self.store.transact(|db| {
            claims::release_orphans(db, &self.store.locks, &self.seat)?;
            let jobs = claims::claim(db, &self.seat, room)?;
            let next_due = jobs.is_empty().then(|| claims::next_due(db));
            Ok((jobs, next_due.transpose()?.unwrap_or_default()))
        })?;
        lock(&self.state).in_flight += jobs.len();
        Ok((jobs, next_due))
    }

    /// Leaves the write to the feeder if there is one, so that no worker waits for the disk.
    pub(super) fn report(&self, id: JobId, report: Report) {
        let mut state = lock(&self.state);
        state.dropped_unrun |= matches!(report, Report::Unrun);
        if state.reports.is_empty() {
            state.reports_due = Some(Moment::after(REPORT_DELAY));
        }
        state.reports.push((id, report));
        let feeder_gone = state.feeder_gone;
        drop(state);
        if feeder_gone {
            self.note(self.write_reports());
        } else {
            self.store.changes.raise();
        }
    }

    /// Reports that cannot be written are kept, and so are their claims.
    pub(super) fn write_reports(&self) -> Result<(), JournalError> {
        let mut reports = mem::take(&mut lock(&self.state).reports);
        if reports.is_empty() {
            return Ok(());
        }
        let written = self.store.transact(|db| {
            let mut reports = reports.iter();
            reports.try_for_each(|(id, report)| claims::record(db, *id, report))
        });
        let mut state = lock(&self.state);
        match written {
            Ok(()) => state.in_flight -= reports.len(),
            Err(_) => {
                state.reports.append(&mut reports);
                state.reports_due = Some(Moment::after(self.options.poll_interval));
            }
        }
        written
    }

    /// Returns when to call again, unless a report comes first.
    pub(super) fn write_reports_if_due(&self) -> Moment {
        let due = || {
            let state = lock(&self.state);
            let due = state.reports_due.filter(|_| !state.reports.is_empty());
            due.unwrap_or(Moment::NEVER)
        };
        if due() <= Moment::now() {
            self.note(self.write_reports());
        }
        due()
    }

    /// Whether the executor has dropped a job unrun since the last call.
    pub(super) fn take_dropped_unrun(&self) -> bool {
        mem::take(&mut lock(&self.state).dropped_unrun)
    }

    /// From now on each ticket writes its own report.
    pub(super) fn feeder_left(&self) {
        lock(&self.state).feeder_gone = true;
        if let Err(error) = self.write_reports() {
            self.note::<()>(Err(error));
        }
    }

    /// Remembers how the last use of the journal went, and logs each new error once.
    pub(super) fn note<T>(&self, outcome: Result<T, JournalError>) -> Option<T> {
        let error = outcome.as_ref().err();
        let previous = mem::replace(&mut lock(&self.state).error, error.cloned());
        if let Some(error) = error.filter(|error| previous.as_ref() != Some(error)) {
            log::error!("replay is held up: {error}");
        }
        outcome.ok()
    }

    pub(super) fn error(&self) -> Option<JournalError> {
        lock(&self.state).error.clone()
    }
}
