//! The factories, alone and in a pool.

#[cfg(target_os = "linux")]
mod linux;

use std::io;
use std::sync::mpsc;
use std::thread;

use pool_api::{ThreadFactory, ThreadSpec};
use pool_threads::{MAX_CPUS, PlainThreads, TunedThreads};

fn spec() -> ThreadSpec {
    ThreadSpec::new("tuned-1".into(), 1, Some(64 << 20))
}

/// What `look` sees on a thread from `factory`, which has exited by the time this returns.
fn seen_by<T: Send + 'static>(factory: &dyn ThreadFactory, look: fn() -> T) -> io::Result<T> {
    let (tell, seen) = mpsc::channel();
    let spawned = factory.spawn(spec(), Box::new(move || tell.send(look()).unwrap()));
    match spawned {
        Ok(thread) => thread.join().unwrap(),
        Err(error) => {
            let dropped_unrun = matches!(seen.try_recv(), Err(mpsc::TryRecvError::Disconnected));
            assert!(dropped_unrun, "the body outlived the error: {error}");
            return Err(error);
        }
    }
    Ok(seen.try_recv().unwrap())
}

#[test]
fn threads_get_their_name_and_stack_size() {
    for factory in [&PlainThreads as &dyn ThreadFactory, &TunedThreads::new()] {
        let name = seen_by(factory, || {
            // Twice the default stack.
            std::hint::black_box(&mut [0_u8; 4 << 20]);
            thread::current().name().map(String::from)
        });
        assert_eq!(name.unwrap().as_deref(), Some("tuned-1"));
    }
}

#[test]
fn a_bad_list_of_cpus_is_refused_with_the_reason() {
    let refusal = |result: io::Result<TunedThreads>| result.unwrap_err().to_string();
    let factory = TunedThreads::new;
    assert!(refusal(factory().pin_to([])).contains("empty"));
    assert!(refusal(factory().pin_to([1, 0, 1])).contains("CPU 1 is listed twice"));
    assert!(refusal(factory().pin_to(0..)).contains(&format!("CPU {MAX_CPUS} is not below")));
}
