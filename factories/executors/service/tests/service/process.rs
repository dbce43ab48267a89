//! Servers that run as child processes.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};

use pool_api::Stats;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::{TempDir, tempdir};

use crate::client::{Request, get};
use crate::eventually;

pub(crate) const SETTINGS: &str = "[pools.hashing]\nthreads = 2\nqueue_capacity = 4\n";
/// The requests that the pool of [`SETTINGS`] holds at once.
pub(crate) const CAPACITY: usize = 6;

/// A child with a folder of its own, where its output goes. Dropping it kills the child.
pub(crate) struct Process {
    child: Child,
    folder: TempDir,
}

impl Process {
    /// Runs `program` in a new folder that holds `files`.
    pub(crate) fn start(program: &str, arguments: &[&str], files: &[(&str, &str)]) -> Self {
        let folder = tempdir().unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let log = File::create(folder.path().join("log")).unwrap();
        let mut command = Command::new(program);
        command.args(arguments);
        command.current_dir(&folder).env_remove("RUST_LOG");
        command.stdout(log.try_clone().unwrap()).stderr(log);
        let child = command.spawn().unwrap();
        Self { child, folder }
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.file("log")).unwrap()
    }

    /// Waits for the log to say where it listens, which must be on loopback.
    pub(crate) fn address(&mut self) -> SocketAddr {
        eventually("it listens", || {
            let log = self.log();
            assert_eq!(self.child.try_wait().unwrap(), None, "{log}");
            let (whole_lines, _) = log.rsplit_once('\n')?;
            let mut lines = whole_lines.lines();
            let line = lines.find(|line| line.to_lowercase().contains("listening on"))?;
            let mut words = line.split([' ', '=', '/']);
            let address: SocketAddr = words.find_map(|word| word.parse().ok()).expect(line);
            assert!(address.ip().is_loopback(), "{line}");
            Some(address)
        })
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub(crate) fn exit_status(&mut self) -> ExitStatus {
        eventually("it exits", || self.child.try_wait().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The service, with hashes cheap enough for an unoptimised build and far slower than a request.
pub(crate) fn service(settings: &str, more_arguments: &[&str]) -> Process {
    let arguments = ["--settings=pools.toml", "--port=0", "--memory-kib=2048"];
    Process::start(
        env!("CARGO_BIN_EXE_pool-example-service"),
        &[&arguments, more_arguments].concat(),
        &[("pools.toml", settings)],
    )
}

pub(crate) fn stats(service: SocketAddr) -> Stats {
    serde_json::from_str(&get(service, "/stats").body).unwrap()
}

/// Opens ten times as many requests as the pool holds.
pub(crate) fn burst(service: SocketAddr) -> Vec<Request> {
    Vec::from_iter((0..10 * CAPACITY).map(|_| Request::hash(service, "hunter2")))
}

/// The answers that clients got.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) hashed: u64,
    pub(crate) refused: u64,
}

impl Tally {
    pub(crate) fn collect(&mut self, requests: Vec<Request>) {
        for answer in requests.into_iter().map(Request::answer) {
            match answer.status {
                200 if answer.body.starts_with("$argon2id$") => self.hashed += 1,
                503 => self.refused += 1,
                _ => panic!("{answer:?}"),
            }
        }
    }
}
