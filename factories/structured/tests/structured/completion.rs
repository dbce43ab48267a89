use std::time::Duration;

use pool_api::{Cancellation, ExecutorService, JoinError};
use pool_policies::{Abort, DiscardOldest};
use pool_structured::CompletionService;

use crate::support::{Latch, WATCHDOG, fixed, holding, watched};

#[test]
fn outcomes_come_in_finishing_order() {
    watched(|| {
        let mut service = CompletionService::new(fixed(3));
        let latches = [(); 3].map(|()| Latch::default());
        let ids = latches
            .clone()
            .map(|latch| service.submit(move || latch.wait()).unwrap());
        assert!(service.try_join_next().is_none());
        assert!(
            service
                .join_next_timeout(Duration::from_millis(1))
                .is_none()
        );
        for index in [2, 0, 1] {
            latches[index].open();
            assert_eq!(service.join_next_timeout(WATCHDOG).unwrap().id, ids[index]);
        }
        assert!(service.join_next().unwrap().is_none());
    });
}

#[test]
fn tasks_that_never_ran_are_yielded_too() {
    watched(|| {
        use JoinError::{Cancelled, Discarded};
        let pool = holding(3, DiscardOldest);
        let mut service = CompletionService::new(&pool);
        let ids = [0, 1, 2, 3].map(|n| service.submit(move || n).unwrap());
        assert_eq!(service.cancel(ids[2]), Cancellation::Cancelled);
        let order = [(); 2].map(|()| service.join_next().unwrap().unwrap());
        assert_eq!(order.each_ref().map(|task| task.id), [ids[0], ids[2]]);
        let outcomes = order.map(|task| task.outcome);
        assert!(matches!(outcomes, [Err(Discarded), Err(Cancelled)]));

        assert!(pool.shutdown_now().is_empty());
        assert!(matches!(
            Vec::from_iter(service)[..],
            [Err(Cancelled), Err(Cancelled)]
        ));
    });
}

#[test]
fn a_refused_task_is_not_outstanding() {
    watched(|| {
        let mut service = CompletionService::new(holding(1, Abort));
        service.submit(|| ()).unwrap();
        service.submit(|| ()).unwrap_err();
        assert_eq!(service.outstanding(), 1);
        service.cancel_all();
        assert!(matches!(
            Vec::from_iter(service)[..],
            [Err(JoinError::Cancelled)]
        ));
    });
}
