//! The program as it is deployed: a settings file, load and signals.

use std::fs;

use rustix::process::Signal;

use crate::client::{Request, get};
use crate::process::{CAPACITY, SETTINGS, Tally, burst, service, stats};
use crate::{eventually, wait_until};

#[test]
fn at_ten_times_its_capacity_all_get_200_or_503_and_sigterm_loses_none() {
    let mut service = service(SETTINGS, &["--grace=2m"]);
    let address = service.address();
    let mut tally = Tally::default();
    for _ in 0..3 {
        tally.collect(burst(address));
    }

    // The signal must find every request decided, and some of them still queued.
    let open = eventually("there is a backlog to drain", || {
        let open = burst(address);
        let sent = tally.hashed + tally.refused + open.len() as u64;
        let decided = eventually("all are decided", || {
            Some(stats(address)).filter(|stats| stats.accepted() + stats.rejected == sent)
        });
        if decided.queued > 0 {
            return Some(open);
        }
        tally.collect(open);
        None
    });
    service.signal(Signal::TERM);
    tally.collect(open);

    assert!(service.exit_status().success(), "{}", service.log());
    let Tally { hashed, refused } = tally;
    assert!(hashed >= 4 * CAPACITY as u64 && refused > 0, "{tally:?}");
    let log = service.log();
    let last = log.lines().last().unwrap();
    assert!(last.contains("drained hashing (Terminated)"), "{log}");
    let counts = format!("; {hashed} completed, {refused} rejected;");
    assert!(last.contains(&counts), "{tally:?}\n{log}");
}

#[test]
fn a_client_that_never_ends_its_request_cannot_keep_it_running() {
    let mut service = service(SETTINGS, &["--grace=50ms"]);
    let address = service.address();
    let head =
        "POST /hash HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n";
    let stalled = Request::raw(address, head);
    stalled.await_first_byte();
    service.signal(Signal::INT);
    assert_eq!(service.exit_status().code(), Some(1));
    assert!(service.log().contains("not drained after 50ms"));
}

#[test]
fn saving_the_settings_changes_the_pool_and_a_broken_file_does_not() {
    let mut service = service(include_str!("../../pools.toml"), &[]);
    let address = service.address();
    assert_eq!(get(address, "/dump").body.matches("hashing-").count(), 2);

    let settings = service.file("pools.toml");
    fs::write(
        &settings,
        "[pools.hashing]\nthreads = 3\nqueue_capacity = 7\n",
    )
    .unwrap();
    wait_until("it is resized", || stats(address).max_size == 3);
    let capacity = r#"executor_queue_capacity_tasks{name="hashing"} 7"#;
    assert!(get(address, "/metrics").body.contains(capacity));

    fs::write(
        &settings,
        "[pools.hashing]\nthreads = 1\nqueue_capcity = 7\n",
    )
    .unwrap();
    wait_until("it complains", || service.log().contains("queue_capcity"));
    assert_eq!(stats(address).max_size, 3);
    assert!(Request::hash(address, "still").answer().is_hash_of("still"));
}

#[test]
fn it_does_not_start_without_its_pool() {
    let mut service = service("[pools.other]\nthreads = 1\n", &[]);
    assert_eq!(service.exit_status().code(), Some(1));
    assert!(service.log().contains("hashing"), "{}", service.log());
}
