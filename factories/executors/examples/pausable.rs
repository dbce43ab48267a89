//! Two ways to pause a pool: its own `pause`, and a hook that holds tasks at a gate.
//!
//! `pause` leaves the tasks in the queue, where they can be cancelled or expire. A hook can choose
//! which tasks to hold, but each one it holds occupies a worker.

use std::error::Error;
use std::sync::{Arc, Condvar, Mutex};

use pool_executors::prelude::*;
use pool_executors::queues::LinkedQueue;
use pool_executors::{Carried, Hooks, Task, TaskInfo, ThreadPoolExecutor};

/// Holds back the tasks named "write" while it is closed.
#[derive(Default)]
struct WriteGate {
    closed: Mutex<bool>,
    changed: Condvar,
}

impl WriteGate {
    fn set_closed(&self, closed: bool) {
        *self.closed.lock().unwrap() = closed;
        self.changed.notify_all();
    }
}

impl Hooks for WriteGate {
    fn before_task(&self, task: TaskInfo<'_>, _: &mut Carried) {
        if task.name == Some("write") {
            let closed = self.closed.lock().unwrap();
            drop(self.changed.wait_while(closed, |closed| *closed));
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let gate = Arc::new(WriteGate::default());
    let pool = ThreadPoolExecutor::builder(LinkedQueue::bounded(16)?)
        .threads(2)
        .hooks(Arc::clone(&gate))
        .build()?;

    pool.pause();
    let report = pool.submit(|| "report")?;
    println!("paused with {} queued", pool.stats().queued);
    pool.resume();
    println!("resumed: {}", report.join()?);

    gate.set_closed(true);
    let (task, write) = Task::with_handle(|| "write");
    pool.execute_task(task.named("write"))?;
    println!("gate closed: {}", pool.submit(|| "read")?.join()?);
    assert!(!write.is_done());
    gate.set_closed(false);
    println!("gate open: {}", write.join()?);
    Ok(())
}
