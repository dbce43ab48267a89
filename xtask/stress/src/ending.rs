//! Every way to shut a pool down.

use std::sync::Arc;

use pool_executors::prelude::*;
use pool_executors::queues::DelayQueue;
use pool_executors::{Carried, Hooks, Task, TaskInfo, ThreadPoolExecutor, Unrun};

use crate::chance::{jitter, moment, one_in, pick};
use crate::ledger::{Event, Traits};
use crate::panics::{panic_one_in, swallow};
use crate::plan::Plan;
use crate::probe::{GIVEN_BACK, MAX_DEPTH, Probe, dispose};
use crate::world::World;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending {
    call: Call,
    setting: Setting,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Shutdown,
    ShutdownNow,
    ShutdownTimeout,
    Close,
    Drop,
    DropWhileUnwinding,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Setting {
    Plain,
    Paused,
    /// Another thread calls `shutdown_now` at about the same time.
    Contested,
    /// The call is made wherever a task is dropped, which is usually on a worker.
    InTask,
}

impl Ending {
    pub(crate) fn random() -> Self {
        use Setting::{Contested, InTask, Paused, Plain};
        Self {
            call: pick([
                Call::Shutdown,
                Call::ShutdownNow,
                Call::ShutdownTimeout,
                Call::Close,
                Call::Drop,
                Call::DropWhileUnwinding,
            ]),
            setting: pick([Plain, Plain, Paused, Contested, InTask]),
        }
    }
}

impl Plan {
    /// Whether termination waits for timers that are not due.
    pub(crate) fn waits_for_timers(&self) -> bool {
        let gentle = matches!(self.ending.call, Call::Shutdown | Call::Close);
        gentle && self.timers_outlive_shutdown
    }
}

/// Ends the pool as the plan says. The owner is given back unless dropping it is the ending.
pub(crate) fn end(world: &Arc<World>, pool: ThreadPoolExecutor) -> Option<Arc<ThreadPoolExecutor>> {
    let Ending { call, setting } = world.plan.ending;
    let pool = Arc::new(pool);
    let kept = (!matches!(call, Call::Drop | Call::DropWhileUnwinding)).then(|| pool.clone());
    if setting == Setting::Paused {
        pool.pause();
        jitter();
    }
    let trigger = Trigger(world.clone(), Some(pool));
    match setting {
        Setting::Plain | Setting::Paused => drop(trigger),
        Setting::Contested => std::thread::scope(|threads| {
            threads.spawn(|| stop(world, || world.pool.shutdown_now()));
            jitter();
            drop(trigger);
        }),
        Setting::InTask => {
            let traits = Traits {
                depth: MAX_DEPTH,
                ..Traits::default()
            };
            let captures = (trigger, Probe::new(world, traits));
            let answer = world.execute(move || {
                let (trigger, probe) = { captures };
                let value = probe.run_as(|| drop(trigger));
                value.discard();
            });
            swallow(|| drop(answer));
        }
    }
    kept
}

/// Makes the call when it is dropped, so the pool ends even if the task that holds it never runs.
struct Trigger(Arc<World>, Option<Arc<ThreadPoolExecutor>>);

impl Drop for Trigger {
    fn drop(&mut self) {
        let (world, pool) = (&self.0, self.1.take().expect("taken only here"));
        match world.plan.ending.call {
            Call::Shutdown => pool.shutdown(),
            Call::ShutdownNow => stop(world, || pool.shutdown_now()),
            Call::ShutdownTimeout => stop(world, || pool.shutdown_timeout(moment()).never_started),
            Call::Close => pool.close(),
            Call::Drop => drop(pool),
            Call::DropWhileUnwinding => swallow(move || {
                let _pool = pool;
                panic_one_in(1);
            }),
        }
        world.shut_down.set(true);
    }
}

/// Makes a call that returns tasks, and drops them, runs them or gives them to another pool.
fn stop(world: &World, call: impl FnOnce() -> Vec<Task>) {
    world.stopping.set(true);
    let returned = call();
    let heir = ThreadPoolExecutor::builder(DelayQueue::new());
    let heir = heir.threads(1).hooks(Heir).build().expect("valid");
    for task in returned {
        world.ledger.seen.add(Event::Unrun(Unrun::Returned));
        match one_in(4) {
            true => heir.execute_task(task).expect("the heir has room"),
            false => dispose(task, one_in(2)),
        }
    }
}

struct Heir;

impl Hooks for Heir {
    fn before_task(&self, _: TaskInfo<'_>, _: &mut Carried) {
        GIVEN_BACK.set(true);
    }
}
