//! How much of their time tasks spend computing, and how much waiting.

use std::io;
use std::time::Duration;

use pool_api::{Moment, interrupt};

use crate::pool::Pool;

/// The time that sampled tasks spent computing and waiting.
///
/// Time spent ready to run, but without a CPU, is in neither. If it counted as waiting, too many
/// threads would look like a need for more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WorkProfile {
    /// How many runs were measured.
    pub runs: u64,
    /// Their time on a CPU.
    pub compute: Duration,
    /// Their time blocked: on I/O, locks, sleeps.
    pub wait: Duration,
}

impl WorkProfile {
    /// Waiting time divided by computing time, if any run was measured.
    pub fn wait_ratio(&self) -> Option<f64> {
        (!self.compute.is_zero()).then(|| self.wait.div_duration_f64(self.compute))
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.runs += other.runs;
        self.compute += other.compute;
        self.wait += other.wait;
    }

    fn since(self, earlier: Self) -> Self {
        Self {
            runs: self.runs - earlier.runs,
            compute: self.compute - earlier.compute,
            wait: self.wait - earlier.wait,
        }
    }
}

impl Pool {
    pub(crate) fn profile(&self, window: Duration) -> io::Result<WorkProfile> {
        Clocks::read()?;
        let before = self.change_profiles(1);
        let slept = interrupt::sleep(window);
        let profile = self.change_profiles(-1).since(before);
        slept.map_err(|error| io::Error::new(io::ErrorKind::Interrupted, error))?;
        Ok(profile)
    }

    /// Starts or ends a profile, and returns all that has been measured so far.
    fn change_profiles(&self, change: isize) -> WorkProfile {
        let mut control = self.lock();
        control.profiles += change;
        self.sampler.set_profiling(control.profiles > 0);
        control.profile
    }
}

/// Times one run.
pub(crate) struct Stopwatch {
    started: Moment,
    clocks: Option<Clocks>,
}

impl Stopwatch {
    pub(crate) fn start(profiling: bool) -> Self {
        Self {
            clocks: profiling.then(Clocks::read).and_then(Result::ok),
            started: Moment::now(),
        }
    }

    /// The run's length, and its profile if one is being taken.
    pub(crate) fn stop(self) -> (Duration, Option<WorkProfile>) {
        let run_time = Moment::now().since(self.started);
        let profile = self.clocks.and_then(|start| {
            let end = Clocks::read().ok()?;
            let compute = end.on_cpu - start.on_cpu;
            let runnable = compute + (end.awaiting_cpu - start.awaiting_cpu);
            let wait = end.wall.since(start.wall).saturating_sub(runnable);
            Some(WorkProfile {
                runs: 1,
                compute,
                wait,
            })
        });
        (run_time, profile)
    }
}

/// The calling thread's clocks, read at one instant.
struct Clocks {
    wall: Moment,
    on_cpu: Duration,
    awaiting_cpu: Duration,
}

#[cfg(target_os = "linux")]
impl Clocks {
    fn read() -> io::Result<Self> {
        use rustix::time::{ClockId, clock_gettime};

        let mut awaiting_cpu = Self::awaiting_cpu()?;
        loop {
            let on_cpu = clock_gettime(ClockId::ThreadCPUTime);
            let clocks = Self {
                wall: Moment::now(),
                on_cpu: on_cpu.try_into().map_err(io::Error::other)?,
                awaiting_cpu,
            };
            // If the thread lost its CPU between the readings, they disagree.
            awaiting_cpu = Self::awaiting_cpu()?;
            if awaiting_cpu == clocks.awaiting_cpu {
                return Ok(clocks);
            }
        }
    }

    /// The second field of `schedstat` is the time spent on a run queue, in nanoseconds.
    fn awaiting_cpu() -> io::Result<Duration> {
        const PATH: &str = "/proc/thread-self/schedstat";
        // Not into a `String`: a wait for the allocator's lock would pass for the task's own.
        let mut buffer = [0; 96];
        let read =
            std::fs::File::open(PATH).and_then(|mut file| io::Read::read(&mut file, &mut buffer));
        let len = read.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot read {PATH}: {error}"))
        })?;
        let fields = String::from_utf8_lossy(&buffer[..len]);
        let nanos = fields
            .split(' ')
            .nth(1)
            .and_then(|field| field.parse().ok());
        let nanos = nanos.ok_or_else(|| io::Error::other(format!("{PATH} reads {fields:?}")))?;
        Ok(Duration::from_nanos(nanos))
    }
}

#[cfg(not(target_os = "linux"))]
impl Clocks {
    fn read() -> io::Result<Self> {
        let reason = "only Linux tells how long a thread has waited for a CPU";
        Err(io::Error::new(io::ErrorKind::Unsupported, reason))
    }
}
