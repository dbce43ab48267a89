//! The running pools, and the reload that changes all of them or none.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use dashmap::DashMap;
use pool_api::host::contain;
use pool_core::ThreadPoolExecutor;

use crate::error::Problem;
use crate::recipe::{Customizer, Recipe};
use crate::running::Running;
use crate::settings::{Settings, one_of, pool_key};
use crate::{Applied, ConfigError, ErrorKind, Reload};

pub(crate) struct Registry {
    pub(crate) recipe: Recipe,
    /// By [`pool_key`]. Looking a pool up never waits for a reload.
    pools: DashMap<String, Entry>,
    /// Held from reading the file to applying it, so that older settings never win over newer.
    reloading: Mutex<()>,
    last_reload: Mutex<Option<Reload>>,
}

struct Entry {
    /// How many pools came before it.
    rank: usize,
    running: Running,
}

/// Everything a file would change, made and checked.
struct Plan {
    added: Vec<Running>,
    /// Each pool as it is, and as it will be.
    changed: Vec<(Running, Running)>,
}

impl Registry {
    pub(crate) fn new(recipe: Recipe) -> Self {
        Self {
            recipe,
            pools: DashMap::new(),
            reloading: Mutex::default(),
            last_reload: Mutex::default(),
        }
    }

    pub(crate) fn get(&self, name: &str) -> Result<Arc<ThreadPoolExecutor>, Problem> {
        let found = self.pools.get(&pool_key(name));
        let found = found.map(|entry| Arc::clone(&entry.running.pool));
        found.ok_or_else(|| {
            let all = self.all();
            let known = one_of(all.iter().map(|running| running.declared.name.as_str()));
            let message = format!("there is no pool {name:?}; expected {known}");
            Problem::new(ErrorKind::MissingPool, message)
        })
    }

    /// In the order they were first declared.
    pub(crate) fn all(&self) -> Vec<Running> {
        let entries = self.pools.iter().map(|e| (e.rank, e.running.clone()));
        let mut entries = Vec::from_iter(entries);
        entries.sort_unstable_by_key(|(rank, _)| *rank);
        entries.into_iter().map(|(_, running)| running).collect()
    }

    pub(crate) fn last_reload(&self) -> Option<Reload> {
        lock(&self.last_reload).clone()
    }

    /// The program's customizers are left out: they would announce pools that never come to be.
    pub(crate) fn check(&self, path: &Path) -> Result<Settings, ConfigError> {
        let settings = Settings::read(path);
        let checked = settings.and_then(|settings| self.plan(&settings, &[]).map(|_| settings));
        checked.map_err(|problem| problem.at(path))
    }

    /// Applies the file as it is now.
    pub(crate) fn reload(&self) -> Result<Applied, ConfigError> {
        let reloading = lock(&self.reloading);
        self.finish_reload(reloading, self.recipe.read())
    }

    /// Reloads only if the file still reads as `expected` once any other reload has ended.
    pub(crate) fn reload_if_still(
        &self,
        expected: &Result<Settings, Problem>,
    ) -> Option<Result<Applied, ConfigError>> {
        let reloading = lock(&self.reloading);
        let settings = self.recipe.read();
        (settings == *expected).then(|| self.finish_reload(reloading, settings))
    }

    /// Applies `settings`, and tells the log and the listeners how it went.
    fn finish_reload(
        &self,
        reloading: MutexGuard<'_, ()>,
        settings: Result<Settings, Problem>,
    ) -> Result<Applied, ConfigError> {
        let path = &self.recipe.path;
        let result = contain("a reload", || self.apply(&settings?)).unwrap_or_else(|| {
            let message = "the program's own code panicked during the reload; see the log";
            Err(Problem::new(ErrorKind::Invalid, message))
        });
        let reload = Reload {
            number: self.last_reload().map_or(1, |last| last.number + 1),
            at: SystemTime::now(),
            result: result.map_err(|problem| problem.at(path)),
        };
        *lock(&self.last_reload) = Some(reload.clone());
        drop(reloading);

        match &reload.result {
            Ok(applied) => log::info!("{}: {applied}", path.display()),
            Err(error) => log::error!("keeping the old settings: {error}"),
        }
        for listener in &self.recipe.listeners {
            contain("a reload listener", || listener(&reload));
        }
        reload.result
    }

    pub(crate) fn apply(&self, settings: &Settings) -> Result<Applied, Problem> {
        let Plan { added, changed } = self.plan(settings, &self.recipe.customizers)?;
        for (done, (old, new)) in changed.iter().enumerate() {
            // Only the program can have spoilt a checked change, by reconfiguring the pool itself.
            if let Err(problem) = new.take_over_from(old) {
                for (old, new) in &changed[..done] {
                    let _ = old.take_over_from(new);
                }
                return Err(problem.in_pool(&new.declared.name));
            }
        }
        let changed = changed.into_iter().map(|(_, new)| new);
        Ok(Applied {
            changed: changed.map(|running| self.register(running)).collect(),
            added: added.into_iter().map(|new| self.register(new)).collect(),
        })
    }

    fn plan(&self, settings: &Settings, customizers: &[Customizer]) -> Result<Plan, Problem> {
        let current = self.all();
        let mut changed = Vec::new();
        for old in &current {
            let name = &old.declared.name;
            let declared = settings.find(name).ok_or_else(|| {
                let message = "it is running but not in the file; removing it needs a restart";
                Problem::new(ErrorKind::MissingPool, message).in_pool(name)
            })?;
            let new = old.successor(&self.recipe, declared);
            let new = new.map_err(|problem| problem.in_pool(&declared.name))?;
            changed.extend(new.map(|new| (old.clone(), new)));
        }
        let running = Vec::from_iter(current.iter().map(|old| pool_key(&old.declared.name)));
        let declared = settings.pools.iter();
        let new = declared.filter(|declared| !running.contains(&pool_key(&declared.name)));
        let added = new.map(|declared| {
            let built = Running::build(&self.recipe, customizers, declared);
            built.map_err(|problem| problem.in_pool(&declared.name))
        });
        let added = added.collect::<Result<_, _>>()?;
        Ok(Plan { added, changed })
    }

    /// Returns the pool's name.
    fn register(&self, running: Running) -> String {
        let name = running.declared.name.clone();
        let key = pool_key(&name);
        let rank = self.pools.get(&key).map(|entry| entry.rank);
        let rank = rank.unwrap_or_else(|| self.pools.len());
        self.pools.insert(key, Entry { rank, running });
        name
    }
}

impl Drop for Registry {
    /// Dropping a pool finishes its tasks, so the order is that of `Pools::close`.
    fn drop(&mut self) {
        let in_order = self.all();
        self.pools.clear();
        drop(in_order);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn settings_that_were_read_before_a_newer_reload_do_not_undo_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pools.toml");
        let save = |threads: usize| fs::write(&path, format!("pools.web.threads = {threads}"));
        let registry = Registry::new(Recipe {
            path: path.clone(),
            ..Recipe::default()
        });
        save(1).unwrap();
        let older = registry.recipe.read();
        save(2).unwrap();
        registry.reload().unwrap();
        assert_eq!(registry.reload_if_still(&older), None);
        let pool = &registry.all()[0].pool;
        assert_eq!(pool_api::ExecutorService::stats(&**pool).max_size, 2);
    }
}
