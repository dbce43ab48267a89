//! One worker's way in and out.

use std::mem;
use std::sync::Arc;

use pool_api::{Lane, PushError};

use crate::deque::Owner;
use crate::store::{Search, Store};

/// The most items in one deque. A deque that thieves empty never shrinks, so it must not grow large.
const DEQUE_LIMIT: usize = 4096;

pub(crate) struct WorkerLane<T: Send> {
    store: Arc<Store<T>>,
    owner: Owner<T>,
    search: Search,
}

impl<T: Send> WorkerLane<T> {
    pub(crate) fn new(store: Arc<Store<T>>) -> Self {
        Self {
            owner: store.occupy(),
            store,
            search: Search::default(),
        }
    }
}

impl<T: Send> Lane<T> for WorkerLane<T> {
    fn push(&self, item: T) -> Result<(), PushError<T>> {
        let _announcement = self.owner.announce_push();
        if self.store.is_closed() {
            return Err(PushError::Closed(item));
        }
        if self.owner.len() < DEQUE_LIMIT {
            self.owner.push(item);
        } else {
            self.store.spill(item);
        }
        Ok(())
    }

    fn pop(&self) -> Option<T> {
        self.store.pop(&self.search, Some(&self.owner))
    }

    fn pop_if(&self, wanted: &dyn Fn(&T) -> bool) -> Option<T> {
        self.owner.pop_if(wanted)
    }
}

impl<T: Send> Drop for WorkerLane<T> {
    fn drop(&mut self) {
        self.store
            .vacate(mem::replace(&mut self.owner, Owner::new()));
    }
}
