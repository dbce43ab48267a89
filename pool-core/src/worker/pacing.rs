//! How an idle worker busy-waits.

use std::cell::Cell;
use std::hint::spin_loop;
use std::time::Duration;

use pool_api::wait::Spin;
use pool_api::{Moment, Queue, Task};

/// The pauses between looks at a queue that is filling fast.
const PAUSES: [Duration; 3] = [
    Duration::from_micros(2),
    Duration::from_micros(4),
    Duration::from_micros(8),
];
/// "Fast" is a task in this time or less.
const FAST: Duration = Duration::from_nanos(150);

/// What has lately paid for one worker.
#[derive(Default)]
pub(super) struct Pacing {
    spinning: Cell<Spin>,
    gathering: Cell<Spin>,
}

impl Pacing {
    /// Waits briefly for a task and then, if asked to `gather`, for more.
    pub(super) fn wait(&self, queue: &dyn Queue<Task>, gather: bool) {
        let (mut spinning, mut gathering) = (self.spinning.get(), self.gathering.get());
        if spinning.until(|| queue.next().is_due()) && gather {
            gathering.gamble(|| let_tasks_gather(queue));
        }
        self.spinning.set(spinning);
        self.gathering.set(gathering);
    }
}

/// Stays away from the queue for as long as it fills fast. A worker at a submitter's heels takes the
/// same cache lines from it for every task, and slows both.
///
/// Returns whether it filled fast to the end. If not, the submitter may have been waiting for results.
fn let_tasks_gather(queue: &dyn Queue<Task>) -> bool {
    let mut len = queue.len();
    PAUSES.into_iter().all(|pause| {
        let until = Moment::after(pause);
        while Moment::now() < until {
            spin_loop();
        }
        let before = std::mem::replace(&mut len, queue.len());
        len.saturating_sub(before) as u128 >= pause.as_nanos() / FAST.as_nanos()
    })
}
