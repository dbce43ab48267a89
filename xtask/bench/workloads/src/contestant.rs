//! The names of everything that can be measured.

use std::fmt;
use std::path::PathBuf;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

/// Who a trial measures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Contestant {
    /// This workspace's pool.
    Ours(Ours),
    /// Another Rust pool.
    Peer(Peer),
    /// A pool of the JDK.
    Jdk(Jdk),
    /// Plain threads that share the work out, with no pool between them.
    Ideal,
}

/// One way to set up this workspace's pool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ours {
    /// Its queue.
    pub queue: QueueKind,
    /// Its rejection policy.
    pub policy: PolicyKind,
    /// How it is held and watched.
    pub variant: Variant,
}

/// The six queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[expect(missing_docs, reason = "each is the queue of that name")]
pub enum QueueKind {
    Linked,
    Array,
    Synchronous,
    Priority,
    Delay,
    #[value(alias = "stealing")]
    WorkStealing,
}

/// A rejection policy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[expect(missing_docs, reason = "each is the policy of that name")]
pub enum PolicyKind {
    Wait,
    Abort,
    CallerRuns,
    Discard,
    DiscardOldest,
    /// The sample plugin's policy, linked into the program.
    #[value(skip)]
    LinkedShed,
    /// The policy in this library.
    #[value(skip)]
    Plugin(PathBuf),
}

/// How the pool is held and watched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Variant {
    /// As its own type, with default settings.
    Plain,
    /// As an `Arc<dyn ExecutorService>`.
    Dyn,
    /// With metrics, a stuck threshold and a run limit.
    Observed,
}

/// The other Rust pools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Peer {
    /// Plain threads on a crossbeam channel.
    Crossbeam(Reply),
    /// rayon's `spawn`, `scope` or `par_bridge`, as the workload asks.
    Rayon(Reply),
    /// `rayon::join`, which keeps its tasks on the stack.
    RayonJoin,
    /// The threadpool crate.
    Threadpool(Reply),
    /// The rusty_pool crate.
    RustyPool,
    /// futures' `ThreadPool`.
    Futures,
    /// tokio's `spawn_blocking`.
    Tokio,
    /// Plain threads on a locked `BinaryHeap`.
    LockedHeap,
    /// The scheduled-thread-pool crate.
    ScheduledThreadPool {
        /// Whether its threads get the timer slack that our workers choose.
        our_slack: bool,
    },
    /// tokio's timers.
    TokioTimers {
        /// Whether its threads get the timer slack that our workers choose.
        our_slack: bool,
    },
}

/// How a result comes back from a pool that has no handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reply {
    /// The workload takes no results.
    Unused,
    /// The oneshot crate.
    Oneshot,
    /// `crossbeam_channel::bounded(1)`.
    Channel,
}

/// The JDK's pools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the class of that name")]
pub enum Jdk {
    ThreadPoolExecutor,
    ForkJoinPool,
    ScheduledThreadPoolExecutor,
}

impl fmt::Display for Contestant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ours(ours) => ours.fmt(f),
            Self::Peer(peer) => peer.fmt(f),
            Self::Jdk(jdk) => write!(f, "JDK {jdk:?}"),
            Self::Ideal => f.write_str("ideal"),
        }
    }
}

impl fmt::Display for Ours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.queue.fmt(f)?;
        if self.policy != PolicyKind::Wait {
            write!(f, "+{}", self.policy)?;
        }
        f.write_str(match self.variant {
            Variant::Plain => "",
            Variant::Dyn => "+dyn",
            Variant::Observed => "+observed",
        })
    }
}

impl fmt::Display for QueueKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl fmt::Display for PolicyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LinkedShed => f.write_str("shed"),
            Self::Plugin(path) => path.file_name().unwrap_or(path.as_ref()).display().fmt(f),
            named => f.write_str(named.to_possible_value().ok_or(fmt::Error)?.get_name()),
        }
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slack = |ours| if ours { "+our-slack" } else { "" };
        match *self {
            Self::Crossbeam(reply) => write!(f, "crossbeam-channel{reply}"),
            Self::Rayon(reply) => write!(f, "rayon{reply}"),
            Self::RayonJoin => f.write_str("rayon::join"),
            Self::Threadpool(reply) => write!(f, "threadpool{reply}"),
            Self::RustyPool => f.write_str("rusty_pool"),
            Self::Futures => f.write_str("futures"),
            Self::Tokio => f.write_str("tokio"),
            Self::LockedHeap => f.write_str("locked-heap"),
            Self::ScheduledThreadPool { our_slack } => {
                write!(f, "scheduled-thread-pool{}", slack(our_slack))
            }
            Self::TokioTimers { our_slack } => write!(f, "tokio-timers{}", slack(our_slack)),
        }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unused => "",
            Self::Oneshot => "+oneshot",
            Self::Channel => "+bounded(1)",
        })
    }
}
