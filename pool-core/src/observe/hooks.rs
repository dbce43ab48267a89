//! Calling a pool's hooks, each shielded from the others' panics.

use pool_api::host::{Notes, contain};
use pool_api::{Carried, Hooks, RunReport, Task, TaskInfo, Unrun};

/// A run's carried values are either none at all, or one for each hook.
#[derive(Default)]
pub(crate) struct HookSet(Vec<Box<dyn Hooks>>);

impl HookSet {
    pub(crate) fn add(&mut self, hooks: impl Hooks) {
        self.0.push(Box::new(hooks));
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(crate) fn each(&self, event: &str, call: impl Fn(&dyn Hooks)) {
        for hook in &self.0 {
            contain(event, || call(&**hook));
        }
    }

    pub(crate) fn each_in_reverse(&self, event: &str, call: impl Fn(&dyn Hooks)) {
        for hook in self.0.iter().rev() {
            contain(event, || call(&**hook));
        }
    }

    pub(crate) fn unrun(&self, task: TaskInfo<'_>, why: Unrun) {
        self.each("task_unrun", |hook| hook.task_unrun(task, why));
    }

    pub(crate) fn capture(&self, task: &mut Task) {
        if !self.is_empty() {
            let mut carried = Vec::new();
            self.visit("capture", 0..self.0.len(), &mut carried, |hook, value| {
                *value = hook.capture(task.info());
            });
            task.carry(carried);
        }
    }

    pub(crate) fn unpack(&self, notes: Option<&Notes>) -> Vec<Carried> {
        let notes = notes.filter(|_| !self.is_empty());
        notes.map_or_else(Vec::new, |notes| notes.replace_carried(Vec::new()))
    }

    pub(crate) fn before(&self, task: TaskInfo<'_>, carried: &mut Vec<Carried>) {
        self.visit("before_task", 0..self.0.len(), carried, |hook, value| {
            hook.before_task(task, value);
        });
    }

    pub(crate) fn after(
        &self,
        task: TaskInfo<'_>,
        run: &RunReport<'_>,
        carried: &mut Vec<Carried>,
    ) {
        self.visit(
            "after_task",
            (0..self.0.len()).rev(),
            carried,
            |hook, value| {
                hook.after_task(task, run, value);
            },
        );
    }

    /// Keeps the values in `notes` for the next run, or drops them.
    pub(crate) fn repack(&self, notes: Option<&Notes>, mut carried: Vec<Carried>) {
        if let Some(notes) = notes {
            carried = notes.replace_carried(carried);
        }
        for value in carried {
            contain("the destructor of a hook's value", || drop(value));
        }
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
            contain(event, || call(&*self.0[index], &mut value));
            if value.is_some() {
                carried.resize_with(self.0.len(), || None);
                carried[index] = value;
            }
        }
    }
}
