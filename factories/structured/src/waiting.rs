//! What waiting for several tasks takes, whoever waits.

use std::future::poll_fn;
use std::mem;
use std::pin::pin;
use std::task::Poll;

use pool_api::wait::{Help, block_on_helping};
use pool_api::{JoinError, TaskHandle, Unrun, interrupt};

/// The methods of a [`TaskHandle`] that do not mention its value.
pub(crate) trait Ticket {
    fn is_done(&self) -> bool;
    fn help(&self) -> Help;
    fn cancel(&self);
    fn cancel_if_waiting(&self);
}

impl<T> Ticket for TaskHandle<T> {
    fn is_done(&self) -> bool {
        self.is_done()
    }
    fn help(&self) -> Help {
        self.help()
    }
    fn cancel(&self) {
        self.cancel();
    }
    fn cancel_if_waiting(&self) {
        self.cancel_if_waiting();
    }
}

/// The waiting tasks go first, or a worker that an interrupt has freed would start one.
pub(crate) fn cancel_all<'a, T: Ticket + 'a>(tickets: impl Iterator<Item = &'a T> + Clone) {
    tickets.clone().for_each(T::cancel_if_waiting);
    tickets.for_each(T::cancel);
}

/// Offers to run one task on this thread. An interrupted task takes on no more work.
pub(crate) fn offer(ticket: &impl Ticket) -> Result<Help, JoinError> {
    if interrupt::is_interrupted() && !ticket.is_done() {
        return Err(JoinError::Interrupted);
    }
    match ticket.help() {
        Help::WouldDeadlock => Err(JoinError::WouldDeadlock),
        answer => Ok(answer),
    }
}

/// Sleeps until `event` is ready or woken, or it is time to offer help again. `answer` is the
/// greatest that the last round of offers got.
pub(crate) fn sleep_once(event: impl Future, answer: Help) -> Result<(), JoinError> {
    let mut event = pin!(event);
    let mut slept = false;
    let once = poll_fn(|context| match mem::replace(&mut slept, true) {
        true => Poll::Ready(()),
        false => event.as_mut().poll(context).map(drop),
    });
    block_on_helping(once, || answer)
}

/// Resolves when either future does.
pub(crate) async fn either(one: impl Future, other: impl Future) {
    let (mut one, mut other) = (pin!(one), pin!(other));
    poll_fn(|context| match one.as_mut().poll(context) {
        Poll::Ready(_) => Poll::Ready(()),
        Poll::Pending => other.as_mut().poll(context).map(drop),
    })
    .await;
}

/// Why the task did not run, if that is what `error` says. Unlike the error, this can be copied.
pub(crate) fn unrun(error: &JoinError) -> Option<Unrun> {
    match error {
        JoinError::Cancelled => Some(Unrun::Cancelled),
        JoinError::Discarded => Some(Unrun::Discarded),
        JoinError::Expired => Some(Unrun::Expired),
        JoinError::Persisted => Some(Unrun::Persisted),
        _ => None,
    }
}
