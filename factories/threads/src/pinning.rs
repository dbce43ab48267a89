//! Spreading threads over CPUs.

use std::io;
use std::sync::Arc;

use core_affinity::CoreId;
use pool_api::sync::Mutex;

/// CPU numbers must be below this, the width of the system's affinity mask.
// `core_affinity` does not check: past it, it panics on Linux and picks another CPU on Windows.
pub const MAX_CPUS: usize = if cfg!(target_os = "linux") {
    1024
} else {
    usize::BITS as usize
};

/// The numbers of the CPUs that the calling thread may run on.
pub fn allowed_cpus() -> io::Result<Vec<usize>> {
    let cores = core_affinity::get_core_ids();
    let cores = cores.ok_or_else(|| io::Error::other("the system does not list its CPUs"))?;
    Ok(cores.into_iter().map(|core| core.id).collect())
}

/// The CPUs of one factory. It counts live threads rather than taking turns, or a pool that shrinks
/// and grows would end up with two workers on one CPU and none on the next.
#[derive(Debug)]
pub(crate) struct Cpus {
    numbers: Vec<usize>,
    threads: Mutex<Vec<usize>>,
}

impl Cpus {
    pub(crate) fn new(cpus: impl IntoIterator<Item = usize>) -> io::Result<Self> {
        let invalid = |message: String| Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        let mut numbers = Vec::new();
        for cpu in cpus {
            if cpu >= MAX_CPUS {
                return invalid(format!("pin_to: CPU {cpu} is not below {MAX_CPUS}"));
            }
            if numbers.contains(&cpu) {
                return invalid(format!("pin_to: CPU {cpu} is listed twice"));
            }
            numbers.push(cpu);
        }
        if numbers.is_empty() {
            return invalid("pin_to: the list of CPUs is empty".into());
        }
        let threads = Mutex::new(vec![0; numbers.len()]);
        Ok(Self { numbers, threads })
    }

    pub(crate) fn take_place(self: &Arc<Self>) -> Place {
        let mut threads = self.threads.lock();
        let emptiest = (0..threads.len()).min_by_key(|&index| threads[index]);
        let index = emptiest.expect("`new` refuses an empty list");
        threads[index] += 1;
        let cpus = Arc::clone(self);
        Place { cpus, index }
    }
}

/// One thread's claim on a CPU, until it is dropped.
pub(crate) struct Place {
    cpus: Arc<Cpus>,
    index: usize,
}

impl Place {
    pub(crate) fn pin_this_thread(&self) -> io::Result<()> {
        let id = self.cpus.numbers[self.index];
        if core_affinity::set_for_current(CoreId { id }) {
            return Ok(());
        }
        let message = format!(
            "cannot pin a thread to CPU {id}: it does not exist, or this process may not use it"
        );
        Err(io::Error::new(io::ErrorKind::InvalidInput, message))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.cpus.threads.lock()[self.index] -= 1;
    }
}
