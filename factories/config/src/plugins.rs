//! The one way to let a settings file load code.

use std::path::Path;
use std::sync::Arc;

use pool_plugin_loader::Plugin;

use crate::PoolsBuilder;
use crate::recipe::{PluginLoader, SharedPolicy};

impl PoolsBuilder {
    /// Lets the file name policy plugins. Without this call, a file that does is an error.
    ///
    /// # Safety
    ///
    /// Whoever can write the settings file, or a plugin it names, can run any code in this process.
    /// Every plugin that the file names, now or later, must meet the contract of [`Plugin::load`].
    pub unsafe fn allow_plugins(mut self) -> Self {
        let load = |path: &Path, settings: &str| {
            // SAFETY: the caller of `allow_plugins` vouches for every plugin that the file names.
            let plugin = unsafe { Plugin::load(path, settings) };
            Ok(Arc::new(plugin.map_err(|error| error.to_string())?) as SharedPolicy)
        };
        self.recipe.plugins = Some(PluginLoader {
            load,
            max_file_size: Plugin::MAX_FILE_SIZE,
        });
        self
    }
}
