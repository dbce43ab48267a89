//! The server in this process, with its one worker held at a gate, so that every count is exact.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use argon2::Params;
use pool_api::{Carried, ExecutorService, Hooks, Rejection, TaskInfo, Verdict};
use pool_core::{Builder, ThreadPoolExecutor};
use pool_example_service::hashing::{self, MAX_PASSWORD_BYTES};
use pool_example_service::serving::serve;
use pool_queue_linked::LinkedQueue;
use tokio::net::TcpListener;
use tokio::sync::Notify;

use crate::client::Request;
use crate::{WATCHDOG, wait_until};

const QUEUE_CAPACITY: usize = 2;

/// Holds every task until the sender is dropped.
struct Gate(Mutex<Receiver<()>>);

impl Hooks for Gate {
    fn before_task(&self, _: TaskInfo<'_>, _: &mut Carried) {
        self.0.lock().unwrap().recv().unwrap_err();
    }
}

struct Server {
    gate: Option<Sender<()>>,
    address: SocketAddr,
    pool: Arc<ThreadPoolExecutor>,
    stop: Arc<Notify>,
    ended: Receiver<io::Result<()>>,
}

impl Server {
    fn start(grace: Duration, customize: impl FnOnce(Builder) -> Builder) -> Self {
        let (gate, held) = mpsc::channel();
        let builder = ThreadPoolExecutor::builder(LinkedQueue::bounded(QUEUE_CAPACITY).unwrap());
        let builder = builder.threads(1).hooks(Gate(held.into()));
        let pool = Arc::new(customize(builder).build().unwrap());
        let routes = hashing::routes(pool.spawner(), Params::new(8, 1, 1, None).unwrap().into());

        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let listener = listener.unwrap();
        let address = listener.local_addr().unwrap();
        let (stop, (tell, ended)) = (Arc::new(Notify::new()), mpsc::channel());
        let (stopped, spawner) = (stop.clone().notified_owned(), pool.spawner());
        thread::spawn(move || {
            _ = tell.send(runtime.block_on(serve(listener, routes, &spawner, stopped, grace)));
        });
        Self {
            gate: Some(gate),
            address,
            pool,
            stop,
            ended,
        }
    }

    /// Sends a request, and waits until the pool has taken it.
    fn admit(&self, password: &str) -> Request {
        let before = self.pool.stats().accepted();
        let request = Request::hash(self.address, password);
        wait_until("it is accepted", || self.pool.stats().accepted() > before);
        request
    }

    fn fill(&self) -> [Request; 1 + QUEUE_CAPACITY] {
        PASSWORDS.map(|password| self.admit(password))
    }

    fn status_of(&self, password: &str) -> u16 {
        Request::hash(self.address, password).answer().status
    }

    fn open_gate(&mut self) {
        self.gate = None;
    }

    fn stop(&self) {
        self.stop.notify_one();
    }

    fn result(&self) -> io::Result<()> {
        self.ended.recv_timeout(WATCHDOG).unwrap()
    }
}

impl Default for Server {
    fn default() -> Self {
        Self::start(WATCHDOG, |builder| builder)
    }
}

const PASSWORDS: [&str; 3] = ["running", "first in line", "second in line"];

fn assert_all_hashed(requests: [Request; 3]) {
    for (request, password) in requests.into_iter().zip(PASSWORDS) {
        let answer = request.answer();
        assert!(answer.is_hash_of(password) && !answer.is_hash_of("another"));
    }
}

#[test]
fn a_full_pool_answers_503_at_once_even_if_its_policy_would_block() {
    for verdict in [
        Verdict::Refuse,
        Verdict::Discard,
        Verdict::RunOnCaller,
        Verdict::Wait(Duration::MAX),
    ] {
        let policy = move |_: &Rejection<'_>| verdict;
        let mut server = Server::start(WATCHDOG, |builder| builder.policy(policy));
        let admitted = server.fill();
        let refused = Request::hash(server.address, "one too many").answer();
        assert_eq!(refused.status, 503, "{verdict:?}");
        assert!(refused.head.contains("retry-after: 1"), "{refused:?}");

        server.open_gate();
        assert_all_hashed(admitted);
        assert_eq!(server.status_of("now there is room"), 200);
    }
}

#[test]
fn the_work_of_a_client_that_left_is_dropped_and_its_place_is_free() {
    let mut server = Server::default();
    let [running, leaving, staying] = server.fill();
    drop(leaving);
    wait_until("it is cancelled", || server.pool.stats().cancelled == 1);
    let newcomer = server.admit("newcomer");

    server.open_gate();
    for request in [running, staying, newcomer] {
        assert_eq!(request.answer().status, 200);
    }
    let stats = server.pool.stats();
    assert_eq!((stats.completed, stats.cancelled), (3, 1));
}

#[test]
fn a_request_that_expires_in_the_queue_gets_503() {
    let server = Server::default();
    let _running = server.admit("running");
    let change = server.pool.reconfigure();
    change
        .queue_deadline(Duration::from_millis(1))
        .apply()
        .unwrap();
    assert_eq!(server.status_of("too late"), 503);
    assert_eq!(server.pool.stats().expired, 1);
}

#[test]
fn an_empty_or_overlong_password_never_reaches_the_pool() {
    let mut server = Server::default();
    server.open_gate();
    assert_eq!(server.status_of(""), 400);
    assert_eq!(server.status_of(&"x".repeat(MAX_PASSWORD_BYTES + 1)), 413);
    assert_eq!(server.pool.stats().accepted(), 0);
    assert_eq!(server.status_of(&"x".repeat(MAX_PASSWORD_BYTES)), 200);
}

#[test]
fn a_stopping_server_takes_no_connection_and_finishes_what_it_has() {
    let mut server = Server::default();
    let admitted = server.fill();
    server.stop();
    wait_until("it closes", || TcpStream::connect(server.address).is_err());
    assert!(server.ended.try_recv().is_err());

    server.open_gate();
    assert_all_hashed(admitted);
    server.result().unwrap();
    assert!(server.pool.is_terminated());
}

#[test]
fn draining_gives_up_after_the_grace_period_and_says_what_was_lost() {
    let server = Server::start(Duration::from_millis(10), |builder| builder);
    let _admitted = server.fill();
    server.stop();
    let error = server.result().unwrap_err().to_string();
    assert_eq!(error, "not drained after 10ms; 2 queued tasks were dropped");
}
