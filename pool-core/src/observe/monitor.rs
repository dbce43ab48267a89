//! The thread that expires queued tasks, enforces run limits and reports stuck tasks.
//!
//! It starts when first needed and sleeps until the earliest thing it must check, so it costs
//! nothing in a pool that uses none of these, and makes no wake-ups in one that is idle.

use std::sync::Arc;
use std::time::Duration;

use pool_api::host::contain;
use pool_api::sync::atomic::Ordering::{Relaxed, SeqCst};
use pool_api::sync::atomic::{AtomicU64, fence};
use pool_api::sync::thread::Builder;
use pool_api::wait::{WakeList, block_on};
use pool_api::{Moment, PoolState, Task, Unrun};

use crate::pool::Pool;

/// The monitor's key in `Control::threads`.
const THREAD_NUMBER: usize = 0;
/// Finding expired tasks reads the whole queue. The monitor rests this many times as long as that
/// took, so that a long queue is not locked for more than a tenth of the time.
const REST_FACTOR: u32 = 9;
const MIN_REST: Duration = Duration::from_millis(1);

pub(crate) struct Monitor {
    queue_check: Appointment,
    run_check: Appointment,
    sleep: WakeList,
}

/// A moment that others can only bring forward.
///
/// This is the handshake of `protocol.md` again. Others make something visible, fence, and read the
/// moment; the monitor clears it, fences, and looks.
struct Appointment(AtomicU64);

impl Appointment {
    fn new() -> Self {
        Self(AtomicU64::new(Moment::NEVER.as_nanos()))
    }

    fn get(&self) -> Moment {
        Moment::from_nanos(self.0.load(Relaxed))
    }

    /// Returns whether that made it earlier.
    fn bring_forward(&self, to: Moment) -> bool {
        fence(SeqCst);
        to < self.get() && to.as_nanos() < self.0.fetch_min(to.as_nanos(), Relaxed)
    }

    /// If the moment has come, runs `check`, which names the next.
    fn keep(&self, check: impl FnOnce() -> Moment) {
        if self.get() <= Moment::now() {
            self.clear();
            self.bring_forward(check());
        }
    }

    fn clear(&self) {
        self.0.swap(Moment::NEVER.as_nanos(), Relaxed);
        fence(SeqCst);
    }
}

impl Monitor {
    pub(crate) fn new() -> Self {
        Self {
            queue_check: Appointment::new(),
            run_check: Appointment::new(),
            sleep: WakeList::default(),
        }
    }

    pub(crate) fn wake(&self) {
        self.sleep.wake_all();
    }

    fn next_check(&self) -> Moment {
        self.queue_check.get().min(self.run_check.get())
    }
}

impl Pool {
    /// A task that expires at `moment` has been queued.
    pub(crate) fn expire_by(&self, moment: Moment) {
        if self.monitor.queue_check.bring_forward(moment) {
            self.alert_monitor();
        }
    }

    /// A run that must be looked at by `moment` has been recorded.
    #[inline]
    pub(crate) fn check_runs_by(&self, moment: Moment) {
        if self.monitor.run_check.bring_forward(moment) {
            self.alert_monitor();
        }
    }

    #[cold]
    fn alert_monitor(&self) {
        let mut control = self.lock();
        if control.state >= PoolState::Tidying || control.threads.contains_key(&THREAD_NUMBER) {
            drop(control);
            return self.monitor.wake();
        }
        control.threads.insert(THREAD_NUMBER, None);
        drop(control);
        let pool = self.to_arc();
        let main = move || pool.depending_on_caller(|| pool.run_monitor());
        let builder = Builder::new().name(format!("{}-monitor", self.name));
        match builder.spawn(self.thread_body(THREAD_NUMBER, main)) {
            Ok(handle) => self.lock().keep_handle(THREAD_NUMBER, handle),
            Err(error) => {
                // The next task that needs the monitor tries again.
                self.monitor.queue_check.clear();
                self.monitor.run_check.clear();
                let name = &self.name;
                contain("the logger", || {
                    log::error!("pool {name:?} has no monitor thread: {error}")
                });
            }
        }
    }

    fn run_monitor(&self) {
        let monitor = &self.monitor;
        let ended = || self.state() >= PoolState::Tidying;
        // After an earlier failure to start, something may be overdue.
        monitor.queue_check.bring_forward(Moment::ORIGIN);
        monitor.run_check.bring_forward(Moment::ORIGIN);
        while !ended() {
            monitor.run_check.keep(|| self.check_runs());
            monitor.queue_check.keep(|| self.expire_queued());
            let next = monitor.next_check();
            let news = || (monitor.next_check() < next || ended()).then_some(());
            let _ = block_on(monitor.sleep.until(news), next);
        }
    }

    /// Ends the queued tasks whose deadline has passed, and returns when to look again.
    fn expire_queued(&self) -> Moment {
        let control = self.lock();
        let now = Moment::now();
        let mut next = Moment::NEVER;
        let expired = self.queue().extract(&mut |task: &Task| {
            let expires = task.notes().and_then(|notes| notes.expires());
            let expires = expires.unwrap_or(Moment::NEVER);
            if expires > now {
                next = next.min(expires);
            }
            expires <= now
        });
        let rest = (Moment::now().since(now) * REST_FACTOR).max(MIN_REST);
        self.end_unrun(control, expired, Unrun::Expired);
        next.max(now + rest)
    }

    /// Interrupts and reports the runs that have gone on too long, and returns when to look again.
    fn check_runs(&self) -> Moment {
        let stuck_after = self.signals.stuck_after.get().unwrap_or(Duration::MAX);
        let (mut overran, mut stuck) = (Vec::<Arc<_>>::new(), Vec::new());
        let mut next = Moment::NEVER;
        let mut control = self.lock();
        let now = Moment::now();
        for seat in &control.workers {
            for run in &mut seat.ledger.lock().runs {
                overran.extend(
                    run.limit
                        .take_if(|limit| limit.0 <= now)
                        .map(|limit| limit.1),
                );
                next = next.min(run.limit.as_ref().map_or(Moment::NEVER, |limit| limit.0));
                match run.started + stuck_after {
                    _ if run.reported_stuck => {}
                    threshold if threshold > now => next = next.min(threshold),
                    _ => {
                        run.reported_stuck = true;
                        stuck.push(seat.describe(Some(run), now));
                    }
                }
            }
        }
        control.totals.overran += overran.len() as u64;
        control.totals.stuck += stuck.len() as u64;
        drop(control);
        for interrupt in overran {
            interrupt.raise();
        }
        for report in stuck {
            contain("the logger", || {
                log::warn!("pool {:?} has a stuck task: {report}", self.name)
            });
            self.hooks()
                .each("task_stuck", |hook| hook.task_stuck(&report));
        }
        next
    }
}
