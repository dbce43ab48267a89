//! Results for pools that have no handles.

use pool_bench_workloads::{Offload, Pool};

/// A pool that only executes. The methods are those of [`Pool`].
pub(crate) trait Execute: Sync + 'static {
    fn execute(&self, task: impl FnOnce() + Send + 'static);

    #[inline]
    fn execute_inside(&self, task: impl FnOnce() + Send + 'static) {
        self.execute(task);
    }

    #[inline]
    fn execute_at(&self, _priority: i32, task: impl FnOnce() + Send + 'static) {
        self.execute(task);
    }
}

macro_rules! reply_through {
    ($name:ident, $channel:expr) => {
        pub(crate) struct $name<E>(pub(crate) E);

        impl<E: Execute> Pool for $name<E> {
            #[inline]
            fn execute(&self, task: impl FnOnce() + Send + 'static) {
                self.0.execute(task);
            }

            #[inline]
            fn submit(
                &self,
                task: impl FnOnce() -> u64 + Send + 'static,
            ) -> impl FnOnce() -> Option<u64> {
                let (sender, receiver) = $channel;
                self.0.execute(move || {
                    sender.send(task()).expect("the submitter waits");
                });
                move || Some(receiver.recv().expect("the task runs"))
            }

            #[inline]
            fn execute_inside(&self, task: impl FnOnce() + Send + 'static) {
                self.0.execute_inside(task);
            }

            #[inline]
            fn execute_at(&self, priority: i32, task: impl FnOnce() + Send + 'static) {
                self.0.execute_at(priority, task);
            }
        }
    };
}

reply_through!(WithOneshot, oneshot::channel());
reply_through!(WithChannel, crossbeam_channel::bounded(1));

/// What tokio's documentation suggests for work that computes.
impl<E: Execute> Offload for WithOneshot<E> {
    async fn offload(&self, task: impl FnOnce() -> u64 + Send + 'static) -> u64 {
        let (sender, receiver) = tokio::sync::oneshot::channel();
        self.0
            .execute(move || sender.send(task()).expect("the caller waits"));
        receiver.await.expect("the task runs")
    }
}
