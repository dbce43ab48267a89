//! Which tasks to time: all of them while they are slow, one in 128 while they are short.

use std::cell::Cell;
// Hints only, which no protocol depends on, so a model checker need not explore them.
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// A sample costs about a thousandth of a run this long.
const SLOW: Duration = Duration::from_micros(200);
const SHORT_RUNS_TO_BACK_OFF: u8 = 16;
const STRIDE: u8 = 128;

thread_local!(static SUBMITTED: Cell<u8> = const { Cell::new(0) });

/// Returns how many this thread had made before, wrapping.
#[inline]
fn count_submission() -> u8 {
    SUBMITTED.with(|count| count.replace(count.get().wrapping_add(1)))
}

pub(crate) struct Sampler {
    every_task: AtomicBool,
    profiling: AtomicBool,
}

impl Sampler {
    pub(crate) fn new() -> Self {
        Self {
            every_task: AtomicBool::new(true),
            profiling: AtomicBool::new(false),
        }
    }

    /// Whether this thread's next submission might be [picked](Self::picks_submission).
    #[inline]
    pub(crate) fn may_pick_submission(&self) -> bool {
        SUBMITTED.get().is_multiple_of(STRIDE) || self.times_every_run()
    }

    /// Counts a submission that is not offered to [`picks_submission`](Self::picks_submission).
    #[inline]
    pub(crate) fn pass_over_submission(&self) {
        count_submission();
    }

    /// Whether to stamp a task. A one-shot timer needs no stamp to tell how long it has waited.
    #[inline]
    pub(crate) fn picks_submission(&self, is_timer: bool) -> bool {
        count_submission().is_multiple_of(STRIDE) || (self.times_every_run() && !is_timer)
    }

    #[inline]
    pub(crate) fn times_every_run(&self) -> bool {
        self.every_task.load(Relaxed)
    }

    /// Adapts to a measured run. `short_runs` is the worker's own count.
    pub(crate) fn learn(&self, run_time: Duration, short_runs: &Cell<u8>) {
        short_runs.update(|count| {
            if run_time < SLOW {
                count.saturating_add(1)
            } else {
                0
            }
        });
        let every_task = match short_runs.get() {
            0 => true,
            SHORT_RUNS_TO_BACK_OFF.. => false,
            _ => return,
        };
        if self.times_every_run() != every_task {
            self.every_task.store(every_task, Relaxed);
        }
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.profiling.load(Relaxed)
    }

    pub(super) fn set_profiling(&self, on: bool) {
        self.profiling.store(on, Relaxed);
    }
}
