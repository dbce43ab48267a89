//! A task sees its submitter's span and subscriber, and nobody else's.

use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use pool_api::{
    Cadence, Executor, ExecutorExt, ExecutorService, JoinError, Repeat, Task, TaskHandle,
};
use pool_core::ThreadPoolExecutor;
use pool_policies::CallerRuns;
use pool_queue_delay::DelayQueue;
use pool_queue_linked::LinkedQueue;
use pool_tracing::PropagateSpans;
use tracing::subscriber::{NoSubscriber, set_default, with_default};
use tracing::{Span, Subscriber, dispatcher, info_span, span};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry;
use tracing_subscriber::registry::LookupSpan;

const WATCHDOG: Duration = Duration::from_secs(60);

fn one_worker() -> ThreadPoolExecutor {
    let builder = ThreadPoolExecutor::builder(DelayQueue::new());
    builder.threads(1).hooks(PropagateSpans).build().unwrap()
}

fn join<T>(handle: TaskHandle<T>) -> Result<T, JoinError> {
    handle.join_timeout(WATCHDOG).expect("the task is stuck")
}

fn span_name() -> Option<&'static str> {
    Span::current().metadata().map(|span| span.name())
}

fn has_subscriber() -> bool {
    dispatcher::get_default(|dispatch| !dispatch.is::<NoSubscriber>())
}

#[test]
fn each_task_runs_in_its_own_submitters_span() {
    let _default = set_default(registry());
    let pool = one_worker();
    let first = info_span!("first").in_scope(|| pool.submit(span_name));
    let second = info_span!("second").in_scope(|| pool.submit(span_name));
    let outside = pool.submit(span_name);
    let names = [first, second, outside].map(|task| join(task.unwrap()).unwrap());
    assert_eq!(names, [Some("first"), Some("second"), None]);
}

#[test]
fn a_panic_and_a_forgotten_guard_leak_nothing_into_the_next_task() {
    let pool = one_worker();
    with_default(registry(), || {
        let untidy = || {
            std::mem::forget(info_span!("forgotten").entered());
            panic!("untidy");
        };
        let untidy = info_span!("request").in_scope(|| pool.submit(untidy));
        assert!(matches!(join(untidy.unwrap()), Err(JoinError::Panicked(_))));
        assert_eq!(join(pool.submit(span_name).unwrap()).unwrap(), None);
    });
    assert!(!join(pool.submit(has_subscriber).unwrap()).unwrap());
}

#[test]
fn a_task_run_inside_a_join_sees_nothing_of_the_joiner() {
    let pool = one_worker();
    let (hand_over, handed) = channel();
    let joiner = move || {
        let (untraced, spanless, other): (TaskHandle<_>, TaskHandle<_>, TaskHandle<_>) =
            handed.recv_timeout(WATCHDOG).unwrap();
        let step = info_span!("step").entered();
        assert!(!untraced.join().unwrap_or(true));
        let seen = [spanless.join().unwrap(), other.join().unwrap(), span_name()];
        drop(step);
        (seen, span_name())
    };
    let _default = set_default(registry());
    let joiner = info_span!("joiner").in_scope(|| pool.submit(joiner));
    let untraced = with_default(NoSubscriber::new(), || pool.submit(has_subscriber));
    let spanless = pool.submit(span_name);
    let other = info_span!("other").in_scope(|| pool.submit(span_name));
    let handles = (untraced.unwrap(), spanless.unwrap(), other.unwrap());
    hand_over.send(handles).unwrap();
    let seen = join(joiner.unwrap()).unwrap();
    assert_eq!(seen, ([None, Some("other"), Some("step")], Some("joiner")));
}

#[test]
fn a_task_run_on_its_submitter_leaves_that_where_it_was() {
    let _default = set_default(registry());
    let builder = ThreadPoolExecutor::builder(LinkedQueue::bounded(1).unwrap());
    let builder = builder.threads(1).policy(CallerRuns).hooks(PropagateSpans);
    let pool = builder.build().unwrap();
    pool.pause();
    pool.execute(|| {}).unwrap();
    let _request = info_span!("request").entered();
    let task = pool.submit(span_name).unwrap();
    assert_eq!(pool.stats().ran_on_caller, 1);
    assert_eq!([join(task).unwrap(), span_name()], [Some("request"); 2]);
}

#[test]
fn every_run_of_a_periodic_task_is_in_the_span() {
    let _default = set_default(registry());
    let pool = one_worker();
    let (report, reports) = channel();
    let mut repeats = [Repeat::Continue, Repeat::Continue, Repeat::Stop].into_iter();
    let tick = move || {
        report.send(span_name()).unwrap();
        repeats.next().unwrap()
    };
    let cadence = Cadence::fixed_delay(Duration::from_micros(1));
    let (task, series) = Task::periodic(cadence, tick).unwrap();
    info_span!("series").in_scope(|| pool.execute_task(task).unwrap());
    join(series.into_handle()).unwrap();
    assert_eq!(Vec::from_iter(reports), [Some("series"); 3]);
}

struct ReportClosed(Sender<&'static str>);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for ReportClosed {
    fn on_close(&self, id: span::Id, context: Context<'_, S>) {
        self.0.send(context.span(&id).unwrap().name()).unwrap();
    }
}

#[test]
fn spans_close_with_their_task_whether_it_runs_or_not() {
    for cancel in [false, true] {
        let (report, closed) = channel();
        let pool = one_worker();
        pool.pause();
        let task = with_default(registry().with(ReportClosed(report)), || {
            let _parent = info_span!("parent").entered();
            info_span!("child").in_scope(|| pool.submit(|| {}).unwrap())
        });
        assert_eq!(closed.try_iter().count(), 0);
        match cancel {
            true => _ = task.cancel(),
            false => pool.resume(),
        }
        assert_eq!(join(task).is_err(), cancel);
        assert_eq!(Vec::from_iter(closed.try_iter()), ["child", "parent"]);
    }
}
