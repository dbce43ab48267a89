//! A queue that tells a test when threads have begun to wait.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use pool_api::{Next, PushError, Queue};
use pool_queue_blocking::BlockingQueue;
use pool_queue_conformance::Item;

const WATCHDOG: Duration = Duration::from_secs(60);

pub(crate) type Shared = Arc<BlockingQueue<Item>>;

#[derive(Default)]
pub(crate) struct Counts {
    /// A taker asks for the next due time just before each sleep.
    pub(crate) sleeps: AtomicUsize,
    refusals: AtomicUsize,
}

impl Counts {
    pub(crate) fn await_takers(&self, sleeps: usize) {
        await_count(&self.sleeps, sleeps);
    }

    /// A putter tries twice before it sleeps, each time without and with slack.
    pub(crate) fn await_putters(&self, putters: usize) {
        await_count(&self.refusals, 4 * putters);
    }
}

fn await_count(count: &AtomicUsize, target: usize) {
    let start = Instant::now();
    while count.load(SeqCst) < target {
        assert!(start.elapsed() < WATCHDOG, "the threads never waited");
        thread::yield_now();
    }
}

pub(crate) fn spy_on(queue: impl Queue<Item> + 'static) -> (Shared, Arc<Counts>) {
    let counts = Arc::<Counts>::default();
    let spy = Spy(queue, Arc::clone(&counts));
    (Arc::new(BlockingQueue::new(spy)), counts)
}

/// Runs `body` on a new thread. Calling the result waits for its value.
pub(crate) fn start<R: Send + 'static, F: FnOnce(&BlockingQueue<Item>) -> R + Send + 'static>(
    queue: &Shared,
    body: F,
) -> impl FnOnce() -> R + use<R, F> {
    let (sender, receiver) = mpsc::channel();
    let queue = Arc::clone(queue);
    thread::spawn(move || sender.send(body(&queue)));
    move || {
        receiver
            .recv_timeout(WATCHDOG)
            .expect("the thread hung or panicked")
    }
}

struct Spy<Q>(Q, Arc<Counts>);

impl<Q: Queue<Item>> Queue<Item> for Spy<Q> {
    fn push_with_slack(&self, item: Item, slack: usize) -> Result<(), PushError<Item>> {
        let pushed = self.0.push_with_slack(item, slack);
        self.1.refusals.fetch_add(pushed.is_err().into(), SeqCst);
        pushed
    }

    fn next(&self) -> Next {
        let next = self.0.next();
        self.1.sleeps.fetch_add(1, SeqCst);
        next
    }

    fn pop(&self) -> Option<Item> {
        self.0.pop()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn capacity(&self) -> Option<usize> {
        self.0.capacity()
    }

    fn close(&self) {
        self.0.close();
    }

    fn reopen(&self) {
        self.0.reopen();
    }

    fn extract(&self, select: &mut dyn FnMut(&Item) -> bool) -> Vec<Item> {
        self.0.extract(select)
    }
}
