//! What `build` accepts, and what it says about the rest.

use pool_executors::{CapacityError, SettingsError, Threads};

use crate::support::*;

#[test]
fn impossible_sizes_are_an_error_that_names_the_setting() {
    over(ALL, |queue| {
        for (core, max) in [(0, 0), (1, 0), (3, 2), (usize::MAX, 1)] {
            let built = queue.bounded(1).threads(Threads { core, max }).build();
            let message = built.unwrap_err().to_string();
            assert!(message.starts_with("threads:"), "{message}");
        }
    });
}

#[test]
fn the_order_of_setters_does_not_matter() {
    let unbounded = || ThreadPoolExecutor::builder(LinkedQueue::unbounded());
    for builder in [
        unbounded().threads(1..=4).growth(Growth::ThreadsFirst),
        unbounded().growth(Growth::ThreadsFirst).threads(1..=4),
        (unbounded().threads(0).growth(Growth::ThreadsFirst)).threads(1..=4),
    ] {
        let stats = builder.build().unwrap().stats();
        assert_eq!((stats.core_size, stats.max_size), (1, 4));
    }
}

#[test]
fn a_capacity_of_zero_or_beyond_memory_is_an_error() {
    let huge = usize::MAX;
    for (capacity, error) in [
        (0, CapacityError::Zero),
        (huge, CapacityError::TooLarge(huge)),
    ] {
        let errors = [
            ArrayQueue::<Task>::new(capacity).err(),
            LinkedQueue::<Task>::bounded(capacity).err(),
            PriorityQueue::<Task>::bounded(capacity).err(),
            WorkStealingQueue::<Task>::bounded(capacity).err(),
        ];
        assert_eq!(errors, [Some(error); 4]);
    }
}

#[test]
fn a_maximum_that_can_never_be_reached_is_an_error_that_names_both_ways_out() {
    let unbounded: [fn() -> Builder; 4] = [
        || ThreadPoolExecutor::builder(LinkedQueue::unbounded()),
        || ThreadPoolExecutor::builder(PriorityQueue::unbounded()),
        || ThreadPoolExecutor::builder(DelayQueue::new()),
        || ThreadPoolExecutor::builder(WorkStealingQueue::new()),
    ];
    for builder in unbounded {
        for threads in [0..=2, 1..=2, 2..=8] {
            let error = builder().threads(threads.clone()).build().unwrap_err();
            let message = error.to_string();
            assert!(message.contains("bound the queue"), "{message}");
            assert!(message.contains("threads first"), "{message}");
            let threads_first = builder().threads(threads).growth(Growth::ThreadsFirst);
            threads_first.build().unwrap();
        }
        builder().threads(0..=1).build().unwrap();
    }
}

#[test]
fn a_name_that_no_thread_can_have_is_an_error() {
    let error = Linked.roomy().name("a\0b").build().unwrap_err();
    assert!(error.to_string().starts_with("name:"), "{error}");
}

#[test]
fn a_sequential_pool_has_one_thread() {
    let built = Linked.roomy().sequential(true).threads(2).build();
    assert_eq!(
        built.err(),
        Some(SettingsError::SequentialNeedsOneThread(2))
    );
}

#[test]
fn only_a_queue_that_delays_makes_a_scheduled_pool() {
    over(BOUNDED, |queue| {
        let built = queue.roomy().build_scheduled();
        assert_eq!(built.err(), Some(SettingsError::QueueCannotDelay));
    });
}

#[test]
fn the_largest_settings_are_valid() {
    over(ALL, |queue| {
        let builder = queue.roomy().threads(0..=usize::MAX);
        let pool = (builder.growth(Growth::ThreadsFirst))
            .keep_alive(Duration::MAX)
            .queue_deadline(Duration::MAX)
            .run_limit(Duration::MAX)
            .stuck_after(Duration::MAX)
            .policy(Wait::up_to(Duration::MAX))
            .build()
            .unwrap();
        let handle = pool.submit(interrupt::is_interrupted).unwrap();
        assert!(handle.wait_timeout(Duration::MAX));
        assert!(!handle.join_timeout(Duration::MAX).unwrap().unwrap());
        assert!(pool.await_idle(Duration::MAX));
        assert_eq!(pool.shutdown_timeout(Duration::MAX).still_running, 0);
        assert!(pool.await_termination(Duration::MAX));
    });
}

#[test]
fn zero_is_valid_for_every_duration() {
    over(ALL, |queue| {
        let pool = (queue.roomy().core_timeout(true))
            .keep_alive(Duration::ZERO)
            .run_limit(Duration::ZERO)
            .stuck_after(Duration::ZERO)
            .build()
            .unwrap();
        assert!(pool.await_idle(Duration::ZERO));
        assert!(!pool.await_termination(Duration::ZERO));
        let undelayed = |task: Task| task.delay(Duration::ZERO);
        let sleeper = submit_as(&pool, undelayed, || interrupt::sleep(HOUR));
        assert!(sleeper.join().unwrap().is_err());
        let hopeless = submit_as(&pool, |task| task.queue_deadline(Duration::ZERO), || {});
        assert_ends!(hopeless, Expired);
        assert!(
            pool.shutdown_timeout(Duration::ZERO)
                .never_started
                .is_empty()
        );
    });
}
