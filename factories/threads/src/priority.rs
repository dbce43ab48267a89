//! How much of a busy CPU a thread gets.

use std::io;

use thread_priority::{Error, ThreadPriority};

/// A thread's priority in the OS scheduler. It has nothing to do with a task's place in a queue.
///
/// | | Linux nice value | Windows |
/// |---|---|---|
/// | `Lowest` | 19 | lowest |
/// | `Low` | 10 | below normal |
/// | `Normal` | 0 | normal |
/// | `High` | -10 | above normal |
/// | `Highest` | -20 | highest |
///
/// Linux refuses a nice value below that of the starting thread, unless the process has
/// `CAP_SYS_NICE` or its `RLIMIT_NICE` allows it. So under `nice`, even `Normal` can be refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Priority {
    /// For work that should use only spare time.
    #[doc(alias = "MIN_PRIORITY")]
    Lowest,
    /// For background work.
    Low,
    /// What a program starts with.
    #[doc(alias = "NORM_PRIORITY")]
    Normal,
    /// For work that somebody is waiting for.
    High,
    /// The most that is not real-time.
    #[doc(alias = "MAX_PRIORITY")]
    Highest,
}

/// `Low`, `Normal` and `High` on the scale of `thread_priority`, from 0 to 99. Its middle is not
/// nice 0, and on Apple's systems it passes the number on as it is, to a range of 15 to 47.
const STEPS: [u8; 3] = if cfg!(target_vendor = "apple") {
    [23, 31, 39]
} else {
    [22, 47, 73]
};

impl Priority {
    pub(crate) fn give_to_this_thread(self) -> io::Result<()> {
        let [low, normal, high] =
            STEPS.map(|step| ThreadPriority::Crossplatform(step.try_into().expect("below 100")));
        let level = match self {
            Self::Lowest => ThreadPriority::Min,
            Self::Low => low,
            Self::Normal => normal,
            Self::High => high,
            Self::Highest => ThreadPriority::Max,
        };
        level.set_for_current().map_err(|error| {
            let cause = match error {
                Error::OS(code) => io::Error::from_raw_os_error(code),
                other => io::Error::new(io::ErrorKind::Unsupported, other),
            };
            let message = format!("cannot give a thread the priority {self:?}: {cause}");
            io::Error::new(cause.kind(), message)
        })
    }
}
