//! The handle that tasks and other threads hold.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use pool_api::{BoxFuture, Executor, ExecutorService, PoolState, Rejected, Stats, Task};

use crate::lifecycle::Ending;
use crate::pool::Pool;
use crate::submit::Patience;

/// A cheap clone that submits to a pool, reads its statistics and can shut it down.
///
/// It does not keep the pool running: once the [`ThreadPoolExecutor`](crate::ThreadPoolExecutor)
/// is dropped, its submissions are refused.
#[derive(Clone)]
pub struct Spawner(pub(super) Arc<Pool>);

impl Executor for Spawner {
    #[inline(always)]
    fn execute_task(&self, task: Task) -> Result<(), Rejected> {
        self.0.submit(task, Patience::Blocking, None)
    }

    #[inline(always)]
    fn try_execute_task(&self, task: Task) -> Result<(), Rejected> {
        self.0.submit(task, Patience::None, None)
    }

    fn execute_task_async(&self, task: Task) -> BoxFuture<'_, Result<(), Rejected>> {
        Box::pin(self.0.submit_async(task))
    }
}

impl ExecutorService for Spawner {
    fn shutdown(&self) {
        self.0.shut_down(Ending::Strict);
    }

    fn shutdown_now(&self) -> Vec<Task> {
        self.0.shut_down_now()
    }

    fn close(&self) {
        self.0.shut_down(Ending::Drain);
        self.0.finish();
    }

    fn is_shutdown(&self) -> bool {
        self.0.state() != PoolState::Running
    }

    fn is_terminated(&self) -> bool {
        self.0.state() == PoolState::Terminated
    }

    fn await_termination(&self, timeout: Duration) -> bool {
        self.0.await_termination(timeout)
    }

    fn await_termination_async(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.0.terminated())
    }

    fn await_idle(&self, timeout: Duration) -> bool {
        self.0.await_idle(timeout)
    }

    fn stats(&self) -> Stats {
        self.0.stats()
    }
}

impl fmt::Debug for Spawner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Spawner").field(&self.0.name).finish()
    }
}
