//! Handing one pool's figures to the recorder.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use metrics::{Key, Label, Level, Metadata, counter, gauge, with_recorder};
use pool_api::{Carried, Hooks, RunReport, Stats, TaskInfo};

use crate::catalog::{self, QUEUE_WAIT, RUN_TIME};

/// One pool's metrics. Clones share them.
///
/// [`publish`](Self::publish) writes the counters and gauges, and costs tasks nothing. Added to
/// the pool as [`Hooks`], it also fills the two histograms from the runs that the pool times.
#[derive(Clone, Debug)]
#[doc(alias = "ExecutorServiceMetrics")]
pub struct PoolMetrics(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    name: Label,
    queue_wait: Key,
    run_time: Key,
    /// What each of [`catalog::counters`] has been told so far. Only the difference is sent, so
    /// that a pool which replaces another of the same name adds to its totals.
    published: Mutex<Vec<u64>>,
}

impl PoolMetrics {
    /// Metrics labelled `name="NAME"`. Any text will do; give each live pool its own.
    pub fn new(name: &str) -> Self {
        // The Prometheus exporter reads a backslash as the start of an escape. Left alone, `a\b`
        // and `a\\b` would become one series.
        let name = Label::new("name", name.replace('\\', r"\\"));
        Self(Arc::new(Shared {
            queue_wait: Key::from_parts(QUEUE_WAIT.name, vec![name.clone()]),
            run_time: Key::from_parts(RUN_TIME.name, vec![name.clone()]),
            published: Mutex::new(vec![0; catalog::counters(&Stats::default()).count()]),
            name,
        }))
    }

    /// Brings every counter and gauge up to `stats`, which must always be the same pool's. Call it
    /// just before each scrape, or else on a timer.
    #[doc(alias = "bindTo")]
    pub fn publish(&self, stats: &Stats) {
        let name = &self.0.name;
        let published = self.0.published.lock();
        let mut published = published.unwrap_or_else(PoisonError::into_inner);
        catalog::describe(stats);
        for (metric, value) in catalog::gauges(stats) {
            gauge!(metric.name, vec![name.clone()]).set(value);
        }
        for (count, published) in catalog::counters(stats).zip(published.iter_mut()) {
            let mut labels = vec![name.clone()];
            labels.extend(count.label.as_ref().map(Label::from));
            // Of two scrapes at once, the one with the older snapshot may come second.
            let news = count.value.saturating_sub(*published);
            counter!(count.metric.name, labels).increment(news);
            *published += news;
        }
    }
}

impl Hooks for PoolMetrics {
    fn samples_suffice(&self) -> bool {
        true
    }

    fn after_task(&self, _: TaskInfo<'_>, run: &RunReport<'_>, _: &mut Carried) {
        if let Some(wait) = run.timing.queue_wait {
            record(&self.0.queue_wait, wait);
        }
        if let Some(time) = run.timing.run_time {
            record(&self.0.run_time, time);
        }
    }
}

/// Looks the histogram up each time, which sampling makes cheap. A kept handle would go dead if
/// the recorder were installed after the pool, or dropped an idle series.
fn record(histogram: &Key, sample: Duration) {
    static METADATA: Metadata<'_> = Metadata::new(module_path!(), Level::INFO, None);
    with_recorder(|recorder| recorder.register_histogram(histogram, &METADATA)).record(sample);
}
