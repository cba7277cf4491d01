/*
 * Gathers an event's fields, and hands them to LTTng in one piece. LTTng's probes make a call into
 * its ring buffer for each field, and those calls would be a third of a plain span's cost.
 *
 * The probes are generated from macros, in which each call reads CHANNEL->ops->NAME(...). The end
 * of this file redefines the NAMEs, so it comes before the tracepoints, each of which must have its
 * struct cv_payload as the argument `self`. The bytes in the trace are the same either way.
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
    size_t size;
    char bytes[256];
};

static inline struct cv_identity *cv_payload_begin(struct cv_payload *payload)
{
    struct cv_identity *identity = cv_identity();
    payload->pid = identity->pid;
    payload->tid = identity->tid;
    payload->pid_namespace = identity->pid_namespace;
    payload->size = 0;
    return identity;
}

static inline const struct lttng_ust_channel_buffer_ops *
cv_payload_ring(const struct lttng_ust_ring_buffer_ctx *context)
{
    return ((const struct lttng_ust_event_recorder *)context->client_priv)->chan->ops;
}

static inline struct lttng_ust_ring_buffer_ctx *
cv_payload_flush(struct cv_payload *payload, struct lttng_ust_ring_buffer_ctx *context)
{
    cv_payload_ring(context)->event_write(context, payload->bytes, payload->size, 1);
    payload->size = 0;
    return context;
}

static inline void cv_payload_add(struct cv_payload *payload,
                                  struct lttng_ust_ring_buffer_ctx *context, const void *bytes,
                                  size_t size)
{
    if (size > sizeof payload->bytes - payload->size) {
        cv_payload_ring(context)->event_write(cv_payload_flush(payload, context), bytes, size, 1);
        return;
    }
    memcpy(payload->bytes + payload->size, bytes, size);
    payload->size += size;
}

/* Like LTTng, it keeps to the measured size though another thread changes the text. */
static inline void cv_payload_add_text(struct cv_payload *payload,
                                       struct lttng_ust_ring_buffer_ctx *context, const char *text,
                                       size_t size)
{
    if (size > sizeof payload->bytes - payload->size) {
        cv_payload_ring(context)->event_strcpy(cv_payload_flush(payload, context), text, size);
        return;
    }
    char *out = payload->bytes + payload->size;
    for (size_t i = 0; i < size - 1; i++) {
        char byte = text[i];
        out[i] = (char)(byte ? byte : '#');
    }
    out[size - 1] = '\0';
    payload->size += size;
}

/* Where LTTng pads fields to their alignment, it must place each of them itself. */
#ifndef LTTNG_UST_RING_BUFFER_NATURAL_ALIGN
#define CV_INSTEAD(call) struct_size ? (call) : (void)0
#define event_write(context, bytes, size, alignment)                                               \
    CV_INSTEAD(cv_payload_add(self, context, bytes, size))
#define event_strcpy(context, text, size) CV_INSTEAD(cv_payload_add_text(self, context, text, size))
/* The only array of text is a GUID, which fills it. */
#define event_pstrcpy_pad(context, text, size) CV_INSTEAD(cv_payload_add(self, context, text, size))
#define event_commit(context) event_commit(cv_payload_flush(self, context))
#endif
