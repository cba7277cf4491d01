/*
 * Gathers an event's fields, and hands them to LTTng in one piece. LTTng's probes make a call into
 * its ring buffer for each field, and those calls would be a third of a plain span's cost.
 *
 * The probes are generated from macros, in which each call reads CHANNEL->ops->NAME(...). The end
 * of this file redefines the NAMEs, so it comes before the tracepoints. The gathered bytes are
 * local to the probe, where the compiler knows their offsets. The trace is the same either way.
 */
#pragma once

#include <lttng/ust-events.h>
#include <lttng/ust-ringbuffer-context.h>
#include <string.h>

#include "identity.h"

struct cv_payload {
    int32_t pid, tid;
    uint32_t pid_namespace;
    bool is_written; /* only the tracepoint of a batch sets it */
};

enum { CV_GATHERED_BYTES = 256 };

static inline struct cv_identity *cv_payload_begin(struct cv_payload *payload)
{
    struct cv_identity *identity = cv_identity();
    payload->pid = identity->pid;
    payload->tid = identity->tid;
    payload->pid_namespace = identity->pid_namespace;
    return identity;
}

static inline const struct lttng_ust_channel_buffer_ops *
cv_payload_ring(const struct lttng_ust_ring_buffer_ctx *context)
{
    return ((const struct lttng_ust_event_recorder *)context->client_priv)->chan->ops;
}

#define CV_GATHER static inline __attribute__((always_inline))

/* Each takes the bytes so far and their count, and returns the new count. */
CV_GATHER size_t cv_payload_flush(struct lttng_ust_ring_buffer_ctx *context, const char *gathered,
                                  size_t used)
{
    cv_payload_ring(context)->event_write(context, gathered, used, 1);
    return 0;
}

CV_GATHER size_t cv_payload_add(struct lttng_ust_ring_buffer_ctx *context, char *gathered,
                                size_t used, const void *bytes, size_t size)
{
    if (__builtin_expect(size <= CV_GATHERED_BYTES - used, 1)) {
        memcpy(gathered + used, bytes, size);
        return used + size;
    }
    cv_payload_flush(context, gathered, used);
    return cv_payload_flush(context, bytes, size);
}

/* Copies 4 to 8 bytes from each end, and says whether one of them is 0. */
CV_GATHER bool cv_payload_copy_ends(char *out, const char *text, size_t length, size_t width)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t first = UINT64_MAX, last = UINT64_MAX;
    memcpy(&first, text, width);
    memcpy(&last, text + length - width, width);
    memcpy(out, &first, width);
    memcpy(out + length - width, &last, width);
    return (((first - ones) & ~first) | ((last - ones) & ~last)) & ones << 7;
}

/* Like LTTng, it keeps to the measured size though another thread changes the text. */
CV_GATHER size_t cv_payload_add_text(struct lttng_ust_ring_buffer_ctx *context, char *gathered,
                                     size_t used, const char *text, size_t size)
{
    if (__builtin_expect(size > CV_GATHERED_BYTES - used, 0)) {
        cv_payload_flush(context, gathered, used);
        cv_payload_ring(context)->event_strcpy(context, text, size);
        return 0;
    }
    char *out = gathered + used;
    size_t length = size - 1;
    bool needs_bytes = length < 4;
    if (length >= 4 && length <= 8)
        needs_bytes = cv_payload_copy_ends(out, text, length, 4);
    for (size_t at = 0; length > 8 && at < length; at += 16) {
        size_t from = at + 8 <= length ? at : length - 8,
               part = length - from < 16 ? length - from : 16;
        needs_bytes |= cv_payload_copy_ends(out + from, text + from, part, 8);
    }
    for (size_t i = 0; needs_bytes && i < length; i++) {
        char byte = text[i];
        out[i] = (char)(byte ? byte : '#');
    }
    out[length] = '\0';
    return used + size;
}

/* Where LTTng pads fields to their alignment, it must place each of them itself. */
#ifndef LTTNG_UST_RING_BUFFER_NATURAL_ALIGN
#define lttng_ust_ring_buffer_ctx_init(...)                                                        \
    lttng_ust_ring_buffer_ctx_init(__VA_ARGS__);                                                   \
    char cv_gathered[CV_GATHERED_BYTES];                                                           \
    size_t cv_used = 0
#define CV_INSTEAD(call, context, ...)                                                             \
    struct_size, cv_used = call(context, cv_gathered, cv_used, __VA_ARGS__)
#define event_write(context, bytes, size, alignment)                                               \
    CV_INSTEAD(cv_payload_add, context, bytes, size)
#define event_strcpy(context, text, size) CV_INSTEAD(cv_payload_add_text, context, text, size)
/* The only array of text is a GUID, which fills it. */
#define event_pstrcpy_pad(context, text, size) CV_INSTEAD(cv_payload_add, context, text, size)
#define event_commit(context)                                                                      \
    event_commit((cv_payload_flush(context, cv_gathered, cv_used), context))
#pragma GCC diagnostic ignored "-Wunused-value"
#endif
