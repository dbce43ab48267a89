// Always answers VERDICT. It fails to start unless its settings are "ok".

#include <string.h>

#include "pool_plugin.h"

static uint32_t create(const PoolHost *host, PoolSlice settings, void **state, PoolReply *reply) {
    if (strcmp(settings.data, "ok") != 0) {
        reply->explain(reply->context, pool_text("those settings will not do"));
        return POOL_FAILED;
    }
    return POOL_OK;
}

static uint32_t decide(void *state, const PoolRejection *rejection, PoolReply *reply) {
    return VERDICT;
}

const PoolDescriptor *pool_plugin_descriptor(void) {
    static const PoolDescriptor descriptor = {POOL_DESCRIPTOR_HEAD, "fixed", create, decide, NULL};
    return &descriptor;
}
