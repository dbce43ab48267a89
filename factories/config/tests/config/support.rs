//! What the tests share.

use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use pool_api::{ExecutorExt, ExecutorService, JoinError};
use pool_config::{Applied, ConfigError, Pools, PoolsBuilder};
use pool_core::ThreadPoolExecutor;
use tempfile::TempDir;

pub(crate) const WATCHDOG: Duration = Duration::from_secs(120);

/// `pools.toml` in a folder of its own.
pub(crate) struct File {
    pub(crate) folder: TempDir,
    pub(crate) path: PathBuf,
}

impl File {
    pub(crate) fn new(text: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pools.toml");
        fs::write(&path, text).unwrap();
        Self { folder, path }
    }

    pub(crate) fn write(&self, text: &str) {
        fs::write(&self.path, text).unwrap();
    }

    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// What a file means, with every default written out.
pub(crate) fn meaning(text: impl AsRef<[u8]>) -> Result<String, ConfigError> {
    let settings = Pools::builder(&File::new(text).path).check();
    settings.map(|settings| settings.to_string())
}

/// A file with the one pool "web".
pub(crate) fn web(threads: usize) -> String {
    format!("[pools.web]\nthreads = {threads}\n")
}

pub(crate) fn max_threads(pools: &Pools, name: &str) -> usize {
    pools.get(name).unwrap().stats().max_size
}

/// What an idle pool with a capacity of 1 does with a task it has no room for.
pub(crate) fn overflow(pool: &ThreadPoolExecutor) -> &'static str {
    pool.pause();
    let (queued, extra) = (pool.submit(|| {}).unwrap(), pool.submit(|| {}));
    let at_once = extra.as_ref().is_ok_and(|extra| extra.is_done());
    pool.resume();
    assert!(pool.await_idle(WATCHDOG));
    match (queued.join(), extra.map(|extra| extra.join())) {
        (Ok(()), Err(_)) => "refused",
        (Ok(()), Ok(Ok(()))) if at_once => "ran on the caller",
        (Ok(()), Ok(Err(JoinError::Discarded))) => "discarded",
        (Err(JoinError::Discarded), Ok(Ok(()))) => "evicted the oldest",
        other => panic!("unexpected: {other:?}"),
    }
}

/// Watched pools, and the results of their reloads.
pub(crate) struct Watched {
    pub(crate) pools: Pools,
    pub(crate) reloads: Receiver<Result<Applied, ConfigError>>,
}

impl Watched {
    pub(crate) fn new(builder: PoolsBuilder) -> Self {
        let (sender, reloads) = mpsc::channel();
        let builder = builder.on_reload(move |reload| drop(sender.send(reload.result.clone())));
        let pools = builder.watch().unwrap();
        Self { pools, reloads }
    }

    /// Skips reloads that changed nothing: one save can come to more than one.
    pub(crate) fn next(&self) -> Result<Applied, ConfigError> {
        loop {
            let result = self.reloads.recv_timeout(WATCHDOG).expect("no reload");
            if result != Ok(Applied::default()) {
                return result;
            }
        }
    }

    /// Also skips failures, which a save in several steps may cause on a slow machine.
    #[track_caller]
    pub(crate) fn expect_threads(&self, threads: usize) {
        while self.next().is_err() {}
        assert_eq!(max_threads(&self.pools, "web"), threads);
    }
}
