#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]

mod completion;
mod error;
mod map;
mod scope;
mod waiting;

use pool_api::Executor;

pub use completion::{CompletionService, Finished, TaskId};
pub use error::TaskError;
pub use map::Map;
pub use scope::{Scope, ScopedHandle};

/// Scopes and ordered maps on any [`Executor`], trait objects included.
pub trait StructuredExt: Executor {
    /// Runs `body` on this thread with a [`Scope`], whose tasks may borrow anything that outlives
    /// this call. It returns once each task has run or been dropped, and so has every result that
    /// nobody took.
    ///
    /// ```
    /// use pool_structured::StructuredExt;
    ///
    /// # let pool = pool_api::from_fn(|job| drop(std::thread::spawn(job)));
    /// let text = String::from("the quick brown fox");
    /// let longest = pool.scope(|scope| {
    ///     let longest = scope.submit(|| text.split(' ').max_by_key(|word| word.len()));
    ///     longest.join()
    /// })??;
    /// assert_eq!(longest, Some("brown"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a task did not run, because it was refused, cancelled or discarded, or expired. That
    /// stops no other task. The error gives the first cause found.
    ///
    /// If the calling task is interrupted, or is a worker that may not run the tasks it waits for,
    /// the scope cancels its tasks, waits for those that run, and returns that as the error.
    ///
    /// # Panics
    /// If `body` panics, which cancels the tasks, or a task that nobody joined, or the destructor
    /// of a result that nobody took. One panic is raised, that of `body` for choice, after every
    /// task has ended. The others are logged.
    #[doc(alias = "StructuredTaskScope")]
    fn scope<'env, R>(
        &self,
        body: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> R,
    ) -> Result<R, TaskError> {
        scope::run(&self, body)
    }

    /// Applies `work` to each of `items` on this executor, and yields the results in input order.
    /// Nothing happens until the [`Map`] is iterated, and memory does not grow with the input.
    ///
    /// ```
    /// use pool_structured::StructuredExt;
    ///
    /// # let pool = pool_api::from_fn(|job| drop(std::thread::spawn(job)));
    /// let lengths = pool.map(["one", "three"], str::len).in_flight(8);
    /// assert_eq!(lengths.collect::<Result<Vec<_>, _>>()?, [3, 5]);
    /// # Ok::<(), pool_structured::TaskError>(())
    /// ```
    fn map<I, T>(
        &self,
        items: I,
        work: impl Fn(I::Item) -> T + Send + Sync + 'static,
    ) -> Map<'_, Self, I::IntoIter, T>
    where
        I: IntoIterator<Item: Send + 'static>,
        T: Send + 'static,
    {
        Map::new(self, items.into_iter(), work)
    }
}

impl<E: Executor + ?Sized> StructuredExt for E {}
