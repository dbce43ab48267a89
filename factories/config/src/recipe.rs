//! What the program brings to its settings file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pool_api::RejectionPolicy;
use pool_core::Builder;

use crate::Reload;
use crate::error::Problem;
use crate::settings::{Settings, Step};

pub(crate) type Customizer = Box<dyn Fn(&str, Builder) -> Builder + Send + Sync>;
pub(crate) type Listener = Box<dyn Fn(&Reload) + Send + Sync>;
pub(crate) type SharedPolicy = Arc<dyn RejectionPolicy>;

/// Held only by a program that has opted in to plugins.
pub(crate) struct PluginLoader {
    pub(crate) load: fn(&Path, &str) -> Result<SharedPolicy, String>,
    pub(crate) max_file_size: u64,
}

#[derive(Default)]
pub(crate) struct Recipe {
    /// Absolute, so that a change of the current folder does not move it.
    pub(crate) path: PathBuf,
    pub(crate) customizers: Vec<Customizer>,
    pub(crate) policies: Vec<(String, SharedPolicy)>,
    pub(crate) listeners: Vec<Listener>,
    pub(crate) plugins: Option<PluginLoader>,
}

impl Recipe {
    pub(crate) fn read(&self) -> Result<Settings, Problem> {
        Settings::read(&self.path)
    }

    /// Where a path written in the file leads.
    pub(crate) fn resolve(&self, written: &str) -> PathBuf {
        self.path.with_file_name("").join(written)
    }

    /// The plugins that `settings` would load.
    pub(crate) fn plugin_files(&self, settings: &Settings) -> Vec<PathBuf> {
        let pools = settings.pools.iter().filter(|_| self.plugins.is_some());
        let steps = pools.flat_map(|pool| &pool.settings.policy);
        let written = steps.filter_map(Step::plugin_path);
        written.map(|path| self.resolve(path)).collect()
    }
}
