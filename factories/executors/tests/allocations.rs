//! What a task costs the allocator, on the submitter and the workers together.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::pin::Pin;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize};
use std::task::{Context, Waker};
use std::thread;
use std::time::{Duration, Instant};

use pool_executors::prelude::*;
use pool_executors::queues::{
    ArrayQueue, DelayQueue, LinkedQueue, PriorityQueue, WorkStealingQueue,
};
use pool_executors::{Builder, ThreadPoolExecutor, ThreadSpec};

/// The accounts of one pool and its submitter. Tests run side by side, so each thread says whose
/// accounts it is on.
#[derive(Default)]
struct Meter {
    allocations: AtomicUsize,
    live_bytes: AtomicIsize,
    tasks_run: AtomicUsize,
    held: AtomicBool,
}

thread_local!(static METER: Cell<Option<&'static Meter>> = const { Cell::new(None) });

struct Metered;

// SAFETY: every call goes to the system's allocator unchanged, and metering does not allocate.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(meter) = METER.get() {
            meter.allocations.fetch_add(1, SeqCst);
            meter
                .live_bytes
                .fetch_add(layout.size().cast_signed(), SeqCst);
        }
        // SAFETY: the caller's promises are the ones that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if let Some(meter) = METER.get() {
            meter
                .live_bytes
                .fetch_sub(layout.size().cast_signed(), SeqCst);
        }
        // SAFETY: the block came from `alloc` above, and so from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Metered = Metered;

/// Waits without allocating, as the pool's own waits may.
fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "the pool hangs");
        thread::sleep(Duration::from_micros(50));
    }
}

struct Rig {
    pool: ThreadPoolExecutor,
    meter: &'static Meter,
}

impl Rig {
    fn new(builder: Builder) -> Self {
        // Kept in a static, so that a leak checker does not take the meters for leaks.
        static METERS: Mutex<Vec<&Meter>> = Mutex::new(Vec::new());
        let meter: &Meter = Box::leak(Box::default());
        METERS.lock().unwrap().push(meter);
        let metered = move |spec: ThreadSpec, body: Box<dyn FnOnce() + Send>| {
            spec.builder().spawn(move || {
                METER.set(Some(meter));
                body();
            })
        };
        // A daemon, so that a failure does not wait for a held worker.
        let builder = builder.threads(1).thread_factory(metered).daemon(true);
        let pool = builder.build().unwrap();
        METER.set(Some(meter));
        let rig = Self { pool, meter };
        rig.hold_worker();
        rig
    }

    /// A closure that captures `8 + PADDING` bytes.
    fn task<const PADDING: usize>(&self) -> impl FnOnce() + Send + use<PADDING> {
        let (meter, padding) = (self.meter, [0_u8; PADDING]);
        move || {
            black_box(padding);
            meter.tasks_run.fetch_add(1, SeqCst);
        }
    }

    /// Keeps the worker busy until the next batch has been submitted.
    fn hold_worker(&self) {
        let held = &self.meter.held;
        let hold = || {
            held.store(true, SeqCst);
            wait_until(|| !held.load(SeqCst));
        };
        self.pool.execute(hold).unwrap();
        wait_until(|| held.load(SeqCst));
    }

    /// The allocations from the first of `tasks` submissions to the last run.
    fn batch(&self, tasks: usize, submit: impl Fn(&Self)) -> usize {
        let meter = self.meter;
        let (allocations, run) = (meter.allocations.load(SeqCst), meter.tasks_run.load(SeqCst));
        (0..tasks).for_each(|_| submit(self));
        meter.held.store(false, SeqCst);
        wait_until(|| meter.tasks_run.load(SeqCst) == run + tasks);
        meter.allocations.load(SeqCst) - allocations
    }

    /// The allocations of [`STEADY_TASKS`] tasks, once the queue and the pool have grown to fit.
    fn steady(&self, submit: impl Fn(&Self) + Copy) -> usize {
        for _ in 0..4 {
            self.batch(2 * BATCH, submit);
            self.hold_worker();
        }
        let round = |_| (0..BATCHES).map(|_| self.batch(BATCH, submit)).sum();
        // A list grows once, when the worker first sleeps, and that can be in any round.
        (0..3).map(round).min().unwrap()
    }
}

const BATCH: usize = 200;
const BATCHES: usize = 25;
const STEADY_TASKS: usize = BATCH * BATCHES;

fn fifo_pools() -> [Builder; 3] {
    [
        ThreadPoolExecutor::builder(LinkedQueue::unbounded()),
        ThreadPoolExecutor::builder(LinkedQueue::bounded(1000).unwrap()),
        ThreadPoolExecutor::builder(ArrayQueue::new(1000).unwrap()),
    ]
}

fn execute<const PADDING: usize>(rig: &Rig) {
    let task = rig.task::<PADDING>();
    assert_eq!(size_of_val(&task), 8 + PADDING);
    rig.pool.execute(task).unwrap();
}

#[test]
fn execute_allocates_nothing_for_a_closure_of_up_to_48_bytes() {
    for submit in [execute::<0>, execute::<40>] {
        for builder in fifo_pools() {
            assert_eq!(Rig::new(builder).steady(submit), 0);
        }
    }
}

fn submit<const PADDING: usize>(rig: &Rig) {
    drop(rig.pool.submit(rig.task::<PADDING>()).unwrap());
}

/// Spare memory is shared by the process, so no other test here may use these sizes.
#[test]
fn the_memory_of_handles_and_of_closures_of_up_to_512_bytes_is_reused() {
    let expected = if cfg!(pool_asan) { STEADY_TASKS } else { 0 };
    for submit in [execute::<48>, execute::<504>, submit::<40>, submit::<400>] {
        for builder in fifo_pools() {
            assert_eq!(Rig::new(builder).steady(submit), expected);
        }
    }
}

#[test]
fn a_larger_closure_costs_one_allocation_with_or_without_a_handle() {
    for submit in [execute::<512>, submit::<512>] {
        for builder in fifo_pools() {
            assert_eq!(Rig::new(builder).steady(submit), STEADY_TASKS);
        }
    }
}

/// The closure is too large for spare memory, which another test counts on.
#[test]
fn awaiting_a_pending_handle_allocates_nothing() {
    let rig = Rig::new(ThreadPoolExecutor::builder(ArrayQueue::new(1).unwrap()));
    let mut handle = rig.pool.submit(rig.task::<512>()).unwrap();
    let mut poll = || Pin::new(&mut handle).poll(&mut Context::from_waker(Waker::noop()));
    let before = rig.meter.allocations.load(SeqCst);
    assert!(poll().is_pending() && poll().is_pending());
    assert_eq!(rig.meter.allocations.load(SeqCst), before);
    rig.meter.held.store(false, SeqCst);
    handle.join().unwrap();
}

#[test]
fn a_pool_over_an_array_queue_allocates_nothing_even_the_first_time_it_fills() {
    const CAPACITY: usize = 10_000;
    let builder = ThreadPoolExecutor::builder(ArrayQueue::new(CAPACITY).unwrap());
    let rig = Rig::new(builder);
    static AFTER: AtomicUsize = AtomicUsize::new(usize::MAX);
    let (meter, before) = (rig.meter, rig.meter.allocations.load(SeqCst));
    (1..CAPACITY).for_each(|_| execute::<40>(&rig));
    // The last task reads the meter, before the worker has any cause to go to sleep.
    let read = || AFTER.store(meter.allocations.load(SeqCst), SeqCst);
    rig.pool.execute(read).unwrap();
    meter.held.store(false, SeqCst);
    wait_until(|| AFTER.load(SeqCst) != usize::MAX);
    assert_eq!(AFTER.load(SeqCst), before);
}

#[test]
fn submitting_and_cancelling_without_end_takes_bounded_memory() {
    let others = [
        ThreadPoolExecutor::builder(PriorityQueue::unbounded()),
        ThreadPoolExecutor::builder(DelayQueue::new()),
        ThreadPoolExecutor::builder(WorkStealingQueue::new()),
    ];
    for builder in fifo_pools().into_iter().chain(others) {
        let rig = Rig::new(builder);
        (0..100).for_each(|_| execute::<0>(&rig));
        let peak_over = |rounds| {
            let churn = |_| {
                assert!(rig.pool.submit(|| {}).unwrap().cancel_if_waiting());
                rig.meter.live_bytes.load(SeqCst)
            };
            (0..rounds).map(churn).max().unwrap()
        };
        let (early, late) = (peak_over(2_000), peak_over(20_000));
        assert!(
            late - early < 20_000,
            "it grew from {early} to {late} bytes"
        );
        rig.meter.held.store(false, SeqCst);
    }
}
