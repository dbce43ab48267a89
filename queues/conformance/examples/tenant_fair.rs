//! A queue of your own: tenants take turns, so that one with a backlog cannot hold up the others.
//!
//! `cargo run --example tenant_fair` runs it in a pool, and `cargo test --example tenant_fair` puts it
//! through the kit.

use std::collections::VecDeque;
use std::error::Error;
use std::sync::{Mutex, MutexGuard, mpsc};

use pool_api::{Executor, ExecutorService, PushError, Queue, Task};
use pool_core::ThreadPoolExecutor;

struct TenantFairQueue<T, K> {
    tenant_of: fn(&T) -> K,
    capacity: usize,
    state: Mutex<State<T, K>>,
}

struct State<T, K> {
    /// In leaving order, which is by round. A tenant has at most one item in each round.
    waiting: VecDeque<Waiting<T, K>>,
    closed: bool,
}

struct Waiting<T, K> {
    round: u64,
    tenant: K,
    item: T,
}

impl<T, K> TenantFairQueue<T, K> {
    fn new(capacity: usize, tenant_of: fn(&T) -> K) -> Self {
        let state = Mutex::new(State {
            waiting: VecDeque::new(),
            closed: false,
        });
        Self {
            tenant_of,
            capacity,
            state,
        }
    }

    fn state(&self) -> MutexGuard<'_, State<T, K>> {
        self.state.lock().unwrap()
    }
}

impl<T: Send, K: Eq + Send> Queue<T> for TenantFairQueue<T, K> {
    fn push_with_slack(&self, item: T, slack: usize) -> Result<(), PushError<T>> {
        let tenant = (self.tenant_of)(&item);
        // One lock over the flag and the items makes closing atomic with pushing.
        let State { waiting, closed } = &mut *self.state();
        if *closed {
            return Err(PushError::Closed(item));
        }
        if waiting.len() >= self.capacity.saturating_add(slack) {
            return Err(PushError::Full(item));
        }
        // A search suits a short queue. A long one would keep each tenant's last round in a map.
        let round = match waiting.iter().rfind(|other| other.tenant == tenant) {
            Some(previous) => previous.round + 1,
            // Joining the round under way would let a tenant that keeps coming back prolong it.
            None => waiting.front().map_or(0, |first| first.round + 1),
        };
        let place = waiting.partition_point(|other| other.round <= round);
        waiting.insert(
            place,
            Waiting {
                round,
                tenant,
                item,
            },
        );
        Ok(())
    }

    fn pop(&self) -> Option<T> {
        self.state().waiting.pop_front().map(|first| first.item)
    }

    fn len(&self) -> usize {
        self.state().waiting.len()
    }

    fn capacity(&self) -> Option<usize> {
        Some(self.capacity)
    }

    fn close(&self) {
        self.state().closed = true;
    }

    fn reopen(&self) {
        self.state().closed = false;
    }

    fn extract(&self, select: &mut dyn FnMut(&T) -> bool) -> Vec<T> {
        let waiting = &mut self.state().waiting;
        let (picked, kept): (VecDeque<_>, _) = waiting.drain(..).partition(|one| select(&one.item));
        *waiting = kept;
        picked.into_iter().map(|one| one.item).collect()
    }
}

/// One tenant submits a backlog before two others submit anything. Gives the order of service.
fn serve() -> Result<Vec<&'static str>, Box<dyn Error>> {
    let queue = TenantFairQueue::new(100, |task: &Task| task.info().name.map(str::to_owned));
    let pool = ThreadPoolExecutor::builder(queue).threads(1).build()?;
    let (served, order) = mpsc::channel();

    pool.pause();
    for (tenant, tasks) in [("bulk", 5), ("ada", 2), ("lin", 1)] {
        for served in vec![served.clone(); tasks] {
            pool.execute_task(Task::fallible(move || served.send(tenant)).named(tenant))?;
        }
    }
    pool.resume();
    pool.close();
    Ok(order.try_iter().collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{}", serve()?.join(" "));
    Ok(())
}

#[cfg(test)]
mod tests {
    use pool_queue_conformance::{Item, Kit, Order, conformance};

    use super::*;

    conformance!(
        kit,
        Kit::new(Order::Other, |capacity| TenantFairQueue::new(
            capacity,
            |item: &Item| item.id() % 3
        ))
    );

    #[test]
    fn a_backlog_does_not_hold_up_other_tenants() {
        assert_eq!(
            serve().unwrap().join(" "),
            "bulk bulk ada lin bulk ada bulk bulk"
        );
    }
}
