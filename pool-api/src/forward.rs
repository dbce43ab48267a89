//! Executors that stand for another one.

use std::sync::Arc;

use crate::{Executor, ExecutorService, ScheduledExecutorService};

/// Implements `Executor` and `ExecutorService` for a type by calling another value's.
#[doc(hidden)]
#[macro_export]
macro_rules! forward_executor {
    (Executor for [$($generics:tt)*] $type:ty, |$this:ident| $target:expr) => {
        impl<$($generics)*> $crate::Executor for $type {
            #[inline(always)]
            fn execute_task(&$this, task: $crate::Task) -> Result<(), $crate::Rejected> {
                $target.execute_task(task)
            }
            #[inline(always)]
            fn try_execute_task(&$this, task: $crate::Task) -> Result<(), $crate::Rejected> {
                $target.try_execute_task(task)
            }
            fn execute_task_async(
                &$this,
                task: $crate::Task,
            ) -> $crate::BoxFuture<'_, Result<(), $crate::Rejected>> {
                $target.execute_task_async(task)
            }
        }
    };
    (ExecutorService for [$($generics:tt)*] $type:ty, |$this:ident| $target:expr) => {
        impl<$($generics)*> $crate::ExecutorService for $type {
            fn shutdown(&$this) {
                $target.shutdown();
            }
            fn shutdown_now(&$this) -> Vec<$crate::Task> {
                $target.shutdown_now()
            }
            fn close(&$this) {
                $target.close();
            }
            fn is_shutdown(&$this) -> bool {
                $target.is_shutdown()
            }
            fn is_terminated(&$this) -> bool {
                $target.is_terminated()
            }
            fn await_termination(&$this, timeout: ::std::time::Duration) -> bool {
                $target.await_termination(timeout)
            }
            fn await_termination_async(&$this) -> $crate::BoxFuture<'_, ()> {
                $target.await_termination_async()
            }
            fn await_idle(&$this, timeout: ::std::time::Duration) -> bool {
                $target.await_idle(timeout)
            }
            fn stats(&$this) -> $crate::Stats {
                $target.stats()
            }
            fn shutdown_timeout(&$this, timeout: ::std::time::Duration) -> $crate::ShutdownReport {
                $target.shutdown_timeout(timeout)
            }
        }
    };
}

macro_rules! forward_pointers {
    ($($pointer:ty),*) => {$(
        forward_executor!(Executor for [E: Executor + ?Sized] $pointer, |self| **self);
        forward_executor!(ExecutorService for [E: ExecutorService + ?Sized] $pointer, |self| **self);
        impl<E: ScheduledExecutorService + ?Sized> ScheduledExecutorService for $pointer {}
    )*};
}

forward_pointers!(&E, Box<E>, Arc<E>);
