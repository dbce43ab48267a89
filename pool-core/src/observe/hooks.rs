//! Calling a pool's hooks, each shielded from the others' panics.

use pool_api::host::{Claimed, Notes, contain};
use pool_api::interrupt::Interrupt;
use pool_api::{Carried, Hooks, Outcome, RunReport, RunTiming, Task, TaskInfo, Unrun};

/// A run's carried values are either none at all, or one for each hook.
#[derive(Default)]
pub(crate) struct HookSet {
    hooks: Vec<Box<dyn Hooks>>,
    see_every_task: bool,
}

impl HookSet {
    pub(crate) fn add(&mut self, hooks: impl Hooks) {
        self.see_every_task |= !hooks.samples_suffice();
        self.hooks.push(Box::new(hooks));
    }

    pub(crate) fn see_every_task(&self) -> bool {
        self.see_every_task
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.hooks.is_empty()
    }

    #[inline]
    pub(crate) fn each(&self, event: &str, call: impl Fn(&dyn Hooks)) {
        for hook in &self.hooks {
            contain(event, || call(&**hook));
        }
    }

    pub(crate) fn each_in_reverse(&self, event: &str, call: impl Fn(&dyn Hooks)) {
        for hook in self.hooks.iter().rev() {
            contain(event, || call(&**hook));
        }
    }

    pub(crate) fn unrun(&self, task: TaskInfo<'_>, why: Unrun) {
        self.each("task_unrun", |hook| hook.task_unrun(task, why));
    }

    #[inline]
    pub(crate) fn capture(&self, task: &mut Task) {
        if self.see_every_task {
            self.capture_each(task);
        }
    }

    fn capture_each(&self, task: &mut Task) {
        let mut carried = Vec::new();
        self.visit(
            "capture",
            0..self.hooks.len(),
            &mut carried,
            |hook, value| {
                *value = hook.capture(task.info());
            },
        );
        task.carry(carried);
    }

    /// Runs `task` between the `before_task` and `after_task` hooks. `start` and `stop` are called
    /// just inside them.
    pub(crate) fn run_between(
        &self,
        task: &mut Claimed<&mut Task>,
        interrupts: &[&Interrupt],
        start: impl FnOnce(),
        stop: impl FnOnce() -> RunTiming,
    ) -> Outcome {
        let notes = task.notes().cloned();
        let info = TaskInfo {
            priority: task.info().priority,
            ..Notes::info_of(notes.as_deref())
        };
        let swap = |carried| notes.as_ref().map(|notes| notes.replace_carried(carried));
        let mut carried = swap(Vec::new()).unwrap_or_default();
        let outcome = task.run(interrupts, || {
            self.visit(
                "before_task",
                0..self.hooks.len(),
                &mut carried,
                |hook, value| {
                    hook.before_task(info, value);
                },
            );
            start();
        });
        let run = RunReport::new(&outcome, stop(), task.repeats());
        self.visit(
            "after_task",
            (0..self.hooks.len()).rev(),
            &mut carried,
            |hook, value| {
                hook.after_task(info, &run, value);
            },
        );
        if run.repeats && notes.is_some() {
            swap(carried);
        } else {
            for value in carried {
                contain("the destructor of a hook's value", || drop(value));
            }
        }
        outcome
    }

    /// Lends each hook its value. The list is allocated only once a hook leaves one.
    #[inline]
    fn visit(
        &self,
        event: &str,
        order: impl Iterator<Item = usize>,
        carried: &mut Vec<Carried>,
        call: impl Fn(&dyn Hooks, &mut Carried),
    ) {
        for index in order {
            let mut value = carried.get_mut(index).and_then(Option::take);
            contain(event, || call(&*self.hooks[index], &mut value));
            if value.is_some() {
                carried.resize_with(self.hooks.len(), || None);
                carried[index] = value;
            }
        }
    }
}

impl Drop for HookSet {
    fn drop(&mut self) {
        for hook in self.hooks.drain(..) {
            contain("a hook's destructor", || drop(hook));
        }
    }
}
