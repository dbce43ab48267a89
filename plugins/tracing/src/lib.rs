#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

use std::{iter, mem};

use pool_api::{Carried, Hooks, RunReport, TaskInfo};
use tracing::dispatcher::{self, DefaultGuard};
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, Span};

/// How many spans are left on a thread at most, in case a subscriber ignores `exit`.
const MAX_DEPTH: usize = 4096;

/// Runs each task in the span, and under the subscriber, that it was submitted from.
///
/// A task submitted with no subscriber runs with none, even if a global one is set later.
#[derive(Clone, Copy, Debug, Default)]
pub struct PropagateSpans;

impl Hooks for PropagateSpans {
    fn capture(&self, _: TaskInfo<'_>) -> Carried {
        let dispatch = dispatcher::get_default(Dispatch::clone);
        if dispatch.is::<NoSubscriber>() {
            return None;
        }
        Some(Box::new(Context::new(dispatch, Span::current())))
    }

    fn before_task(&self, _: TaskInfo<'_>, carried: &mut Carried) {
        // Setting any default, even an empty one, turns off tracing's fallback to `log`.
        if carried.is_none() && !dispatcher::get_default(Dispatch::is::<NoSubscriber>) {
            *carried = Some(Box::new(Context::new(Dispatch::none(), Span::none())));
        }
        if let Some(context) = Context::inside(carried) {
            context.enter();
        }
    }

    fn after_task(&self, _: TaskInfo<'_>, _: &RunReport<'_>, carried: &mut Carried) {
        if let Some(context) = Context::inside(carried) {
            context.exit();
        }
    }
}

/// Where a task was submitted from.
struct Context {
    dispatch: Dispatch,
    span: Span,
    /// Set during a run.
    displaced: Option<Displaced>,
}

/// What the thread was in before a run: the context of a task that is joining this one, say.
struct Displaced {
    /// Innermost first.
    spans: Vec<Span>,
    _subscriber: DefaultGuard,
}

impl Context {
    fn new(dispatch: Dispatch, span: Span) -> Self {
        Self {
            dispatch,
            span,
            displaced: None,
        }
    }

    fn inside(carried: &mut Carried) -> Option<&mut Self> {
        carried.as_mut()?.downcast_mut()
    }

    fn enter(&mut self) {
        self.displaced = Some(Displaced {
            _subscriber: dispatcher::set_default(&self.dispatch),
            spans: exit_all(),
        });
        enter(&self.span);
    }

    /// Also leaves any span that the task entered and did not leave.
    fn exit(&mut self) {
        if let Some(displaced) = self.displaced.take() {
            dispatcher::with_default(&self.dispatch, || drop(exit_all()));
            displaced.spans.iter().rev().for_each(enter);
        }
    }
}

impl Drop for Context {
    /// A registry closes a span's parent through the thread's default subscriber, so that must be
    /// the span's own.
    fn drop(&mut self) {
        let span = mem::replace(&mut self.span, Span::none());
        dispatcher::with_default(&self.dispatch, || drop(span));
    }
}

/// Enters without a guard, since guards cannot travel in a [`Carried`].
fn enter(span: &Span) {
    span.with_subscriber(|(id, dispatch)| dispatch.enter(id));
}

/// Leaves every span that this thread is in, and returns them, innermost first.
fn exit_all() -> Vec<Span> {
    let exit_current = || {
        let span = Span::current();
        span.with_subscriber(|(id, dispatch)| dispatch.exit(id))?;
        Some(span)
    };
    iter::from_fn(exit_current).take(MAX_DEPTH).collect()
}
