//! Every kind of panic, crossed with every fate of a task and every use of its handle.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use pool_api::{ExecutorService, JoinError};
use pool_policies::Abort;
use pool_structured::{StructuredExt, TaskError};

use crate::support::{Latch, WATCHDOG, holding, until_interrupted, watched};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Runs,
    CancelledWaiting,
    CancelledRunning,
    Refused,
    ShutDownWaiting,
    ShutDownRunning,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Handle {
    Joined,
    Dropped,
    Forgotten,
}

#[derive(Clone, Copy, Debug)]
struct Case {
    fate: Fate,
    handle: Handle,
    body_panics: bool,
    task_panics: bool,
    result_drop_panics: bool,
    payload_drop_panics: bool,
    capture_drop_panics: bool,
}

/// Counts how many values are alive, and may panic as it goes.
struct Counted<C: AsRef<AtomicUsize>> {
    alive: C,
    name: &'static str,
    panics: bool,
}

impl<C: AsRef<AtomicUsize>> Counted<C> {
    fn new(alive: C, name: &'static str, panics: bool) -> Self {
        alive.as_ref().fetch_add(1, SeqCst);
        Self {
            alive,
            name,
            panics,
        }
    }
}

impl<C: AsRef<AtomicUsize>> Drop for Counted<C> {
    fn drop(&mut self) {
        self.alive.as_ref().fetch_sub(1, SeqCst);
        if self.panics {
            resume_unwind(Box::new(self.name));
        }
    }
}

type Payload = Counted<Arc<AtomicUsize>>;

fn swallow<T>(value: T) {
    _ = catch_unwind(AssertUnwindSafe(|| drop(value)));
}

impl Case {
    fn task_starts(self) -> bool {
        matches!(
            self.fate,
            Fate::Runs | Fate::CancelledRunning | Fate::ShutDownRunning
        )
    }

    fn expected(self) -> &'static str {
        let unclaimed = self.task_starts() && self.handle != Handle::Joined;
        match self.fate {
            _ if self.body_panics => "body",
            _ if unclaimed && self.task_panics => "task",
            _ if unclaimed && self.result_drop_panics => "result",
            _ if self.task_starts() => "ok",
            Fate::Refused => "refused",
            _ => "cancelled",
        }
    }

    fn check(self) {
        let pool = holding(1, Abort);
        let (borrowers, payloads) = (Box::new(AtomicUsize::new(0)), Arc::default());
        let (started, runs) = (Latch::default(), AtomicUsize::new(0));
        let raise = |name| {
            let payload = Payload::new(Arc::clone(&payloads), name, self.payload_drop_panics);
            resume_unwind(Box::new(payload))
        };
        let capture = Counted::new(&borrowers, "capture", self.capture_drop_panics);
        let task = || {
            swallow(capture);
            runs.fetch_add(1, SeqCst);
            started.open();
            if self.fate != Fate::Runs {
                until_interrupted();
            }
            if self.task_panics {
                raise("task");
            }
            Counted::new(&borrowers, "result", self.result_drop_panics)
        };
        let ended = catch_unwind(AssertUnwindSafe(|| {
            pool.scope(|scope| {
                if self.fate == Fate::Refused {
                    pool.shutdown();
                }
                let handle = scope.submit(task);
                if self.task_starts() {
                    pool.resume();
                    started.wait();
                }
                match self.fate {
                    Fate::CancelledWaiting | Fate::CancelledRunning => _ = handle.cancel(),
                    Fate::ShutDownWaiting | Fate::ShutDownRunning => {
                        assert!(pool.shutdown_now().is_empty());
                    }
                    Fate::Runs | Fate::Refused => {}
                }
                match self.handle {
                    Handle::Joined => swallow(handle.join()),
                    Handle::Dropped => drop(handle),
                    Handle::Forgotten => std::mem::forget(handle),
                }
                if self.body_panics {
                    raise("body");
                }
            })
        }));
        assert_eq!(borrowers.load(SeqCst), 0, "{self:?}");
        assert_eq!(
            runs.load(SeqCst),
            usize::from(self.task_starts()),
            "{self:?}"
        );

        let ending = match &ended {
            Ok(Ok(())) => "ok",
            Ok(Err(TaskError::Rejected(_))) => "refused",
            Ok(Err(TaskError::Join(JoinError::Cancelled))) => "cancelled",
            Ok(Err(other)) => panic!("{other} in {self:?}"),
            Err(panic) => match panic.downcast_ref::<Payload>() {
                Some(payload) => payload.name,
                None => panic.downcast_ref::<&str>().expect("a destructor's"),
            },
        };
        assert_eq!(ending, self.expected(), "{self:?}");
        swallow(ended);
        assert_eq!(payloads.load(SeqCst), 0, "{self:?}");
        pool.shutdown();
        assert!(pool.await_termination(WATCHDOG), "{self:?}");
    }
}

#[test]
fn a_scope_leaves_nothing_alive_and_reports_the_right_ending() {
    use Fate::*;
    for fate in [
        Runs,
        CancelledWaiting,
        CancelledRunning,
        Refused,
        ShutDownWaiting,
        ShutDownRunning,
    ] {
        for handle in [Handle::Joined, Handle::Dropped, Handle::Forgotten] {
            for panics in 0..32 {
                let case = Case {
                    fate,
                    handle,
                    body_panics: panics & 1 != 0,
                    task_panics: panics & 2 != 0,
                    result_drop_panics: panics & 4 != 0,
                    payload_drop_panics: panics & 8 != 0,
                    capture_drop_panics: panics & 16 != 0,
                };
                watched(move || case.check());
            }
        }
    }
}
