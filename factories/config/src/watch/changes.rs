//! Tells when some files have changed and their writers have finished.
//!
//! It watches folders and not files, because editors and deployment tools replace a file, or a link
//! on the way to it, rather than write to it.

use std::collections::BTreeSet;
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
    folders: BTreeSet<PathBuf>,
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
            folders: BTreeSet::new(),
            open: BTreeSet::new(),
        };
        Ok((changes, sender))
    }

    /// Watches `files`, wherever they lead at present, and nothing else.
    pub(super) fn follow(&mut self, files: &[PathBuf]) -> notify::Result<()> {
        self.entries = files.iter().flat_map(|file| trail(file)).collect();
        self.open.retain(|file| self.entries.contains(file));
        let folders = self.entries.iter().filter_map(|entry| entry.parent());
        let folders = BTreeSet::from_iter(folders.map(Path::to_owned));
        for stale in self.folders.difference(&folders) {
            // It fails if the folder is gone, and then so is its watch.
            let _ = self.watcher.unwatch(stale);
        }
        self.folders = folders;
        // Those watched already too: another folder may have taken the name.
        let folders = self.folders.iter();
        let watched = folders.map(|f| self.watcher.watch(f, RecursiveMode::NonRecursive));
        watched.fold(Ok(()), Result::and)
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
            if replaced && self.folders.contains(path) {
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
