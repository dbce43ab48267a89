//! Closures of every size and alignment, on both sides of the limit of inline storage.

use std::cell::Cell;
use std::hint::black_box;

use pool_api::{Outcome, Task};

use crate::support::boom;

thread_local! {
    // Not captured, so that a closure is exactly as large as its cargo.
    static RUNS: Cell<usize> = const { Cell::new(0) };
    static DROPS: Cell<usize> = const { Cell::new(0) };
}

macro_rules! alignments {
    ($($name:ident = $bytes:literal),*) => {$(
        #[repr(align($bytes))]
        struct $name;
    )*};
}
alignments!(
    A1 = 1,
    A2 = 2,
    A4 = 4,
    A8 = 8,
    A16 = 16,
    A32 = 32,
    A64 = 64,
    A256 = 256
);

/// `N` known bytes with the alignment of `A`. It checks both whenever it is used.
struct Cargo<A, const N: usize>([A; 0], [u8; N]);

impl<A, const N: usize> Cargo<A, N> {
    fn new() -> Self {
        Self([], std::array::from_fn(|n| !(n as u8)))
    }

    fn inspect(&self) {
        assert!(black_box(std::ptr::from_ref(self)).is_aligned());
        assert!(
            self.1
                .iter()
                .enumerate()
                .all(|(n, &byte)| byte == !(n as u8))
        );
    }
}

impl<A, const N: usize> Drop for Cargo<A, N> {
    fn drop(&mut self) {
        self.inspect();
        DROPS.set(DROPS.get() + 1);
    }
}

fn work<A: Send + 'static, const N: usize, const PANICS: bool>() -> impl FnOnce() + Send {
    let cargo = Cargo::<A, N>::new();
    let work = move || {
        cargo.inspect();
        RUNS.set(RUNS.get() + 1);
        PANICS.then(boom);
    };
    assert_eq!(size_of_val(&work), N.next_multiple_of(align_of::<A>()));
    assert_eq!(align_of_val(&work), align_of::<A>());
    work
}

/// Makes the tasks of one size and alignment: plain, panicking, and with a handle.
fn tasks<A: Send + 'static, const N: usize>(variant: usize) -> Task {
    match variant {
        0 => Task::new(work::<A, N, false>()),
        1 => Task::new(work::<A, N, true>()),
        _ => Task::with_handle(work::<A, N, false>()).0,
    }
}

type Maker = fn(usize) -> Task;

macro_rules! sizes {
    ($align:ty: $($size:literal)*) => {
        &[$(tasks::<$align, $size> as Maker),*]
    };
}

/// Sizes are multiples of the alignment. Each row goes past 48 bytes.
const SHAPES: &[&[Maker]] = &[
    sizes!(A1: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30
        31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 56 64 65 512 513 4096),
    sizes!(A2: 0 2 46 48 50),
    sizes!(A4: 0 4 44 48 52),
    sizes!(A8: 0 8 16 24 32 40 48 56 64),
    sizes!(A16: 0 16 32 48 64),
    sizes!(A32: 0 32 64),
    sizes!(A64: 0 64),
    sizes!(A256: 0 256),
];

/// Gives `end` each task, after a move, and checks the runs and drops that follow.
fn each_task(runs: usize, end: impl Fn(Task, Outcome)) {
    for make in SHAPES.concat() {
        for variant in 0..3 {
            let task = *black_box(Box::new(make(variant)));
            assert_eq!((RUNS.get(), DROPS.get()), (0, 0));
            let outcome = match variant {
                1 => Outcome::Panicked("boom".into()),
                _ => Outcome::Completed,
            };
            end(task, outcome);
            assert_eq!((RUNS.take(), DROPS.take()), (runs, 1));
        }
    }
}

#[test]
fn a_closure_arrives_intact_and_is_run_and_dropped_once() {
    each_task(1, |task, outcome| assert_eq!(task.run(), Some(outcome)));
}

#[test]
fn a_closure_that_is_not_run_is_dropped_once() {
    each_task(0, |task, _| drop(task));
    each_task(0, |task, _| drop(task.claim()));
    each_task(0, |task, _| drop(task.named("moved")));
}

#[test]
fn a_closure_survives_being_given_an_attribute() {
    each_task(1, |task, outcome| {
        assert_eq!(task.named("moved").run(), Some(outcome));
    });
}
