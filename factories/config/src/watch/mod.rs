//! The thread that reloads the settings when their file, or a plugin, is saved.

mod changes;
mod trail;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};

use self::changes::{Changes, Message, Stopped};
use crate::ErrorKind;
use crate::error::Problem;
use crate::recipe::Recipe;
use crate::registry::Registry;
use crate::settings::Settings;

/// Collects changes. It is made before the first load, so that it misses none.
pub(crate) struct Lookout {
    changes: Changes,
    stop: Sender<Message>,
}

impl Lookout {
    pub(crate) fn new(recipe: &Recipe) -> Result<Self, Problem> {
        let (mut changes, stop) = Changes::new().map_err(cannot_watch)?;
        let files = files(recipe, &recipe.read());
        changes.follow(&files).map_err(cannot_watch)?;
        Ok(Self { changes, stop })
    }

    pub(crate) fn start(self, registry: Arc<Registry>) -> Result<Watch, Problem> {
        let builder = thread::Builder::new().name("settings-watch".into());
        let thread = builder.spawn(move || drop(reload_on_change(self.changes, &registry)));
        Ok(Watch {
            thread: Some(thread.map_err(cannot_watch)?),
            stop: self.stop,
        })
    }
}

/// The running thread. Dropping it waits for a reload under way.
pub(crate) struct Watch {
    thread: Option<JoinHandle<()>>,
    stop: Sender<Message>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.stop.send(Message::Stop);
        // A reload callback may be the one that drops the pools.
        let elsewhere = |thread: &JoinHandle<()>| thread.thread().id() != thread::current().id();
        drop(self.thread.take().filter(elsewhere).map(JoinHandle::join));
    }
}

fn reload_on_change(mut changes: Changes, registry: &Registry) -> Result<Infallible, Stopped> {
    let recipe = &registry.recipe;
    loop {
        changes.next()?;
        // Read first and wait after: only a quiet spell that follows the read shows that the text
        // was whole.
        loop {
            let settings = recipe.read();
            let followed = changes.follow(&files(recipe, &settings));
            if let Err(error) = followed {
                log::error!("{}", cannot_watch(error).at(&recipe.path));
            }
            // The file can differ with no event: its folder may not have been watched yet. The
            // result of the reload goes to the log and the listeners.
            if changes.settled()? && registry.reload_if_still(&settings).is_some() {
                break;
            }
        }
    }
}

/// The settings file and the plugins it names.
fn files(recipe: &Recipe, settings: &Result<Settings, Problem>) -> Vec<PathBuf> {
    let mut files = vec![recipe.path.clone()];
    files.extend(settings.iter().flat_map(|s| recipe.plugin_files(s)));
    files
}

fn cannot_watch(error: impl std::fmt::Display) -> Problem {
    Problem::new(ErrorKind::Io, format!("cannot watch for changes: {error}"))
}
