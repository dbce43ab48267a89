//! Translates between the types of `pool-api` and those of the ABI. Each direction stands beside
//! its inverse: the host uses one and the plugin the other.

use std::borrow::Cow;
use std::time::Duration;
use std::{ptr, slice, str};

use pool_api::{Load, Payload, RejectReason, Rejection, TaskInfo, Verdict};

use crate::abi::*;

impl PoolSlice {
    /// No value.
    pub const ABSENT: Self = Self {
        data: ptr::null(),
        len: 0,
    };

    /// Points to `bytes`, without keeping them alive.
    #[inline]
    pub fn of(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = bytes.as_ref();
        Self {
            data: bytes.as_ptr().cast(),
            len: bytes.len() as u64,
        }
    }

    /// The bytes, unless they are absent.
    ///
    /// # Safety
    ///
    /// `data` is null, or points to `len` bytes that stay unchanged for `'a`.
    #[inline]
    pub unsafe fn bytes<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: the caller vouches for a pointer that is not null.
        (!self.data.is_null())
            .then(|| unsafe { slice::from_raw_parts(self.data.cast(), self.len as usize) })
    }

    /// Text from a plugin, which may be absent or not UTF-8.
    ///
    /// # Safety
    ///
    /// As for [`bytes`](Self::bytes).
    pub unsafe fn text_lossy<'a>(self) -> Cow<'a, str> {
        // SAFETY: the same contract.
        let bytes = unsafe { self.bytes() }.unwrap_or_default();
        // The strict check is the faster one.
        str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
    }

    /// Text from the host.
    ///
    /// # Safety
    ///
    /// As for [`bytes`](Self::bytes), and they are UTF-8.
    #[inline]
    pub(crate) unsafe fn text<'a>(self) -> Option<&'a str> {
        // SAFETY: the caller vouches for the bytes and their encoding.
        unsafe { self.bytes().map(|bytes| str::from_utf8_unchecked(bytes)) }
    }
}

impl PoolRejection {
    /// Describes `rejection`, pointing to its text and payload.
    #[inline]
    pub fn encode(rejection: &Rejection<'_>) -> Self {
        let Rejection { load, task, .. } = rejection;
        let payload = task.payload;
        Self {
            size: size_of::<Self>() as u32,
            reason: match rejection.reason {
                RejectReason::Saturated => POOL_REASON_SATURATED,
                RejectReason::ShutDown => POOL_REASON_SHUT_DOWN,
                RejectReason::NoThread => POOL_REASON_NO_THREAD,
                _ => POOL_REASON_OTHER,
            },
            attempt: rejection.attempt,
            priority: task.priority,
            waited_ns: encode_time(rejection.waited),
            pool_size: load.pool_size as u64,
            max_size: load.max_size as u64,
            active: load.active as u64,
            queued: load.queued as u64,
            queue_capacity: load.queue_capacity.map_or(POOL_UNLIMITED, |n| n as u64),
            pool: PoolSlice::of(rejection.pool),
            task_name: task.name.map_or(PoolSlice::ABSENT, PoolSlice::of),
            payload_kind: payload.map_or(PoolSlice::ABSENT, |p| PoolSlice::of(p.kind)),
            payload: payload.map_or(PoolSlice::ABSENT, |p| PoolSlice::of(p.bytes)),
        }
    }

    /// The rejection, unless its reason is one this version does not know.
    ///
    /// # Safety
    ///
    /// Each slice is valid for as long as `self` is borrowed, and the text is UTF-8.
    #[inline]
    pub(crate) unsafe fn decode(&self) -> Option<Rejection<'_>> {
        let reason = match self.reason {
            POOL_REASON_SATURATED => RejectReason::Saturated,
            POOL_REASON_SHUT_DOWN => RejectReason::ShutDown,
            POOL_REASON_NO_THREAD => RejectReason::NoThread,
            _ => return None,
        };
        // SAFETY: the caller vouches for the slices.
        let (pool, name, payload) = unsafe {
            let payload = self.payload_kind.text().zip(self.payload.bytes());
            (self.pool.text(), self.task_name.text(), payload)
        };
        let bounded = self.queue_capacity != POOL_UNLIMITED;

        let mut rejection = Rejection::new(reason, pool.unwrap_or_default());
        rejection.attempt = self.attempt;
        rejection.waited = decode_time(self.waited_ns);
        rejection.load = Load {
            pool_size: self.pool_size as usize,
            max_size: self.max_size as usize,
            active: self.active as usize,
            queued: self.queued as usize,
            queue_capacity: bounded.then_some(self.queue_capacity as usize),
        };
        rejection.task = TaskInfo {
            name,
            priority: self.priority,
            payload: payload.map(|(kind, bytes)| Payload { kind, bytes }),
        };
        Some(rejection)
    }
}

impl PoolReply {
    /// Stores the verdict's time, if it has one, and returns its number.
    #[inline]
    pub(crate) fn encode_verdict(&mut self, verdict: Verdict) -> u32 {
        if let Verdict::Wait(time) | Verdict::RetryAfter(time) = verdict {
            self.delay_ns = encode_time(time);
        }
        match verdict {
            Verdict::Refuse => POOL_VERDICT_REFUSE,
            Verdict::Discard => POOL_VERDICT_DISCARD,
            Verdict::EvictAndRetry => POOL_VERDICT_EVICT_AND_RETRY,
            Verdict::RunOnCaller => POOL_VERDICT_RUN_ON_CALLER,
            Verdict::Wait(_) => POOL_VERDICT_WAIT,
            Verdict::RetryAfter(_) => POOL_VERDICT_RETRY_AFTER,
            Verdict::Persisted => POOL_VERDICT_PERSISTED,
            Verdict::Defer => POOL_VERDICT_DEFER,
        }
    }

    /// The verdict with this number, if there is one.
    #[inline]
    pub fn decode_verdict(&self, number: u32) -> Option<Verdict> {
        Some(match number {
            POOL_VERDICT_REFUSE => Verdict::Refuse,
            POOL_VERDICT_DISCARD => Verdict::Discard,
            POOL_VERDICT_EVICT_AND_RETRY => Verdict::EvictAndRetry,
            POOL_VERDICT_RUN_ON_CALLER => Verdict::RunOnCaller,
            POOL_VERDICT_WAIT => Verdict::Wait(decode_time(self.delay_ns)),
            POOL_VERDICT_RETRY_AFTER => Verdict::RetryAfter(decode_time(self.delay_ns)),
            POOL_VERDICT_PERSISTED => Verdict::Persisted,
            POOL_VERDICT_DEFER => Verdict::Defer,
            _ => return None,
        })
    }
}

/// Anything past 584 years becomes "for ever".
#[inline]
fn encode_time(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(POOL_UNLIMITED)
}

#[inline]
fn decode_time(nanoseconds: u64) -> Duration {
    match nanoseconds {
        POOL_UNLIMITED => Duration::MAX,
        finite => Duration::from_nanos(finite),
    }
}
