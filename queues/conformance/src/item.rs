//! What the kit puts in a queue.

use std::sync::Arc;

use pool_api::{Delayed, Moment, Prioritized, Queue};

/// An item that suits any queue. It cannot be cloned.
#[derive(Debug)]
pub struct Item {
    pub(crate) id: usize,
    pub(crate) urgency: i32,
    pub(crate) due: Option<Moment>,
    /// Lets a check count the items that are alive.
    _token: Option<Arc<()>>,
}

impl Item {
    /// An item of urgency 0 with no due time.
    pub fn new(id: usize) -> Self {
        Self {
            id,
            urgency: 0,
            due: None,
            _token: None,
        }
    }

    /// Sets the urgency.
    #[must_use]
    pub fn with_urgency(self, urgency: i32) -> Self {
        Self { urgency, ..self }
    }

    /// Sets the due time.
    #[must_use]
    pub fn due_at(self, due: Moment) -> Self {
        let due = Some(due);
        Self { due, ..self }
    }

    /// Tells this item from the others in its queue. Derive from it whatever else your queue needs
    /// to know of an item, such as its tenant.
    pub fn id(&self) -> usize {
        self.id
    }

    pub(crate) fn holding(self, token: &Arc<()>) -> Self {
        let _token = Some(Arc::clone(token));
        Self { _token, ..self }
    }
}

impl Prioritized for Item {
    fn urgency(&self) -> i32 {
        self.urgency
    }
}

impl Delayed for Item {
    fn due(&self) -> Option<Moment> {
        self.due
    }
}

pub(crate) fn ids(items: impl IntoIterator<Item = Item>) -> Vec<usize> {
    items.into_iter().map(|item| item.id).collect()
}

/// What [`Queue::sweep`] passes to its sink.
pub(crate) fn swept(queue: &dyn Queue<Item>, picks: impl Fn(usize) -> bool) -> Vec<Item> {
    let mut items = Vec::new();
    queue.sweep(&mut |item| picks(item.id), &mut |item| items.push(item));
    items
}

pub(crate) fn sorted(mut ids: Vec<usize>) -> Vec<usize> {
    ids.sort_unstable();
    ids
}
