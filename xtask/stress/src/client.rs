//! Every way to give a pool work, chosen at random by outside threads and by tasks.

use std::sync::Arc;
use std::task::Poll;
use std::thread;
use std::time::Duration;

use pool_executors::prelude::*;
use pool_executors::{Cadence, Rejected, Task};

use crate::chance::{DISTANT, jitter, moment, one_in, pick};
use crate::ledger::{Event, Record, Series, Traits};
use crate::panics::{panic_one_in, swallow};
use crate::polling::{block_on, poll_once};
use crate::probe::{MAX_DEPTH, Probe, Value, dispose};
use crate::queue::QueueKind;
use crate::ticket::Ticket;
use crate::world::World;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Blocking,
    Try,
    Async,
    /// Async, but given up if there is no room at once.
    Impatient,
}

pub(crate) struct Client {
    world: Arc<World>,
    /// Of the tasks it submits: 0 on an outside thread.
    depth: u8,
}

impl Client {
    pub(crate) fn new(world: &Arc<World>, depth: u8) -> Self {
        let world = world.clone();
        Self { world, depth }
    }

    pub(crate) fn act_as_outsider(&self) {
        let world = &*self.world;
        match fastrand::u8(..32) {
            0..7 => self.execute(self.form()),
            7..13 => world.one_shots.put(self.submit(self.form())),
            // The pool falls idle in between, so this races its going to sleep.
            13..18 => self.submit(self.form()).join(world),
            18..25 => world.one_shots.exercise_one(world),
            25 if one_in(24) => self.flood(),
            25 => self.scope(),
            26 => self.invoke_all(),
            27 => self.interrupt_a_sleeper(),
            28 => world.series.exercise_one(world),
            _ if !self.wants_timer() => jitter(),
            29 => world.one_shots.put(self.timer(DISTANT)),
            _ => self.periodic(),
        }
        jitter();
    }

    /// Keeps submitting, so that a submission is under way at the moment of the shutdown.
    pub(crate) fn race_the_shutdown(&self) {
        for _ in (0..100).take_while(|_| !self.world.pool.is_shutdown()) {
            let ticket = self.try_submit(|probe| probe.run_as(|| {}));
            self.world.one_shots.put(ticket);
            jitter();
        }
    }

    /// A task waits only for its own children, so that no wait is part of a cycle.
    pub(crate) fn act_as_task(&self) {
        if self.depth > MAX_DEPTH {
            return;
        }
        match fastrand::u8(..8) {
            0 | 1 => self.execute(self.form()),
            2 if one_in(64) => self.flood(),
            2 => self.scope(),
            3 => self.invoke_all(),
            _ => {
                let children = (0..pick([1, 1, 2, 3])).map(|_| self.submit(self.form()));
                let mut children: Vec<_> = children.collect();
                fastrand::shuffle(&mut children);
                for child in children {
                    if one_in(4) {
                        child.cancel();
                    }
                    child.join(&self.world);
                }
            }
        }
    }

    pub(crate) fn act_as_destructor(&self) {
        let probe = Probe::new(&self.world, self.traits());
        let answer = self.world.try_execute(|| _ = probe.run_fallibly(false));
        swallow(|| drop(answer));
    }

    fn traits(&self) -> Traits {
        Traits {
            depth: self.depth,
            too_late: self.depth == 0 && self.world.shut_down.is_set(),
            ..Traits::default()
        }
    }

    fn random_traits(&self) -> Traits {
        let sometimes = || (self.world.plan.attributes && one_in(8)).then(moment);
        Traits {
            delay: (self.wants_timer() && one_in(2)).then(moment),
            queue_deadline: sometimes(),
            run_limit: sometimes(),
            ..self.traits()
        }
    }

    /// Other queues refuse timers, which is worth seeing only now and then.
    fn wants_timer(&self) -> bool {
        self.world.plan.queue == QueueKind::Delay || one_in(32)
    }

    fn form(&self) -> Form {
        use Form::{Async, Blocking, Impatient, Try};
        pick([Blocking, Blocking, Blocking, Try, Async, Impatient])
    }

    fn execute(&self, form: Form) {
        let probe = Probe::new(&self.world, self.random_traits());
        let record = probe.record.clone();
        let task = match fastrand::u8(..4) {
            0 => Task::fallible(|| probe.run_fallibly(true)),
            1 => {
                let too_big_to_inline = [0u64; 8];
                Task::new(move || _ = (probe.run_fallibly(false), { too_big_to_inline }))
            }
            _ => Task::new(|| _ = probe.run_fallibly(false)),
        };
        self.offer(task, &record, form);
    }

    fn submit(&self, form: Form) -> Ticket<Value> {
        self.submit_as(self.random_traits(), form, Probe::run)
    }

    fn timer(&self, delay: Duration) -> Ticket<Value> {
        let traits = Traits {
            delay: Some(delay),
            ..self.traits()
        };
        self.submit_as(traits, self.form(), Probe::run)
    }

    fn prepare(&self, traits: Traits, run: fn(Probe) -> Value) -> (Task, Ticket<Value>) {
        let probe = Probe::new(&self.world, traits);
        let record = probe.record.clone();
        let (task, handle) = Task::with_handle(move || run(probe));
        (task, Ticket { handle, record })
    }

    fn submit_as(&self, traits: Traits, form: Form, run: fn(Probe) -> Value) -> Ticket<Value> {
        let (task, ticket) = self.prepare(traits, run);
        if one_in(64) {
            ticket.cancel();
        }
        self.offer(task, &ticket.record, form);
        ticket
    }

    fn periodic(&self) {
        let series = Series {
            endless: one_in(3),
            survives_panics: one_in(2),
        };
        let rules = [
            Cadence::fixed_rate,
            Cadence::fixed_rate_catching_up,
            Cadence::fixed_delay,
        ];
        let mut cadence = pick(rules)(moment() + Duration::from_micros(200));
        if series.survives_panics {
            cadence = cadence.survive_panics();
        }
        let traits = Traits {
            series: Some(series),
            ..self.random_traits()
        };
        let probe = Probe::new(&self.world, traits);
        let record = probe.record.clone();
        let (task, handle) = Task::periodic(cadence, move || probe.tick()).expect("not zero");
        self.offer(task, &record, self.form());
        let handle = handle.into_handle();
        self.world.series.put(Ticket { handle, record });
    }

    /// Never blocks: unlike the `Try` form, it does not go on to run a refused task by hand.
    pub(crate) fn try_submit(&self, run: fn(Probe) -> Value) -> Ticket<Value> {
        let (task, ticket) = self.prepare(self.traits(), run);
        let answer = self.world.try_execute_task(task);
        ticket.record.write().refused = answer.is_err();
        ticket
    }

    /// The task ends only if it is cancelled in time or interrupted, so a lost interrupt hangs.
    fn interrupt_a_sleeper(&self) {
        let ticket = self.try_submit(Probe::sleep);
        jitter();
        ticket.cancel();
        ticket.join(&self.world);
    }

    /// Enough quick tasks to fill a queue's chunks and, with many cancelled, to have it purged.
    fn flood(&self) {
        let traits = Traits {
            depth: MAX_DEPTH,
            ..self.traits()
        };
        let form = self.form();
        let submit = |_| self.submit_as(traits, form, |probe| probe.run_as(|| {}));
        let tickets: Vec<_> = (0..fastrand::u16(50..400)).map(submit).collect();
        let spared = pick([1, 2, 16]);
        for ticket in tickets.iter().filter(|_| !one_in(spared)) {
            ticket.cancel();
        }
        for ticket in tickets.into_iter().rev() {
            ticket.join(&self.world);
        }
    }

    fn scope(&self) {
        let body_panics = one_in(8);
        let probes = self.brood(body_panics || self.depth > 0);
        let records: Vec<_> = probes.iter().map(|probe| probe.record.clone()).collect();
        swallow(|| {
            let _ = self.world.scope(|scope| {
                for probe in probes {
                    // Reading a borrow shows AddressSanitizer a task that outlives its scope.
                    let work = || (probe.run(), records.len()).0;
                    match fastrand::u8(..3) {
                        0 => scope.execute(|| work().discard()),
                        1 => drop(scope.submit(work)),
                        _ => swallow(|| drop(scope.submit(work).join())),
                    }
                }
                if body_panics {
                    panic_one_in(1);
                }
            });
        });
        for record in records {
            let facts = record.facts();
            let gone = facts.drops == 1 && facts.live_values == 0;
            assert!(gone, "a task outlived its scope: {record:?}");
        }
    }

    fn invoke_all(&self) {
        let probes = self.brood(true).into_iter();
        let tasks = probes.map(|probe| || probe.run());
        swallow(|| drop(self.world.invoke_all(tasks)));
    }

    fn brood(&self, may_be_cancelled: bool) -> Vec<Probe> {
        let probe = |_| {
            let probe = Probe::new(&self.world, self.traits());
            probe.record.write().targeted = may_be_cancelled;
            probe
        };
        (0..fastrand::u8(1..5)).map(probe).collect()
    }

    fn offer(&self, task: Task, record: &Record, form: Form) {
        let task = self.dress(task, record.traits);
        let answer = match form {
            Form::Blocking => self.world.execute_task(task),
            Form::Try => self.world.try_execute_task(task),
            Form::Async | Form::Impatient => self.offer_async(task, record, form),
        };
        let facts = record.facts();
        let ran_here = facts.thread == Some(thread::current().id()) && !facts.given_back;
        assert!(form == Form::Blocking || !ran_here, "{record:?}");
        if let Err(refusal) = answer {
            assert_eq!(facts.runs, 0, "a refused task ran: {record:?}");
            assert_eq!(facts.drops, 0, "a refusal came back empty: {record:?}");
            record.write().refused = true;
            dispose(refusal.into_task(), one_in(4));
        }
    }

    fn offer_async(&self, task: Task, record: &Record, form: Form) -> Result<(), Rejected> {
        let mut admission = self.world.pool.execute_task_async(task);
        let answer = match poll_once(&mut admission) {
            Poll::Ready(answer) => answer,
            Poll::Pending if form == Form::Async => block_on(admission),
            Poll::Pending => {
                record.write().targeted = true;
                self.world.ledger.seen.add(Event::Withdrawn);
                jitter();
                return Ok(());
            }
        };
        self.world.count(answer)
    }

    fn dress(&self, mut task: Task, traits: Traits) -> Task {
        if self.world.plan.attributes && one_in(4) {
            task = task.named("probe");
        }
        task = traits.delay.into_iter().fold(task, Task::delay);
        task = (traits.queue_deadline.into_iter()).fold(task, Task::queue_deadline);
        task = traits.run_limit.into_iter().fold(task, Task::run_limit);
        task.priority(pick([0, 0, 0, -1, 1, 7]))
    }
}
