//! Tells when some files have changed and their writers have finished.
//!
//! It watches folders, because editors and deployment tools replace a file, or a link on the way to
//! it. It watches the files too, because a write to one that is mounted into a container by itself
//! passes through none of those folders.

use std::collections::BTreeSet;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode};
use notify::{Watcher, WatcherKind};

use super::trail::trail;

/// How long the files must be left alone to count as saved.
const QUIET: Duration = Duration::from_millis(200);

pub(super) enum Message {
    Event(notify::Result<Event>),
    Stop,
}

/// The owner asked the watch to stop.
pub(super) struct Stopped;

pub(super) struct Changes {
    watcher: RecommendedWatcher,
    inbox: Receiver<Message>,
    /// The files and links that matter.
    entries: BTreeSet<PathBuf>,
    /// Their folders, and the files.
    watched: BTreeSet<PathBuf>,
    /// Files written to and not yet closed, where the system reports closing.
    open: BTreeSet<PathBuf>,
}

impl Changes {
    pub(super) fn new() -> notify::Result<(Self, Sender<Message>)> {
        let (sender, inbox) = mpsc::channel();
        let events = sender.clone();
        let forward = move |event| drop(events.send(Message::Event(event)));
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let changes = Self {
            watcher: RecommendedWatcher::new(forward, Config::default().with_event_kinds(kinds))?,
            inbox,
            entries: BTreeSet::new(),
            watched: BTreeSet::new(),
            open: BTreeSet::new(),
        };
        Ok((changes, sender))
    }

    /// Watches `files`, wherever they lead at present, and nothing else.
    pub(super) fn follow(&mut self, files: &[PathBuf]) -> notify::Result<()> {
        self.follow_trail(|| files.iter().flat_map(|file| trail(file)).collect())
    }

    /// A folder that comes or goes between a look and the start of the watch sends no event, so
    /// this looks again until it finds what it is watching.
    fn follow_trail(&mut self, mut look: impl FnMut() -> BTreeSet<PathBuf>) -> notify::Result<()> {
        self.entries = look();
        loop {
            let outcome = self.watch_entries();
            if mem::replace(&mut self.entries, look()) == self.entries {
                return outcome;
            }
        }
    }

    fn watch_entries(&mut self) -> notify::Result<()> {
        self.open.retain(|file| self.entries.contains(file));
        let folders = self.entries.iter().filter_map(|entry| entry.parent());
        let folders = BTreeSet::from_iter(folders.map(Path::to_owned));
        let files = self.entries.iter().filter(|entry| entry.is_file());
        let watched = BTreeSet::from_iter(folders.iter().chain(files).cloned());
        for stale in self.watched.difference(&watched) {
            // It fails if the path is gone, and then so is its watch.
            let _ = self.watcher.unwatch(stale);
        }
        self.watched = watched;
        let mut outcome = Ok(());
        // Those watched already too: another file or folder may have taken the name.
        for path in &self.watched {
            let watching = self.watcher.watch(path, RecursiveMode::NonRecursive);
            // A file that has just gone, or cannot be read, is still covered by its folder.
            if folders.contains(path) {
                outcome = outcome.and(watching);
            }
        }
        outcome
    }

    /// Waits for a change.
    pub(super) fn next(&mut self) -> Result<(), Stopped> {
        self.within(Duration::MAX).map(drop)
    }

    /// Waits for a quiet spell, and returns false if a change comes first.
    pub(super) fn settled(&mut self) -> Result<bool, Stopped> {
        let patience = match self.open.is_empty() {
            true => QUIET,
            false => Duration::MAX,
        };
        self.within(patience).map(|changed| !changed)
    }

    fn within(&mut self, patience: Duration) -> Result<bool, Stopped> {
        let started = Instant::now();
        // Not `recv_timeout` alone, which a busy folder would keep from timing out.
        while let Some(left) = patience.checked_sub(started.elapsed()) {
            match self.inbox.recv_timeout(left) {
                Ok(Message::Event(Ok(event))) if !event.need_rescan() => {
                    if self.note(&event) {
                        return Ok(true);
                    }
                }
                // Events were lost, so anything may have happened.
                Ok(Message::Event(_)) => {
                    self.open.clear();
                    return Ok(true);
                }
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return Err(Stopped),
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        Ok(false)
    }

    /// Returns whether `event` matters.
    fn note(&mut self, event: &Event) -> bool {
        let replaced = matches!(
            event.kind,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        let closed = event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
        let written = matches!(event.kind, EventKind::Modify(ModifyKind::Data(_)));
        let mut matters = false;
        for path in &event.paths {
            if replaced && self.watched.contains(path) {
                self.open.retain(|file| !file.starts_with(path));
                matters = true;
            }
            if !self.entries.contains(path) {
                continue;
            }
            matters |= closed || !event.kind.is_access();
            if written && RecommendedWatcher::kind() == WatcherKind::Inotify {
                self.open.insert(path.clone());
            } else if closed || replaced {
                self.open.remove(path);
            }
        }
        matters
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_folder_that_is_made_just_before_its_parent_is_watched_is_followed() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("conf");
        let file = folder.join("pools.toml");
        let (mut changes, _stop) = Changes::new().unwrap();
        let look = || {
            let found = BTreeSet::from_iter(trail(&file));
            if !folder.exists() {
                fs::create_dir(&folder).unwrap();
            }
            found
        };
        changes.follow_trail(look).unwrap();
        fs::write(&file, "").unwrap();
        assert!(matches!(changes.within(Duration::from_secs(60)), Ok(true)));
    }
}
