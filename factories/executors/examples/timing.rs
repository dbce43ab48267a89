//! Times every task with a hook that carries a value from the submitter to the worker.
//!
//! `RunReport::timing` costs nothing extra, but it only samples short tasks. This misses none.

use std::error::Error;
use std::thread;
use std::time::{Duration, Instant};

use pool_executors::prelude::*;
use pool_executors::queues::LinkedQueue;
use pool_executors::{Carried, Hooks, RunReport, Task, TaskInfo, ThreadPoolExecutor};

struct Stopwatch;

struct Times {
    submitted: Instant,
    waited: Duration,
}

fn times(carried: &mut Carried) -> Option<&mut Times> {
    carried.as_mut()?.downcast_mut()
}

impl Hooks for Stopwatch {
    fn capture(&self, _: TaskInfo<'_>) -> Carried {
        Some(Box::new(Times {
            submitted: Instant::now(),
            waited: Duration::ZERO,
        }))
    }

    fn before_task(&self, _: TaskInfo<'_>, carried: &mut Carried) {
        if let Some(times) = times(carried) {
            times.waited = times.submitted.elapsed();
        }
    }

    fn after_task(&self, task: TaskInfo<'_>, _: &RunReport<'_>, carried: &mut Carried) {
        if let Some(Times { submitted, waited }) = times(carried) {
            let ran = submitted.elapsed() - *waited;
            let (waited, ran) = (waited.as_millis(), ran.as_millis());
            println!("{task} waited {waited} ms and ran {ran} ms");
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let pool = ThreadPoolExecutor::builder(LinkedQueue::bounded(16)?)
        .threads(1)
        .hooks(Stopwatch)
        .build()?;
    for (name, millis) in [("fetch", 30), ("parse", 10), ("store", 20)] {
        let task = Task::new(move || thread::sleep(Duration::from_millis(millis)));
        pool.execute_task(task.named(name))?;
    }
    // Dropping the pool waits for its tasks.
    Ok(())
}
