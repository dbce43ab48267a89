// ABI 1.0 as it was published. Plugins built with it must load for as long as the major version
// is 1. Never edit this copy.

#ifndef POOL_PLUGIN_H
#define POOL_PLUGIN_H

#include <stdint.h>
#include <string.h>

#define POOL_MAGIC 1347374924
#define POOL_ABI_MAJOR 1
#define POOL_ABI_MINOR 0
#define POOL_REASON_OTHER 0
#define POOL_REASON_SATURATED 1
#define POOL_REASON_SHUT_DOWN 2
#define POOL_REASON_NO_THREAD 3
#define POOL_VERDICT_REFUSE 0
#define POOL_VERDICT_DISCARD 1
#define POOL_VERDICT_EVICT_AND_RETRY 2
#define POOL_VERDICT_RUN_ON_CALLER 3
#define POOL_VERDICT_WAIT 4
#define POOL_VERDICT_RETRY_AFTER 5
#define POOL_VERDICT_PERSISTED 6
#define POOL_VERDICT_DEFER 7
#define POOL_OK 0
#define POOL_FAILED 4294967295
#define POOL_UNLIMITED 18446744073709551615ull
#define POOL_LOG_ERROR 1
#define POOL_LOG_WARN 2
#define POOL_LOG_INFO 3
#define POOL_LOG_DEBUG 4
#define POOL_LOG_TRACE 5

typedef struct PoolSlice {
    const char *data;
    uint64_t len;
} PoolSlice;

typedef struct PoolHost {
    uint32_t size;
    uint16_t abi_major;
    uint16_t abi_minor;
    void (*log)(uint32_t level, struct PoolSlice target, struct PoolSlice message);
    uint32_t (*log_level)(void);
} PoolHost;

typedef struct PoolReply {
    uint32_t size;
    uint32_t reserved;
    uint64_t delay_ns;
    void *context;
    void (*explain)(void *context, struct PoolSlice cause);
} PoolReply;

typedef struct PoolRejection {
    uint32_t size;
    uint32_t reason;
    uint32_t attempt;
    int32_t priority;
    uint64_t waited_ns;
    uint64_t pool_size;
    uint64_t max_size;
    uint64_t active;
    uint64_t queued;
    uint64_t queue_capacity;
    struct PoolSlice pool;
    struct PoolSlice task_name;
    struct PoolSlice payload_kind;
    struct PoolSlice payload;
} PoolRejection;

typedef struct PoolDescriptor {
    uint32_t size;
    uint32_t magic;
    uint16_t abi_major;
    uint16_t abi_minor;
    uint32_t reserved;
    const char *name;
    uint32_t (*create)(const struct PoolHost *host,
                       struct PoolSlice settings,
                       void **state,
                       struct PoolReply *reply);
    uint32_t (*decide)(void *state, const struct PoolRejection *rejection, struct PoolReply *reply);
    void (*destroy)(void *state);
} PoolDescriptor;

#define POOL_DESCRIPTOR_HEAD sizeof(PoolDescriptor), POOL_MAGIC, POOL_ABI_MAJOR, POOL_ABI_MINOR, 0

static inline PoolSlice pool_text(const char *text) {
    PoolSlice slice = {text, strlen(text)};
    return slice;
}

#ifdef __cplusplus
extern "C"
#endif
#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
const PoolDescriptor *pool_plugin_descriptor(void);

#endif
