// A sample plugin in one file. Tasks of positive priority wait for room, those of negative
// priority are dropped, and the rest run on their submitter.
//
// Settings: none, or "wait_ms = N" for how long a task may wait. The default is 1000.
//
//     cc -shared -fPIC -O2 -I plugins/sdk/include -o libtriage.so plugins/samples/c/triage.c

#include <stdio.h>
#include <stdlib.h>

#include "pool_plugin.h"

// Many threads decide at once. This never changes after create, so it needs no lock.
typedef struct {
    uint64_t wait_ns;
} Triage;

static uint32_t fail(PoolReply *reply, const char *cause) {
    reply->explain(reply->context, pool_text(cause));
    return POOL_FAILED;
}

static uint32_t create(const PoolHost *host, PoolSlice settings, void **state, PoolReply *reply) {
    char millis[10] = "1000";
    int end = 0;
    if (sscanf(settings.data, " %nwait_ms = %9[0-9] %n", &end, millis, &end) == 0 ||
        (uint64_t)end != settings.len) {
        return fail(reply, "the only setting is wait_ms = N, with N from 0 to 999999999");
    }

    Triage *triage = malloc(sizeof *triage);
    if (!triage) {
        return fail(reply, "out of memory");
    }
    triage->wait_ns = strtoull(millis, NULL, 10) * 1000000;
    *state = triage;
    host->log(POOL_LOG_INFO, pool_text("triage"), pool_text("ready"));
    return POOL_OK;
}

static uint32_t decide(void *state, const PoolRejection *rejection, PoolReply *reply) {
    const Triage *triage = state;
    if (rejection->reason != POOL_REASON_SATURATED) {
        return POOL_VERDICT_DEFER;
    }
    if (rejection->priority > 0) {
        reply->delay_ns = triage->wait_ns;
        return POOL_VERDICT_WAIT;
    }
    return rejection->priority < 0 ? POOL_VERDICT_DISCARD : POOL_VERDICT_RUN_ON_CALLER;
}

const PoolDescriptor *pool_plugin_descriptor(void) {
    static const PoolDescriptor descriptor = {POOL_DESCRIPTOR_HEAD, "triage", create, decide, free};
    return &descriptor;
}
