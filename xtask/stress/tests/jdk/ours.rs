//! Takes a script's steps on our pool, and describes it as `Driver.java` describes the JDK's.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{panic, thread};

use pool_executors::policies::{Abort, CallerRuns, Discard, DiscardOldest};
use pool_executors::prelude::*;
use pool_executors::queues::{ArrayQueue, LinkedQueue, PriorityQueue, SynchronousQueue};
use pool_executors::{
    JoinError, RejectionPolicy, Stats, Task, TaskHandle, ThreadPoolExecutor, interrupt,
};

use crate::script::{Policy, Queue, Settings, Step};

const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Pool {
    pool: ThreadPoolExecutor,
    jobs: Vec<Job>,
    brief_keep_alive: bool,
    core_timeout: bool,
}

struct Job {
    gate: Arc<Gate>,
    handle: Option<TaskHandle<char>>,
    /// The letter for how it ended.
    end: Option<char>,
}

#[derive(Default)]
struct Gate {
    reached: AtomicBool,
    interrupted: Arc<AtomicBool>,
    /// Whether the task is to fail.
    opened: OnceLock<bool>,
}

impl Pool {
    pub(crate) fn new(settings: &Settings) -> Self {
        let builder = match settings.queue {
            Queue::Synchronous => ThreadPoolExecutor::builder(SynchronousQueue::new()),
            Queue::Array(n) => ThreadPoolExecutor::builder(ArrayQueue::new(n).unwrap()),
            Queue::Linked(n) => ThreadPoolExecutor::builder(LinkedQueue::bounded(n).unwrap()),
            Queue::Unbounded => ThreadPoolExecutor::builder(LinkedQueue::unbounded()),
            Queue::Priority => ThreadPoolExecutor::builder(PriorityQueue::unbounded()),
        };
        let builder = builder
            .threads(settings.core..=settings.max)
            .policy(build(settings.policy))
            .core_timeout(settings.core_timeout)
            .keep_alive(match settings.brief_keep_alive {
                true => Duration::from_nanos(1),
                false => Duration::from_hours(1),
            });
        Self {
            pool: builder.build().unwrap(),
            jobs: Vec::new(),
            brief_keep_alive: settings.brief_keep_alive,
            core_timeout: settings.core_timeout,
        }
    }

    /// Takes the step, waits for rest, and describes the pool.
    pub(crate) fn take(&mut self, step: Step) -> String {
        let mut returned = Vec::new();
        match step {
            Step::Submit(priority) => self.submit(priority),
            Step::Finish(pick) | Step::Fail(pick) => {
                if let Some(job) = self.pick(pick, "ri") {
                    job.gate.opened.set(matches!(step, Step::Fail(_))).unwrap();
                    job.await_end();
                }
            }
            Step::Cancel(pick) => {
                if let Some(job) = self.pick(pick, "qr") {
                    job.handle.as_ref().unwrap().cancel();
                }
            }
            Step::Resize(core, max) => self.pool.reconfigure().threads(core..=max).apply().unwrap(),
            Step::SetPolicy(new) => self.pool.reconfigure().policy(build(new)).apply().unwrap(),
            Step::Prestart => drop(self.pool.prestart().unwrap()),
            Step::Shutdown => self.pool.shutdown(),
            Step::ShutdownNow => returned = self.pool.shutdown_now(),
        }
        let id = |task: Task| task.info().name.unwrap().parse().unwrap();
        let returned: Vec<usize> = returned.into_iter().map(id).collect();
        let stats = self.await_rest();
        format!(
            "size={} largest={} active={} queued={} completed={} shutdown={} terminated={} \
             returned={returned:?} tasks={}",
            stats.pool_size,
            stats.largest_pool_size,
            stats.active,
            stats.queued,
            stats.completed + stats.panicked - stats.ran_on_caller,
            self.pool.is_shutdown(),
            self.pool.is_terminated(),
            self.letters(),
        )
    }

    fn submit(&mut self, priority: i32) {
        let gate = Arc::<Gate>::default();
        let (caller, shared) = (thread::current().id(), gate.clone());
        let (task, handle) = Task::with_handle(move || match thread::current().id() == caller {
            true => 'C',
            false => shared.pass(),
        });
        let task = task.named(self.jobs.len().to_string()).priority(priority);
        let end = self.pool.execute_task(task).err().map(|_| 'R');
        let handle = end.is_none().then_some(handle);
        self.jobs.push(Job { gate, handle, end });
    }

    fn pick(&mut self, pick: usize, letters: &str) -> Option<&mut Job> {
        let jobs = self.jobs.iter_mut();
        let mut jobs: Vec<_> = jobs
            .filter_map(|j| letters.contains(j.letter()).then_some(j))
            .collect();
        let index = pick.checked_rem(jobs.len())?;
        Some(jobs.swap_remove(index))
    }

    fn letters(&mut self) -> String {
        self.jobs.iter_mut().map(Job::letter).collect()
    }

    /// Rest is when every worker is at a gate, or is idle and has no reason to take a task or exit.
    fn await_rest(&mut self) -> Stats {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let letters = self.letters();
            let stats = self.pool.stats();
            let (at_gates, waiting) = (letters.matches(['r', 'i']), letters.matches('q'));
            let may_idle = match (self.pool.is_shutdown(), self.brief_keep_alive) {
                (true, _) => 0,
                (false, true) if self.core_timeout => 0,
                (false, true) => stats.core_size,
                (false, false) => stats.max_size,
            };
            let all_busy = stats.pool_size == stats.active;
            let ending = self.pool.is_shutdown() && stats.pool_size == 0;
            if (stats.active, stats.queued) == (at_gates.count(), waiting.count())
                && (all_busy || (stats.queued == 0 && stats.pool_size <= may_idle))
                && ending == self.pool.is_terminated()
            {
                return stats;
            }
            assert!(Instant::now() < deadline, "no rest: {letters}, {stats}");
            thread::yield_now();
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        for job in &self.jobs {
            job.gate.opened.get_or_init(|| false);
        }
    }
}

impl Job {
    /// See `Driver.java` for what the letters mean.
    fn letter(&mut self) -> char {
        if let Some(handle) = self.handle.take_if(|handle| handle.is_done()) {
            self.end = Some(match handle.join() {
                Ok(letter) => letter,
                Err(JoinError::Panicked(_)) => 'F',
                Err(JoinError::Cancelled) => 'X',
                Err(JoinError::Discarded) => 'D',
                Err(error) => panic!("{error}"),
            });
        }
        self.end.unwrap_or(match self.gate.reached.load(SeqCst) {
            true if self.gate.interrupted.load(SeqCst) => 'i',
            true => 'r',
            false => 'q',
        })
    }

    fn await_end(&self) {
        assert!(self.handle.as_ref().unwrap().wait_timeout(PATIENCE));
    }
}

impl Gate {
    fn pass(&self) -> char {
        let interrupted = self.interrupted.clone();
        let note_interrupt = move || interrupted.store(true, SeqCst);
        let fails = interrupt::on_interrupt(note_interrupt, || {
            self.reached.store(true, SeqCst);
            *self.opened.wait()
        });
        if fails {
            panic::resume_unwind(Box::new("told to fail"));
        }
        'V'
    }
}

fn build(policy: Policy) -> Arc<dyn RejectionPolicy> {
    match policy {
        Policy::Abort => Arc::new(Abort),
        Policy::CallerRuns => Arc::new(CallerRuns),
        Policy::Discard => Arc::new(Discard),
        Policy::DiscardOldest => Arc::new(DiscardOldest),
    }
}
