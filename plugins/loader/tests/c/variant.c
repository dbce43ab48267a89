// A plugin that -D options bend or break, one part at a time.

#include <stdlib.h>

#include "pool_plugin.h"

#ifndef SIZE
#define SIZE sizeof(PoolDescriptor)
#endif
#ifndef MAGIC
#define MAGIC POOL_MAGIC
#endif
#ifndef MAJOR
#define MAJOR POOL_ABI_MAJOR
#endif
#ifndef MINOR
#define MINOR POOL_ABI_MINOR
#endif
#ifndef NAME
#define NAME "variant"
#endif
#ifndef CREATE
#define CREATE NULL
#endif
#ifndef DECIDE
#define DECIDE decide
#endif
#ifndef DESTROY
#define DESTROY NULL
#endif
#ifndef VERDICT
#define VERDICT POOL_VERDICT_DISCARD
#endif
#ifndef DESCRIPTOR
#define DESCRIPTOR &descriptor.known
#endif

uint32_t defined_nowhere(void);

// Counts for the whole library, so it shows whether two plugins share one image.
uint64_t decisions;

#ifdef BULK
// Two values a megabyte apart, so that a file pieced together from two builds would show.
uint32_t bulk[] = {[0] = BULK, [250000] = BULK};
#endif

#ifdef CRASH_ON_LOAD
__attribute__((constructor)) static void crash(void) { abort(); }
#endif

uint32_t fail_silently(const PoolHost *host, PoolSlice settings, void **state, PoolReply *reply) {
    (void)host, (void)settings, (void)state, (void)reply;
    return POOL_FAILED;
}

uint32_t decide(void *state, const PoolRejection *rejection, PoolReply *reply) {
    (void)state, (void)rejection;
    reply->delay_ns = __atomic_add_fetch(&decisions, 1, __ATOMIC_RELAXED);
#ifdef EXPLAIN
    reply->explain(reply->context, EXPLAIN);
#endif
    return VERDICT;
}

const struct {
    PoolDescriptor known;
    const char *from_a_later_version;
} descriptor = {{SIZE, MAGIC, MAJOR, MINOR, 0, NAME, CREATE, DECIDE, DESTROY}, "ignore me"};

#ifndef NO_ENTRY
const PoolDescriptor *pool_plugin_descriptor(void) { return DESCRIPTOR; }
#endif
