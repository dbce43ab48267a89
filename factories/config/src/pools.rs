//! The pools of one settings file, as a program sees them.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use pool_api::ExecutorService;
use pool_core::ThreadPoolExecutor;

use crate::error::Problem;
use crate::registry::Registry;
use crate::watch::{Lookout, Watch};
use crate::{ConfigError, PoolsBuilder, Settings};

/// The pools that a settings file declares.
///
/// A reload changes a pool in place, so one from [`get`](Self::get) can be kept. Dropping this
/// stops the watching, and drops each pool that nobody else holds, which finishes its tasks.
pub struct Pools {
    // First, so that it is dropped first.
    watch: Option<Watch>,
    registry: Arc<Registry>,
}

impl Pools {
    /// Builds the pools in the file at `path`. They change only on [`reload`](Self::reload).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        Self::builder(path).load()
    }

    /// Builds the pools in the file at `path`, and reloads them whenever it is saved.
    pub fn watch(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        Self::builder(path).watch()
    }

    /// For adding hooks, thread factories, policies or plugins first, or for only checking a file.
    pub fn builder(path: impl AsRef<Path>) -> PoolsBuilder {
        PoolsBuilder::new(path.as_ref().into())
    }

    /// The pool called `name`, in any letter case. The error lists the names there are.
    pub fn get(&self, name: &str) -> Result<Arc<ThreadPoolExecutor>, ConfigError> {
        let found = self.registry.get(name);
        found.map_err(|problem| problem.at(self.path()))
    }

    /// The pools' names, in the order they were first declared.
    pub fn names(&self) -> Vec<String> {
        let all = self.registry.all().into_iter();
        all.map(|running| running.declared.name).collect()
    }

    /// The settings file.
    pub fn path(&self) -> &Path {
        &self.registry.recipe.path
    }

    /// Reads the file now, and applies it to every pool or, after an error, to none.
    pub fn reload(&self) -> Result<Applied, ConfigError> {
        self.registry.reload()
    }

    /// Says whether a reload would succeed if `draft` took the place of the settings file, and
    /// changes no pool. It loads the plugins that differ, if they are allowed.
    pub fn check(&self, draft: impl AsRef<Path>) -> Result<Settings, ConfigError> {
        self.registry.check(draft.as_ref())
    }

    /// How the latest reload went, if there has been one.
    pub fn last_reload(&self) -> Option<Reload> {
        self.registry.last_reload()
    }

    /// [Closes](ExecutorService::close) each pool in turn, in the order of [`names`](Self::names).
    /// So declare a pool before those that its tasks submit to.
    pub fn close(&self) {
        // Listed afresh each time, because a reload may add a pool while an earlier one finishes.
        for running in (0..).map_while(|rank| self.registry.all().into_iter().nth(rank)) {
            running.pool.close();
        }
    }

    pub(crate) fn new(registry: Registry) -> Self {
        Self {
            watch: None,
            registry: Arc::new(registry),
        }
    }

    pub(crate) fn watched_by(mut self, lookout: Lookout) -> Result<Self, Problem> {
        self.watch = Some(lookout.start(Arc::clone(&self.registry))?);
        Ok(self)
    }
}

impl fmt::Debug for Pools {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pools")
            .field("path", &self.path())
            .field("names", &self.names())
            .field("watching", &self.watch.is_some())
            .finish()
    }
}

/// One attempt to apply the settings file to running pools.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reload {
    /// 1 for the first reload, then 2, and so on.
    pub number: u64,
    /// When it ended.
    pub at: SystemTime,
    /// What it changed, or why it changed nothing.
    pub result: Result<Applied, ConfigError>,
}

/// What a reload changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Applied {
    /// The pools that have new settings or a rebuilt plugin.
    pub changed: Vec<String>,
    /// The pools that are new.
    pub added: Vec<String>,
}

impl fmt::Display for Applied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.changed[..], &self.added[..]) {
            ([], []) => write!(f, "no pool changed"),
            (changed, []) => write!(f, "changed {changed:?}"),
            ([], added) => write!(f, "added {added:?}"),
            (changed, added) => write!(f, "changed {changed:?}, added {added:?}"),
        }
    }
}
