//! One pool's table.

use std::fmt;
use std::time::Duration;

use super::Settings;
use super::policy::{self, Standard, Step};
use super::table::Entry;
use super::values::{Capacity, GrowthKind, Limit, QueueKind, Span, StackSize, Switch, ThreadCount};
use crate::error::Problem;

const DEFAULT_CAPACITY: usize = 1 << 20;
const DEFAULT_KEEP_ALIVE: Duration = Duration::from_secs(60);

/// Every setting of a pool, with the defaults filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PoolSettings {
    pub(crate) core: usize,
    pub(crate) max: usize,
    pub(crate) growth: GrowthKind,
    pub(crate) keep_alive: Duration,
    pub(crate) core_timeout: bool,
    pub(crate) queue: QueueKind,
    /// `None` if the queue is unbounded, or is of a kind that takes no capacity.
    pub(crate) queue_capacity: Option<usize>,
    pub(crate) policy: Vec<Step>,
    pub(crate) queue_deadline: Option<Duration>,
    pub(crate) run_limit: Option<Duration>,
    pub(crate) stuck_after: Option<Duration>,
    pub(crate) stack_size: Option<usize>,
    pub(crate) daemon: bool,
    pub(crate) sequential: bool,
}

/// A pool as a file declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Declaration {
    pub(crate) name: String,
    pub(crate) settings: PoolSettings,
    pub(crate) line: usize,
    key_lines: Vec<(&'static str, usize)>,
    /// One for each step of the policy.
    pub(crate) policy_lines: Vec<usize>,
}

impl Declaration {
    pub(super) fn read(entry: &Entry<'_>) -> Result<Self, Problem> {
        let invalid = |message| Problem::invalid(entry.line, message);
        let not_a_table = || invalid("expected a table of settings, under [pools.NAME]");
        let mut table = entry.as_table().ok_or_else(not_a_table)?;
        let switch = |value: Option<Switch>| value.is_some_and(|Switch(on)| on);
        let limit = |value: Option<Limit>| value.and_then(|Limit(limit)| limit);

        let threads = table.entry("threads")?;
        let growth = table.take("growth")?.unwrap_or(GrowthKind::QueueFirst);
        let Span(keep_alive) = table
            .take("keep_alive")?
            .unwrap_or(Span(DEFAULT_KEEP_ALIVE));
        let core_timeout = switch(table.take("core_timeout")?);
        let queue = table.take("queue")?.unwrap_or(QueueKind::Linked);
        let queue_capacity = table.entry("queue_capacity")?;
        let (policy, policy_lines) = match table.entry("policy")? {
            Some(policy) => policy::read(&policy)?,
            None => (vec![Step::Standard(Standard::Abort)], vec![entry.line]),
        };
        let queue_deadline = limit(table.take("queue_deadline")?);
        let run_limit = limit(table.take("run_limit")?);
        let stuck_after = limit(table.take("stuck_after")?);
        let stack_size = table.take("stack_size")?.map(|StackSize(bytes)| bytes);
        let daemon = switch(table.take("daemon")?);
        let sequential = switch(table.take("sequential")?);
        // Before the keys that must be there, so that a misspelt one is reported as such.
        let key_lines = table.finish()?;

        let no_threads = || invalid("add threads = N, or threads = { core = N, max = M }");
        let (core, max) = read_threads(&threads.ok_or_else(no_threads)?)?;
        let queue_capacity = match (queue_capacity, queue) {
            (Some(capacity), _) => read_capacity(&capacity, queue)?,
            (None, QueueKind::Array) => return Err(invalid("an array queue needs queue_capacity")),
            (None, _) => queue.has_capacity().then_some(DEFAULT_CAPACITY),
        };
        Ok(Self {
            name: entry.key.clone(),
            settings: PoolSettings {
                core,
                max,
                growth,
                keep_alive,
                core_timeout,
                queue,
                queue_capacity,
                policy,
                queue_deadline,
                run_limit,
                stuck_after,
                stack_size,
                daemon,
                sequential,
            },
            line: entry.line,
            key_lines,
            policy_lines,
        })
    }

    /// The line that sets `key`, or else the pool's first.
    pub(crate) fn line_of(&self, key: &str) -> usize {
        let found = self.key_lines.iter().find(|(known, _)| *known == key);
        found.map_or(self.line, |&(_, line)| line)
    }
}

fn read_threads(entry: &Entry<'_>) -> Result<(usize, usize), Problem> {
    const RANGE: &str = "{ core = N, max = M }";
    let Some(mut table) = entry.as_table() else {
        let count = ThreadCount::<1>::try_from(entry.read::<toml::Value>()?);
        let hint = |wrong| entry.problem(format!("{wrong}; a range is written {RANGE}"));
        return count.map(|ThreadCount(n)| (n, n)).map_err(hint);
    };
    let within = |problem: Problem| problem.within(&entry.key);
    let core = table.take::<ThreadCount<0>>("core").map_err(within)?;
    let max = table.take::<ThreadCount<1>>("max").map_err(within)?;
    table.finish().map_err(within)?;
    let both = core.zip(max).map(|(core, max)| (core.0, max.0));
    both.ok_or_else(|| entry.problem(format!("a range needs both ends: {RANGE}")))
}

fn read_capacity(entry: &Entry<'_>, queue: QueueKind) -> Result<Option<usize>, Problem> {
    if !queue.has_capacity() {
        let message = format!("a {} queue has none; remove this line", queue.word());
        return Err(entry.problem(message));
    }
    let Capacity(capacity) = entry.read()?;
    let most = Settings::MAX_ARRAY_CAPACITY;
    if queue == QueueKind::Array && capacity.is_none_or(|capacity| capacity > most) {
        let message = format!("an array queue is allocated whole, so expected 1 to {most}");
        return Err(entry.problem(message));
    }
    Ok(capacity)
}

impl QueueKind {
    pub(crate) fn has_capacity(self) -> bool {
        !matches!(self, Self::Synchronous | Self::Delay)
    }
}

/// As it would be written in a file.
impl fmt::Display for PoolSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |time| humantime::format_duration(time).to_string();
        let limit = |limit: Option<_>| limit.map_or("off".into(), time);
        let policy = Vec::from_iter(self.policy.iter().map(Step::to_string));

        writeln!(
            f,
            "threads = {{ core = {}, max = {} }}",
            self.core, self.max
        )?;
        writeln!(f, "growth = \"{}\"", self.growth.word())?;
        writeln!(f, "keep_alive = \"{}\"", time(self.keep_alive))?;
        writeln!(f, "core_timeout = {}", self.core_timeout)?;
        writeln!(f, "queue = \"{}\"", self.queue.word())?;
        match self.queue_capacity {
            Some(capacity) => writeln!(f, "queue_capacity = {capacity}")?,
            None if self.queue.has_capacity() => writeln!(f, "queue_capacity = \"unbounded\"")?,
            None => {}
        }
        writeln!(f, "policy = [{}]", policy.join(", "))?;
        writeln!(f, "queue_deadline = \"{}\"", limit(self.queue_deadline))?;
        writeln!(f, "run_limit = \"{}\"", limit(self.run_limit))?;
        writeln!(f, "stuck_after = \"{}\"", limit(self.stuck_after))?;
        if let Some(bytes) = self.stack_size {
            writeln!(f, "stack_size = {bytes}")?;
        }
        writeln!(f, "daemon = {}", self.daemon)?;
        writeln!(f, "sequential = {}", self.sequential)
    }
}
