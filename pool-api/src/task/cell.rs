//! The one allocation that a task and its handle share: closure, state and output.
//!
//! The stage is reached without a lock. These invariants make that sound:
//!
//! 1. **While the task is waiting,** nobody touches the stage.
//! 2. **While it is claimed,** only the [`Ticket`] or [`Cancelled`] that claimed it does. Either gets
//!    the claim only by a step of the state word that wins the task, and loses it, or is dropped,
//!    only with a step that gives the task up.
//! 3. **Once it is done,** only one party does: the [`Receiver`], of which there is one, or the
//!    settling `Ticket` if the receiver had detached before. The state word orders the two steps,
//!    so exactly one of them sees the other's.
//!
//! Every step is `AcqRel` and every look is `Acquire`, so each owner sees the writes of the one before.

use std::mem::{self, ManuallyDrop};
use std::ptr::{self, NonNull};
use std::task::Waker;

use super::info::Trouble;
use super::shared::{Cell, Contents, Shared, destroy};
use super::state::Cancel;
use super::work::{Step, Work};
use super::{Header, Notes, Outcome};
use crate::host::HostId;
use crate::interrupt::{Frame, Interrupt};
use crate::sync::UnsafeCell;
use crate::unwind::{self, contain, drop_waker};
use crate::{JoinError, Panic};

enum Stage<W: Work> {
    Ready(W),
    Done(Result<W::Output, JoinError>),
    Empty,
}

struct Slot<W: Work>(UnsafeCell<Stage<W>>);

// SAFETY: by invariants 1 to 3 one thread at a time reaches the stage, whose contents are `Send`.
unsafe impl<W: Work> Sync for Slot<W> {}

impl<W: Work> Slot<W> {
    /// # Safety
    /// The caller owns the stage, by invariant 2 or 3. So it is for all the methods below.
    #[inline]
    unsafe fn replace(&self, stage: Stage<W>) -> Stage<W> {
        // SAFETY: the caller owns the stage, and no user code runs during the access.
        self.0.with_mut(|old| unsafe { old.replace(stage) })
    }
}

/// The methods are unsafe for the reason that [`Slot::replace`] is. None of them unwinds.
trait Runnable: Contents + Send + Sync {
    /// Runs the work. Returns how that went, and whether it wants another run.
    unsafe fn run(&self, header: &Header) -> (Trouble, bool);

    /// Drops the work and leaves `error` as the output.
    unsafe fn abandon(&self, error: JoinError);

    /// Drops an output that nobody will take.
    unsafe fn discard_output(&self, header: &Header);
}

trait Yields<T>: Runnable {
    unsafe fn take_output(&self) -> Result<T, JoinError>;
}

// SAFETY: it is `destroy` for this type.
unsafe impl<W: Work> Contents for Slot<W> {
    fn destructor(&self) -> unsafe fn(NonNull<()>) {
        destroy::<Self>
    }
}

impl<W: Work> Runnable for Slot<W> {
    unsafe fn run(&self, header: &Header) -> (Trouble, bool) {
        // SAFETY: the caller owns the stage.
        let Stage::Ready(work) = (unsafe { self.replace(Stage::Empty) }) else {
            unreachable!("a claim runs only unfinished work");
        };
        let (stage, outcome) = match unwind::catch(|| work.run(header)) {
            Ok((Step::Done(output), outcome)) => (Stage::Done(Ok(output)), outcome),
            Ok((Step::Again(work), outcome)) => (Stage::Ready(work), outcome),
            Err(payload) => {
                let panic = Panic::new(payload);
                let outcome = Outcome::Panicked(panic.message().into());
                (Stage::Done(Err(JoinError::Panicked(panic))), outcome)
            }
        };
        let again = matches!(stage, Stage::Ready(_));
        // SAFETY: the caller owns the stage. What it replaces is `Empty`.
        mem::forget(unsafe { self.replace(stage) });
        (outcome.trouble(), again)
    }

    unsafe fn abandon(&self, error: JoinError) {
        // SAFETY: the caller owns the stage.
        let work = unsafe { self.replace(Stage::Done(Err(error))) };
        contain("a task's destructor", || drop(work));
    }

    unsafe fn discard_output(&self, header: &Header) {
        // SAFETY: the caller owns the stage.
        let stage = unsafe { self.replace(Stage::Empty) };
        // A periodic task's panic is logged when it happens.
        if let (Stage::Done(Err(JoinError::Panicked(panic))), false) = (&stage, W::PERIODIC) {
            let notes = header.notes();
            Outcome::Panicked(panic.message().into()).log(Notes::info_of(notes.as_deref()));
        }
        contain("the destructor of a task's result", || drop(stage));
    }
}

impl<W: Work> Yields<W::Output> for Slot<W> {
    unsafe fn take_output(&self) -> Result<W::Output, JoinError> {
        // SAFETY: the caller owns the stage.
        match unsafe { self.replace(Stage::Empty) } {
            Stage::Done(output) => output,
            _ => unreachable!("a task that is done has an output"),
        }
    }
}

/// Makes a waiting task, and the only receiver of its output.
#[inline(always)]
pub(super) fn new<W: Work>(work: W) -> (Ticket, Receiver<W::Output>) {
    let slot = Slot(UnsafeCell::new(Stage::Ready(work)));
    let (task, handle) = Shared::pair(W::PERIODIC, slot);
    // SAFETY: each closure only coerces its argument.
    let (task, handle) = unsafe {
        (
            task.coerce::<dyn Runnable>(|cell| cell),
            handle.coerce::<dyn Yields<W::Output>>(|cell| cell),
        )
    };
    (Ticket::waiting(task), Receiver(Some(handle)))
}

/// A way to claim a task and then run or abandon it. Dropping a ticket that has or can get the claim
/// settles the task: as cancelled, unless it has an output by then.
pub(super) struct Ticket {
    /// Given up by `drop`.
    cell: ManuallyDrop<Shared<dyn Runnable>>,
    progress: Progress,
}

/// A whole word, so that a task is made and moved in whole words.
#[derive(Clone, Copy, PartialEq)]
#[repr(usize)]
enum Progress {
    /// This ticket does not hold the claim. In all the others it does.
    Waiting,
    /// The stage holds work.
    Unfinished,
    /// The stage holds the output.
    Finished,
    /// The stage holds `Err(Cancelled)`.
    Cancelled,
}

impl Ticket {
    #[inline]
    fn waiting(cell: Shared<dyn Runnable>) -> Self {
        let (cell, progress) = (ManuallyDrop::new(cell), Progress::Waiting);
        Self { cell, progress }
    }

    #[inline]
    pub(super) fn header(&self) -> &Header {
        &self.cell.header
    }

    /// Wins the task if it is waiting. Returns whether this ticket holds the claim.
    #[inline]
    pub(super) fn claim(&mut self) -> bool {
        if self.progress == Progress::Waiting && self.cell.header.state.claim() {
            self.progress = Progress::Unfinished;
        }
        self.progress != Progress::Waiting
    }

    #[inline]
    pub(super) fn is_unfinished(&self) -> bool {
        self.progress == Progress::Unfinished
    }

    /// Calls `before` and then the work, in a frame that the handle and `interrupts` can interrupt.
    #[inline]
    pub(super) fn run(&mut self, interrupts: &[&Interrupt], before: impl FnOnce()) -> Trouble {
        assert!(self.is_unfinished(), "a task ran twice");
        let Cell { header, slot } = &**self.cell;
        let task = Some(header);
        let (trouble, again) = Frame { task, interrupts }.enter(|| {
            before();
            // SAFETY: invariant 2.
            unsafe { slot.run(header) }
        });
        if !again {
            self.progress = Progress::Finished;
        }
        trouble
    }

    /// Drops unfinished work, and makes `error` the output.
    pub(super) fn abandon(&mut self, error: JoinError) {
        if self.is_unfinished() {
            self.progress = match error {
                JoinError::Cancelled => Progress::Cancelled,
                _ => Progress::Finished,
            };
            // SAFETY: invariant 2.
            unsafe { self.cell.slot.abandon(error) };
        }
    }

    /// This ticket in two words, unless it holds the claim.
    ///
    /// # Safety
    /// If this gives a stub, the ticket is never used or dropped again.
    #[inline]
    pub(super) unsafe fn to_stub(&self) -> Option<Stub> {
        // SAFETY: by the caller's promise the copy takes this ticket's place among the owners.
        let stub = || Stub(unsafe { ptr::read(&self.cell) });
        (self.progress == Progress::Waiting).then(stub)
    }

    /// Lets unfinished work wait again, unless its handle has interrupted it.
    pub(super) fn unclaim(&mut self) -> bool {
        let waiting = self.is_unfinished() && self.cell.header.state.unclaim();
        if waiting {
            self.progress = Progress::Waiting;
        }
        waiting
    }
}

impl Drop for Ticket {
    #[inline]
    fn drop(&mut self) {
        if self.progress == Progress::Finished && self.cell.header.state.settle_and_leave() {
            // The receiver may have freed the cell by now.
            return;
        }
        // SAFETY: the ticket is going.
        unsafe { self.end() };
    }
}

impl Ticket {
    /// The rest of `drop`. It does not unwind.
    ///
    /// # Safety
    /// The ticket is not used again.
    unsafe fn end(&mut self) {
        let is_shell =
            self.progress == Progress::Waiting && !self.header().state.load().is_waiting();
        if !is_shell && self.claim() {
            self.abandon(JoinError::Cancelled);
            // SAFETY: this ticket holds the claim, has left an output, and is going.
            unsafe { settle(&self.cell, self.progress == Progress::Cancelled) };
        }
        // SAFETY: by the caller's promise this is the last use of the cell.
        unsafe { ManuallyDrop::drop(&mut self.cell) };
    }
}

/// A [`Ticket`] that does not hold the claim, and so need not say how far it has got.
pub(super) struct Stub(ManuallyDrop<Shared<dyn Runnable>>);

impl From<Stub> for Ticket {
    #[inline]
    fn from(stub: Stub) -> Self {
        // SAFETY: the stub is not dropped, so this is the last use of its cell.
        Self::waiting(unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(stub).0) })
    }
}

impl Drop for Stub {
    fn drop(&mut self) {
        // SAFETY: this is the last use of the cell.
        drop(Ticket::waiting(unsafe { ManuallyDrop::take(&mut self.0) }));
    }
}

/// Claimed → done.
///
/// # Safety
/// The caller holds the claim and gives it up. The stage holds an output.
#[inline]
unsafe fn settle(Cell { header, slot }: &Cell<dyn Runnable>, mark_cancelled: bool) {
    let before = header.state.settle(mark_cancelled);
    if before.is_detached() {
        // SAFETY: invariant 3: the receiver left before the task was done.
        return unsafe { slot.discard_output(header) };
    }
    if before.is_awaited() {
        // SAFETY: the awaiter's invariant 3: this step came before any `detach`.
        let waker = unsafe { header.awaiter.take() };
        contain("a waker", || waker.wake());
    }
    if before.is_watched() {
        header.wake();
    }
}

/// The claim that a canceller has won, marking the task as cancelled.
/// Dropping it drops the work and settles the task.
pub(super) struct Cancelled<'a>(&'a Cell<dyn Runnable>);

impl Cancelled<'_> {
    #[inline]
    pub(super) fn header(&self) -> &Header {
        &self.0.header
    }
}

impl Drop for Cancelled<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: invariant 2: this holds the claim, and is going. Abandoning leaves an output.
        unsafe {
            self.0.slot.abandon(JoinError::Cancelled);
            settle(self.0, false);
        }
    }
}

/// The right to a task's output. It is empty once the output has been taken.
pub(crate) struct Receiver<T>(Option<Shared<dyn Yields<T>>>);

/// What a request to cancel achieved.
pub(super) enum Cancelling<'a> {
    Claimed(Cancelled<'a>, Option<HostId>),
    Interrupted,
    TooLate,
}

impl<T> Receiver<T> {
    /// The header, until the output is taken.
    #[inline]
    pub(super) fn header(&self) -> Option<&Header> {
        self.0.as_ref().map(|cell| &cell.header)
    }

    /// Wins the task if it is waiting in `host`. No ticket is made otherwise, since dropping one
    /// could cancel a task that has returned to waiting.
    #[inline]
    pub(super) fn claim_from(&self, host: HostId) -> Option<Ticket> {
        let cell = self.0.as_ref()?;
        cell.header.state.claim_from(host).then_some(())?;
        // SAFETY: the closure only coerces its argument.
        let cell = unsafe { cell.clone().coerce::<dyn Runnable>(|cell| cell) };
        let (cell, progress) = (ManuallyDrop::new(cell), Progress::Unfinished);
        Some(Ticket { cell, progress })
    }

    /// Has `waker` woken when the task is done. Returns false if it is done already.
    #[inline]
    pub(super) fn leave_waker(&mut self, waker: Waker) -> bool {
        // SAFETY: this is the only receiver, and it is borrowed exclusively.
        let leave = |header: &Header| unsafe { header.awaiter.leave(waker, &header.state) };
        self.header().is_some_and(leave)
    }

    /// Takes the output if the task is done.
    #[inline(always)]
    pub(crate) fn try_take(&mut self) -> Option<Result<T, JoinError>> {
        let cell = self.0.take_if(|cell| cell.header.state.load().is_done())?;
        // SAFETY: invariant 3: the task is done, and this receiver has not detached.
        let output = unsafe { cell.slot.take_output() };
        // Letting go in each arm makes the compiler read the output as it was written, field by
        // field. One wide copy of it would stall for longer than the rest of a join takes.
        match output {
            Ok(value) => {
                drop(cell);
                Some(Ok(value))
            }
            Err(error) => Self::failed(error),
        }
    }

    #[cold]
    fn failed(error: JoinError) -> Option<Result<T, JoinError>> {
        Some(Err(error))
    }

    #[inline]
    pub(super) fn request_cancel(&self, interrupt: bool) -> Cancelling<'_> {
        let Some(cell) = &self.0 else {
            return Cancelling::TooLate;
        };
        match cell.header.state.cancel(interrupt) {
            Cancel::Claimed(host) => Cancelling::Claimed(Cancelled(&**cell), host),
            Cancel::Interrupted(before) => {
                if before.is_watched() {
                    cell.header.wake();
                }
                Cancelling::Interrupted
            }
            Cancel::TooLate => Cancelling::TooLate,
        }
    }
}

impl<T> Drop for Receiver<T> {
    #[inline]
    fn drop(&mut self) {
        let Some(cell) = &self.0 else { return };
        let before = cell.header.state.detach();
        if before.is_done() {
            // SAFETY: invariant 3: the task was done before this receiver detached.
            unsafe { cell.slot.discard_output(&cell.header) };
        } else if before.is_awaited() {
            // SAFETY: the awaiter's invariant 3: this step came before `settle`.
            drop_waker(unsafe { cell.header.awaiter.take() });
        }
    }
}
