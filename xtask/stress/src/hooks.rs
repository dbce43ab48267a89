//! Hooks that count what they are told, call back into the pool, and panic.

use std::sync::{Arc, Weak};

use pool_executors::{Carried, Hooks, RejectReason, RunReport, TaskInfo, Unrun, WorkerReport};

use crate::chance::one_in;
use crate::ledger::Event;
use crate::panics::panic_one_in;
use crate::world::World;

pub(crate) struct Witness(pub(crate) Weak<World>);

impl Witness {
    fn world(&self) -> Arc<World> {
        self.0.upgrade().expect("no hook runs after termination")
    }

    fn saw(&self, event: Event) {
        let world = self.world();
        world.ledger.hooked.add(event);
        world.call_back();
        panic_one_in(16);
    }
}

impl Hooks for Witness {
    fn thread_started(&self) {
        self.saw(Event::ThreadStarted);
    }

    fn thread_stopping(&self) {
        self.saw(Event::ThreadStopped);
    }

    fn capture(&self, _: TaskInfo<'_>) -> Carried {
        panic_one_in(16);
        one_in(4).then(|| Box::new(Luggage::new(self.world())) as _)
    }

    fn task_accepted(&self, _: TaskInfo<'_>) {
        self.saw(Event::Accepted);
    }

    fn task_refused(&self, _: TaskInfo<'_>, reason: RejectReason) {
        self.saw(Event::Refused(reason));
    }

    fn task_unrun(&self, _: TaskInfo<'_>, why: Unrun) {
        self.saw(Event::Unrun(why));
    }

    fn before_task(&self, _: TaskInfo<'_>, _: &mut Carried) {
        self.saw(Event::RunBegan);
    }

    fn after_task(&self, _: TaskInfo<'_>, _: &RunReport<'_>, _: &mut Carried) {
        self.saw(Event::RunEnded);
    }

    fn task_stuck(&self, _: &WorkerReport) {
        self.saw(Event::Stuck);
    }

    fn terminated(&self) {
        self.saw(Event::Terminated);
    }
}

/// A value that travels with a task.
struct Luggage(Arc<World>);

impl Luggage {
    fn new(world: Arc<World>) -> Self {
        world.ledger.hooked.add(Event::LuggageMade);
        Self(world)
    }
}

impl Drop for Luggage {
    fn drop(&mut self) {
        self.0.ledger.hooked.add(Event::LuggageDropped);
        self.0.call_back();
        panic_one_in(8);
    }
}
