//! Which folder entries decide what a path leads to.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// Linux gives up on a path after as many.
const MAX_LINKS: usize = 40;

/// Each symbolic link on the way to the absolute `path`, and then the file itself or else the first
/// part that is missing. The folders that hold them exist, and their paths are free of links.
pub(super) fn trail(path: &Path) -> Vec<PathBuf> {
    let mut trail = Vec::new();
    let mut reached = PathBuf::new();
    let mut ahead = path.to_owned();
    while trail.len() < MAX_LINKS {
        let mut parts = ahead.components();
        let Some(part) = parts.next() else { break };
        let mut rest = parts.as_path().to_owned();
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(reached.pop()),
            Component::Prefix(_) | Component::RootDir => reached.push(part),
            Component::Normal(name) => {
                reached.push(name);
                if let Ok(target) = fs::read_link(&reached) {
                    trail.push(reached.clone());
                    reached.pop();
                    rest = target.join(rest);
                } else if !reached.is_dir() {
                    break;
                }
            }
        }
        ahead = rest;
    }
    trail.push(reached);
    trail
}
