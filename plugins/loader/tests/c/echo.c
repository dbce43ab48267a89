// Repeats all it is told as its explanation, and answers with the verdict that the task's priority
// names. Each constant is used by name, so that a header with other numbers would show.

#include <inttypes.h>
#include <stdio.h>

#include "pool_plugin.h"

#define TEXT(slice) (int)(slice).len, (slice).data

static uint32_t create(const PoolHost *host, PoolSlice settings, void **state, PoolReply *reply) {
    (void)state, (void)reply;
    if (host->abi_major != POOL_ABI_MAJOR || host->log_level() < POOL_LOG_WARN) {
        return POOL_FAILED;
    }
    host->log(POOL_LOG_WARN, pool_text("echo"), settings);
    return POOL_OK;
}

static uint32_t decide(void *state, const PoolRejection *r, PoolReply *reply) {
    static const char *reasons[] = {
        [POOL_REASON_SATURATED] = "saturated",
        [POOL_REASON_SHUT_DOWN] = "shut down",
        [POOL_REASON_NO_THREAD] = "no thread",
    };
    static const uint32_t verdicts[] = {
        POOL_VERDICT_REFUSE,        POOL_VERDICT_DISCARD, POOL_VERDICT_EVICT_AND_RETRY,
        POOL_VERDICT_RUN_ON_CALLER, POOL_VERDICT_WAIT,    POOL_VERDICT_RETRY_AFTER,
        POOL_VERDICT_PERSISTED,     POOL_VERDICT_DEFER,
    };
    (void)state;
    char text[256];
    snprintf(text, sizeof text,
             "%s, attempt %" PRIu32 ", %" PRIu64 "/%" PRIu64 " threads, %" PRIu64 " active, %" PRIu64
             "/%" PRIu64 " queued, %.*s, %.*s, %.*s, %.*s",
             reasons[r->reason], r->attempt, r->pool_size, r->max_size, r->active, r->queued,
             r->queue_capacity, TEXT(r->pool), TEXT(r->task_name), TEXT(r->payload_kind),
             TEXT(r->payload));
    reply->explain(reply->context, pool_text(text));
    reply->delay_ns = r->waited_ns;
    return verdicts[r->priority];
}

const PoolDescriptor *pool_plugin_descriptor(void) {
    static const PoolDescriptor descriptor = {POOL_DESCRIPTOR_HEAD, "echo", create, decide, NULL};
    return &descriptor;
}
