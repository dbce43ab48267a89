//! Random scripts, in the words that `Driver.java` reads.
//!
//! Our pool differs from the JDK's on purpose in some ways. `Driver.java` models those that are
//! about policies, cancelling and priorities. The scripts keep clear of the rest:
//!
//! - a maximum that an unbounded queue can never reach, which we refuse to build;
//! - bursts, in which the JDK may refuse a task while a worker is idle;
//! - keep-alives that end between steps: a keep-alive here is either an instant or an hour.

use std::fmt;

use fastrand::Rng;

pub(crate) struct Script {
    pub(crate) settings: Settings,
    pub(crate) steps: Vec<Step>,
}

pub(crate) struct Settings {
    pub(crate) queue: Queue,
    pub(crate) core: usize,
    pub(crate) max: usize,
    pub(crate) policy: Policy,
    /// Whether a worker that may time out does so as soon as it is idle.
    pub(crate) brief_keep_alive: bool,
    pub(crate) core_timeout: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Queue {
    Synchronous,
    Array(usize),
    Linked(usize),
    Unbounded,
    Priority,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Policy {
    Abort,
    CallerRuns,
    Discard,
    DiscardOldest,
}

/// A number after `Finish`, `Fail` or `Cancel` picks among the tasks that it could apply to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    /// With this priority.
    Submit(i32),
    Finish(usize),
    Fail(usize),
    Cancel(usize),
    Resize(usize, usize),
    SetPolicy(Policy),
    Prestart,
    Shutdown,
    ShutdownNow,
}

impl Script {
    pub(crate) fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let queue = match rng.u8(..8) {
            0 | 1 => Queue::Synchronous,
            2 | 3 => Queue::Array(rng.usize(1..=3)),
            4 | 5 => Queue::Linked(rng.usize(1..=3)),
            6 => Queue::Unbounded,
            _ => Queue::Priority,
        };
        let (core, max) = sizes(rng, queue);
        let settings = Settings {
            queue,
            core,
            max,
            policy: policy(rng),
            brief_keep_alive: rng.u8(..3) == 0,
            core_timeout: rng.u8(..3) == 0,
        };
        let mut steps: Vec<_> = (0..rng.u8(5..30)).map(|_| step(rng, queue)).collect();
        for ending in [Step::Shutdown, Step::ShutdownNow] {
            if rng.u8(..3) > 0 {
                steps.push(ending);
                steps.extend((0..rng.u8(..10)).map(|_| step(rng, queue)));
            }
        }
        if settings.brief_keep_alive && settings.core_timeout {
            // How many such workers are alive at once is a matter of timing.
            steps.retain(|step| !matches!(step, Step::Prestart));
        }
        Self { settings, steps }
    }
}

fn step(rng: &mut Rng, queue: Queue) -> Step {
    let pick = rng.usize(..60);
    match rng.u8(..24) {
        0..12 => Step::Submit(rng.i32(0..3)),
        12..16 => Step::Finish(pick),
        16 | 17 => Step::Fail(pick),
        18 | 19 => Step::Cancel(pick),
        20 | 21 => {
            let (core, max) = sizes(rng, queue);
            Step::Resize(core, max)
        }
        22 => Step::SetPolicy(policy(rng)),
        _ => Step::Prestart,
    }
}

fn sizes(rng: &mut Rng, queue: Queue) -> (usize, usize) {
    let core = rng.usize(0..=3);
    let extra = match queue {
        Queue::Unbounded | Queue::Priority => 0,
        _ => rng.usize(0..=2),
    };
    (core, (core + extra).max(1))
}

fn policy(rng: &mut Rng) -> Policy {
    use Policy::{Abort, CallerRuns, Discard, DiscardOldest};
    [Abort, CallerRuns, Discard, DiscardOldest][rng.usize(..4)]
}

/// `Resize(1, 2)` as `Resize 1 2`.
fn words(value: impl fmt::Debug) -> String {
    format!("{value:?}")
        .replace('(', " ")
        .replace([',', ')'], "")
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&words(self))
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pool {} {} {:?} ", self.core, self.max, self.policy)?;
        write!(f, "{} {} ", self.brief_keep_alive, self.core_timeout)?;
        f.write_str(&words(self.queue))
    }
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.settings)?;
        self.steps.iter().try_for_each(|step| writeln!(f, "{step}"))
    }
}
