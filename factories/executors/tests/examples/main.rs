//! Runs each example as a user would.

#[cfg(target_os = "linux")]
mod checksum;
mod process;

use process::{example, finish};

fn output_of(name: &str) -> String {
    let ended = finish(example(name).spawn().unwrap());
    assert!(ended.status.success(), "{ended:?}");
    String::from_utf8(ended.stdout).unwrap()
}

#[test]
fn the_tour_passes() {
    assert!(output_of("tour").starts_with("hello from a worker\n"));
}

#[test]
fn a_paused_pool_queues_and_a_gate_holds_only_writes() {
    let expected = "paused with 1 queued\nresumed: report\ngate closed: read\ngate open: write\n";
    assert_eq!(output_of("pausable"), expected);
}

#[test]
fn every_task_is_timed() {
    let output = output_of("timing");
    assert_eq!(output.lines().count(), 3, "{output}");
    for (line, (name, sleep)) in output
        .lines()
        .zip([("fetch", 30), ("parse", 10), ("store", 20)])
    {
        assert!(
            line.starts_with(&format!("task {name:?} waited ")),
            "{line}"
        );
        let ran: u32 = line.rsplit(' ').nth(1).unwrap().parse().unwrap();
        assert!(ran >= sleep, "{line}");
    }
}

#[test]
fn tasks_that_never_started_finish_on_the_next_pool() {
    let expected = "3 tasks never started\nupload 1 done\nupload 2 done\nupload 3 done\n\
                    not retried: the task was interrupted\n";
    assert_eq!(output_of("retry_after_shutdown"), expected);
}

#[test]
fn the_first_good_answer_wins_and_the_rest_stop() {
    let expected = "the near mirror answered first\n0 requests still running\n";
    assert_eq!(output_of("first_answer"), expected);
}
