use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::channel;
use std::time::Duration;
use std::{iter, thread};

use pool_api::{Executor, ExecutorService, JoinError, RejectReason, interrupt};
use pool_core::ThreadPoolExecutor;
use pool_policies::Abort;
use pool_queue_synchronous::SynchronousQueue;
use pool_structured::{StructuredExt, TaskError};

use crate::support::{
    Custom, Latch, await_queued, background, fixed, holding, until_interrupted, watched,
};

#[test]
fn an_endless_input_is_read_no_further_ahead_than_the_limit() {
    for limit in [0, 1, 7, 500] {
        watched(move || {
            let (pool, read) = (fixed(2), Cell::new(0));
            let input = (0..).inspect(|_| read.update(|count| count + 1));
            let results = pool.map(input, |n: usize| n).in_flight(limit);
            for (index, result) in results.take(2000).enumerate() {
                assert_eq!(result.unwrap(), index);
                assert!(read.get() <= index + limit.max(1));
            }
        });
    }
}

#[test]
fn the_largest_limit_is_valid() {
    let sum = watched(|| {
        fixed(2)
            .map(0..5000, |n| n)
            .in_flight(usize::MAX)
            .flatten()
            .sum::<u32>()
    });
    assert_eq!(sum, 12_497_500);
}

#[test]
fn quick_items_share_tasks() {
    watched(|| {
        let pool = fixed(2);
        assert_eq!(pool.map(0..50_000, |n| n).flatten().count(), 50_000);
        assert!(pool.stats().accepted() < 10_000, "{}", pool.stats());
    });
}

#[test]
fn a_panic_is_the_outcome_of_its_item_alone() {
    watched(|| {
        let pool = fixed(2);
        let results = pool.map(0..5000, |n| assert!(n % 2000 != 1999, "item {n}"));
        let failures = results
            .enumerate()
            .filter_map(|(n, result)| Some((n, result.err()?)));
        let failures = Vec::from_iter(failures.map(|(n, error)| (n, error.to_string())));
        let expected = [1999, 3999].map(|n| (n, format!("the task panicked: item {n}")));
        assert_eq!(failures, expected);
    });
}

#[test]
fn a_stuck_item_hides_no_earlier_result_and_strands_no_later_item() {
    const STUCK: u32 = 20_011;
    watched(|| {
        let (consumed, overtaken) = (Latch::default(), Latch::default());
        let (pool, awaited) = (fixed(2), consumed.clone());
        let work = move |n| {
            if n == STUCK {
                awaited.wait();
                overtaken.wait();
            } else if n == STUCK + 1 {
                overtaken.open();
            }
            n
        };
        let results = pool.map(0..2 * STUCK, work).map(Result::unwrap);
        let results = results.inspect(|&n| _ = (n == STUCK - 1).then(|| consumed.open()));
        assert!(results.eq(0..2 * STUCK));
    });
}

#[test]
fn a_ready_result_is_yielded_before_more_input_is_read() {
    watched(|| {
        let (feed, input) = channel();
        let inline = pool_api::from_fn(|job| job());
        let mut results = inline.map(input, |n| n);
        feed.send(1).unwrap();
        assert_eq!(results.next().unwrap().unwrap(), 1);
    });
}

/// The most slow reads that any result waits for, when an input turns slow after `quick` items.
fn slow_reads_waited_for(quick: usize, promises_items: bool) -> usize {
    let read = Cell::new(0);
    let next = || {
        if read.get() >= quick {
            thread::sleep(Duration::from_millis(1));
        }
        read.update(|count| count + 1);
    };
    let input: Box<dyn Iterator<Item = ()>> = match promises_items {
        true => Box::new(iter::repeat_with(next)),
        false => Box::new(iter::repeat_with(next).filter(|()| true)),
    };
    let inline = pool_api::from_fn(|job| job());
    let results = inline.map(input, drop).take(quick + 10).enumerate();
    let waits = results.map(|(index, _)| read.get().saturating_sub(quick.max(index)));
    waits.max().unwrap()
}

#[test]
fn an_input_that_turns_slow_holds_results_back_for_few_reads() {
    for quick in [1500, 1510, 1520] {
        assert_eq!(watched(move || slow_reads_waited_for(quick, false)), 1);
        assert!(watched(move || slow_reads_waited_for(quick, true)) <= 64);
    }
}

#[test]
fn with_32_in_flight_each_item_is_submitted_before_the_next_is_read() {
    watched(|| {
        let (pool, submitted) = (fixed(2), AtomicUsize::new(0));
        let counting = Custom(|task| {
            submitted.fetch_add(1, SeqCst);
            pool.execute_task(task).unwrap();
        });
        let input = (0..5000).inspect(|&n| assert_eq!(submitted.load(SeqCst), n));
        let results = counting.map(input, drop).in_flight(32);
        assert_eq!(results.flatten().count(), 5000);
    });
}

#[test]
fn an_input_is_not_read_past_its_first_end() {
    for len in [0, 1, 63, 64, 65, 1023, 1500] {
        watched(move || {
            let mut numbers = 0..;
            let input = iter::from_fn(|| numbers.next().filter(|&n| n != len));
            let pool = fixed(2);
            let mut results = pool.map(input, |n| n);
            assert!(results.by_ref().map(Result::unwrap).eq(0..len));
            assert!(results.next().is_none());
            drop(results);
            assert_eq!(numbers.start, len + 1);
        });
    }
}

#[test]
fn one_in_flight_lets_the_input_depend_on_the_results() {
    watched(|| {
        let (pool, (feed, input)) = (fixed(2), channel());
        feed.send(0).unwrap();
        let results = pool.map(input, |n| n + 1).in_flight(1).map(Result::unwrap);
        assert!(
            results
                .inspect(|&n| feed.send(n).unwrap())
                .take(100)
                .eq(1..=100)
        );
    });
}

#[test]
fn a_pool_that_refuses_when_full_only_slows_the_map() {
    watched(|| {
        let builder = ThreadPoolExecutor::builder(SynchronousQueue::new());
        let pool = builder.threads(1).policy(Abort).build().unwrap();
        assert!(pool.map(0..50_000, |n| n).map(Result::unwrap).eq(0..50_000));
    });
}

#[test]
fn the_items_behind_an_interrupted_one_run_uninterrupted() {
    watched(|| {
        let pool = fixed(1);
        let limit = Duration::from_millis(200);
        let limited =
            Custom(|task: pool_api::Task| pool.execute_task(task.run_limit(limit)).unwrap());
        let work = |n| {
            if n == 5003 {
                until_interrupted();
            }
            interrupt::is_interrupted()
        };
        let interrupted = Vec::from_iter(limited.map(0..6000, work).map(Result::unwrap));
        assert_eq!(interrupted.len(), 6000);
        assert_eq!(interrupted[5003..5005], [true, false]);
    });
}

#[test]
fn each_item_of_a_dropped_task_is_reported() {
    let results = watched(|| Vec::from_iter(Custom(drop).map(0..5, |n| n)));
    assert_eq!(results.len(), 5);
    let cancelled = |result: &_| matches!(result, Err(TaskError::Join(JoinError::Cancelled)));
    assert!(results.iter().all(cancelled));
}

#[test]
fn shutdown_now_ends_an_endless_map() {
    use TaskError::{Join, Rejected};
    let pool = holding(2, Abort);
    let mapping = pool.clone();
    let results = background(move || Vec::from_iter(mapping.map(0.., |n: u32| n).in_flight(2)));
    await_queued(&pool, 2);
    assert!(pool.shutdown_now().is_empty());
    let [Err(Join(_)), Err(Join(_)), Err(Rejected(refusal))] = &results()[..] else {
        panic!("two cancellations and a refusal were expected");
    };
    assert_eq!(refusal.reason(), RejectReason::ShutDown);
}

#[test]
fn dropping_a_map_stops_its_work_and_frees_its_items() {
    watched(|| {
        let (pool, item) = (fixed(2), Arc::new(()));
        let input = iter::repeat_with(|| item.clone()).enumerate();
        let mut results = pool.map(input, |(n, _item)| _ = (n > 0).then(until_interrupted));
        results.next().unwrap().unwrap();
        drop(results);
        pool.close();
        assert_eq!(Arc::strong_count(&item), 1);
    });
}
