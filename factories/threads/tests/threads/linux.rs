//! What the kernel says was done, asked without the libraries that did it.

use std::io::ErrorKind;
use std::sync::mpsc;
use std::thread;

use pool_api::{ExecutorExt, ExecutorService, RejectReason, ThreadFactory};
use pool_core::ThreadPoolExecutor;
use pool_queue_linked::LinkedQueue;
use pool_threads::{MAX_CPUS, Priority, TunedThreads, allowed_cpus};
use rustix::process::{Resource, Rlimit, getpriority_process, setpriority_process, setrlimit};
use rustix::thread::{CapabilitySet, capabilities, sched_getaffinity, set_capabilities};

use crate::{seen_by, spec};

const ABSENT_CPU: usize = MAX_CPUS - 1;

fn nice() -> i32 {
    getpriority_process(None).unwrap()
}

fn affinity() -> Vec<usize> {
    let mask = sched_getaffinity(None).unwrap();
    (0..MAX_CPUS).filter(|&cpu| mask.is_set(cpu)).collect()
}

/// Leaves this thread, and those it starts, only the right to lower their priority.
fn give_up_privilege() {
    let (current, maximum) = (Some(0), Some(0));
    setrlimit(Resource::Nice, Rlimit { current, maximum }).unwrap();
    let mut sets = capabilities(None).unwrap();
    sets.effective -= CapabilitySet::SYS_NICE;
    set_capabilities(None, sets).unwrap();
}

fn pool_of(factory: TunedThreads) -> ThreadPoolExecutor {
    let builder = ThreadPoolExecutor::builder(LinkedQueue::unbounded());
    builder.threads(1).thread_factory(factory).build().unwrap()
}

#[test]
fn each_priority_is_its_documented_nice_value_on_the_new_thread_alone() {
    let own = nice();
    for (priority, expected) in [
        (Priority::Lowest, 19),
        (Priority::Low, 10),
        (Priority::Normal, 0),
        (Priority::High, -10),
        (Priority::Highest, -20),
    ] {
        match seen_by(&TunedThreads::new().priority(priority), nice) {
            Ok(seen) => assert_eq!(seen, expected, "{priority:?}"),
            // Raising it takes a privilege that this user may lack.
            Err(error) if expected < own => assert_eq!(error.kind(), ErrorKind::PermissionDenied),
            Err(error) => panic!("{error}"),
        }
        assert_eq!(nice(), own);
    }
}

#[test]
fn a_refused_priority_is_an_error_and_the_body_does_not_run() {
    let refused = thread::spawn(|| {
        give_up_privilege();
        setpriority_process(None, 19).unwrap();
        seen_by(&TunedThreads::new().priority(Priority::Normal), nice)
    });
    let error = refused.join().unwrap().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::PermissionDenied);
    assert!(error.to_string().contains("priority Normal"), "{error}");
}

#[test]
fn a_pool_runs_its_tasks_with_both_settings() {
    let own = affinity();
    assert_eq!(allowed_cpus().unwrap(), own);
    let last = *own.last().unwrap();
    let factory = TunedThreads::new().priority(Priority::Lowest);
    let pool = pool_of(factory.pin_to([last]).unwrap());
    let seen = pool.submit(|| (nice(), affinity())).unwrap().join();
    assert_eq!(seen.unwrap(), (19, vec![last]));
    assert_eq!(affinity(), own);
}

#[test]
fn a_new_thread_takes_the_cpu_that_an_exited_one_left() {
    let cpus = affinity();
    let factory = TunedThreads::new().pin_to(cpus.clone()).unwrap();
    let mut live = Vec::new();
    for &cpu in &cpus {
        let (tell, seen) = mpsc::channel();
        let (release, released) = mpsc::channel::<()>();
        let body = move || {
            tell.send(affinity()).unwrap();
            released.recv().unwrap_err();
        };
        live.push((release, factory.spawn(spec(), Box::new(body)).unwrap()));
        assert_eq!(seen.recv().unwrap(), [cpu]);
    }
    let (release, last) = live.pop().unwrap();
    drop(release);
    last.join().unwrap();
    for _ in 0..2 {
        assert_eq!(seen_by(&factory, affinity).unwrap(), cpus[cpus.len() - 1..]);
    }
}

#[test]
fn a_pool_that_cannot_pin_its_worker_says_why_and_hands_the_task_back() {
    let pool = pool_of(TunedThreads::new().pin_to([ABSENT_CPU]).unwrap());
    let cause = format!("cannot pin a thread to CPU {ABSENT_CPU}");
    assert!(pool.prestart().unwrap_err().to_string().contains(&cause));

    let (tell, ran) = mpsc::channel();
    let refused = pool.execute(move || tell.send(()).unwrap()).unwrap_err();
    assert_eq!(refused.reason(), RejectReason::NoThread);
    assert!(refused.to_string().contains(&cause), "{refused}");
    assert_eq!(pool.stats().largest_pool_size, 0);
    assert!(ran.try_recv().is_err());
    refused.into_task().run();
    assert!(ran.try_recv().is_ok());
}
