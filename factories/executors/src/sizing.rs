//! How many threads to ask for.
//!
//! ```
//! use std::time::Duration;
//! use pool_executors::sizing;
//!
//! // Each request computes for 5 ms and waits 45 ms for the database.
//! let threads = sizing::for_mix(Duration::from_millis(45), Duration::from_millis(5));
//! assert_eq!(threads, Some(10 * sizing::cpus()));
//! ```

use std::time::Duration;
use std::{fmt, io};

use pool_core::{ThreadPoolExecutor, WorkProfile};

/// The CPUs this process may use, given its affinity and its cgroup quota, rounded up.
#[doc(alias = "availableProcessors")]
pub fn cpus() -> usize {
    num_cpus::get()
}

/// For tasks that only compute: one more than the CPUs, to cover a page fault.
pub fn cpu_bound() -> usize {
    cpus() + 1
}

/// For tasks that wait about as long as they compute: twice the CPUs.
pub fn io_bound() -> usize {
    2 * cpus()
}

/// CPUs × (1 + `wait` ÷ `compute`), rounded. For tasks that never compute there is no answer.
pub fn for_mix(wait: Duration, compute: Duration) -> Option<usize> {
    let threads = || cpus() as f64 * (1.0 + wait.div_duration_f64(compute));
    (!compute.is_zero()).then(|| threads().round() as usize)
}

/// Watches `pool` for `window`, and applies [`for_mix`] to what its tasks did.
///
/// It is an error if no task was measured from start to end in that time, and on any system but
/// Linux.
pub fn advise(pool: &ThreadPoolExecutor, window: Duration) -> io::Result<Advice> {
    let profile = pool.profile(window)?;
    let measured = profile
        .wait_ratio()
        .zip(for_mix(profile.wait, profile.compute));
    let (wait_ratio, threads) = measured.ok_or_else(|| {
        let name = pool.name();
        io::Error::other(format!(
            "no task of pool {name:?} was measured in {window:?}"
        ))
    })?;
    Ok(Advice {
        threads,
        wait_ratio,
        profile,
    })
}

/// A pool size, from measurement. See [`advise`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Advice {
    /// Enough threads to keep every CPU busy with such tasks.
    pub threads: usize,
    /// The tasks' waiting time divided by their computing time.
    pub wait_ratio: f64,
    /// What was measured.
    pub profile: WorkProfile,
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} threads: {} runs waited {:.2} times as long as they computed",
            self.threads, self.profile.runs, self.wait_ratio
        )
    }
}
