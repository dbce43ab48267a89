//! Adding to a file's pools what a file cannot hold.

use std::fmt;
use std::path::{self, PathBuf};
use std::sync::Arc;

use pool_api::RejectionPolicy;
use pool_core::Builder;

use crate::error::Problem;
use crate::recipe::Recipe;
use crate::registry::Registry;
use crate::watch::Lookout;
use crate::{ConfigError, ErrorKind, Pools, Reload, Settings, policy};

/// Adds code to the pools that a file declares. From [`Pools::builder`].
///
/// ```
/// use pool_api::{Hooks, Rejection, Verdict};
/// use pool_config::Pools;
///
/// struct Greeter(String);
///
/// impl Hooks for Greeter {
///     fn thread_started(&self) {
///         println!("a new worker in {}", self.0);
///     }
/// }
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("pools.toml");
/// std::fs::write(&path, "pools.web = { threads = 2, policy = 'shed' }")?;
/// let pools = Pools::builder(&path)
///     .customize(|name, pool| pool.hooks(Greeter(name.into())))
///     .policy("shed", |rejection: &Rejection<'_>| match rejection.task.priority {
///         ..0 => Verdict::Discard,
///         _ => Verdict::RunOnCaller,
///     })
///     .on_reload(|reload| println!("{:?}", reload.result))
///     .watch()?;
/// assert_eq!(pools.names(), ["web"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "call `load`, `watch` or `check`"]
pub struct PoolsBuilder {
    pub(crate) recipe: Recipe,
}

impl PoolsBuilder {
    pub(crate) fn new(path: PathBuf) -> Self {
        let recipe = Recipe {
            path,
            ..Recipe::default()
        };
        Self { recipe }
    }

    /// Lets `add` give hooks or a thread factory to each pool before it is built, those that a
    /// reload adds too. It is told the pool's name, as the file spells it. The file's settings win
    /// over any that `add` sets. It must not call [`Pools::reload`].
    pub fn customize(
        mut self,
        add: impl Fn(&str, Builder) -> Builder + Send + Sync + 'static,
    ) -> Self {
        self.recipe.customizers.push(Box::new(add));
        self
    }

    /// Lets the file choose `policy` by `name`. Pools that do so share it.
    pub fn policy(mut self, name: impl Into<String>, policy: impl RejectionPolicy) -> Self {
        self.recipe.policies.push((name.into(), Arc::new(policy)));
        self
    }

    /// Calls `listener` after each reload, failed ones too, on the thread that did it.
    pub fn on_reload(mut self, listener: impl Fn(&Reload) + Send + Sync + 'static) -> Self {
        self.recipe.listeners.push(Box::new(listener));
        self
    }

    /// Builds the pools. They change only on [`Pools::reload`].
    pub fn load(self) -> Result<Pools, ConfigError> {
        let registry = self.into_registry()?;
        let loaded = registry.recipe.read().and_then(|s| registry.apply(&s));
        loaded.map_err(|problem| problem.at(&registry.recipe.path))?;
        Ok(Pools::new(registry))
    }

    /// Builds the pools, and reloads them whenever the file or one of its plugins is saved.
    pub fn watch(mut self) -> Result<Pools, ConfigError> {
        self.anchor()?;
        let path = self.recipe.path.clone();
        let lookout = Lookout::new(&self.recipe).map_err(|problem| problem.at(&path))?;
        let watching = self.load()?.watched_by(lookout);
        watching.map_err(|problem| problem.at(&path))
    }

    /// Says whether [`load`](Self::load) would succeed, and what the file means. It starts no
    /// thread, but it does load the file's plugins, if they are allowed.
    pub fn check(self) -> Result<Settings, ConfigError> {
        let registry = self.into_registry()?;
        registry.check(&registry.recipe.path)
    }

    fn into_registry(mut self) -> Result<Registry, ConfigError> {
        self.anchor()?;
        policy::check_names(&self.recipe).map_err(|problem| problem.at(&self.recipe.path))?;
        Ok(Registry::new(self.recipe))
    }

    fn anchor(&mut self) -> Result<(), ConfigError> {
        let path = &mut self.recipe.path;
        *path = path::absolute(&path).map_err(|e| Problem::new(ErrorKind::Io, e).at(path))?;
        Ok(())
    }
}

impl fmt::Debug for PoolsBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PoolsBuilder")
            .field("path", &self.recipe.path)
            .finish_non_exhaustive()
    }
}
