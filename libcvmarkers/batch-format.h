/*
 * The records of a batch, as docs/reference/tracepoints.md publishes them. The module writes them,
 * the recorder takes them from the threads' buffers, and the reader decodes them.
 *
 * A record is one or more 32-bit units. The first holds a type, a reference and a number. Its id is
 * the batch's plus the units before it, and a mark's id is its span's. A batch refers to nothing
 * outside itself but such ids.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum cv_record_type {
    CV_RECORD_PADDING,
    CV_RECORD_TIME, /* two units, whose other 61 bits are nanoseconds of CLOCK_MONOTONIC */
    CV_RECORD_SITE, /* a struct cv_site; the reference names it, and the number is its size */

    /* In the rest, the number is nanoseconds since the last time record. */
    CV_RECORD_MARK,      /* of the site that it refers to */
    CV_RECORD_FORMATTED, /* a mark; then the record's size; then a text that the site formats */
    CV_RECORD_VALUE,     /* a mark; then a counter's double */
    CV_RECORD_LEAVE,     /* of the span whose id is its own less the reference */
    CV_RECORD_FAR_LEAVE, /* then the span's id */
};

enum {
    CV_TYPE_BITS = 3,
    CV_REFERENCES = 1 << 13,
    CV_NUMBERS = 1 << 16,
    CV_UNIT = sizeof(uint32_t),
    CV_TIME_UNITS = 2,
    CV_WIDE_UNITS = 3, /* of a value and of a far leave */
};

/* What markers share. Four strings follow: the text or format, the GUID, provider and series. */
struct cv_site {
    uint32_t head;
    uint32_t style; /* four times the enum cv_kind, plus the importance less one */
    int32_t category;
    uint32_t series; /* its number in the process */
    char strings[];
};

_Static_assert(sizeof(struct cv_site) == 16, "it is stored");

static inline uint32_t cv_record_head(enum cv_record_type type, uint32_t reference, uint32_t number)
{
    return type | reference << CV_TYPE_BITS | number << 16;
}

static inline enum cv_record_type cv_record_type(uint32_t head)
{
    return head & ((1 << CV_TYPE_BITS) - 1);
}

static inline uint32_t cv_record_reference(uint32_t head)
{
    return head >> CV_TYPE_BITS & (CV_REFERENCES - 1);
}

static inline uint32_t cv_record_number(uint32_t head)
{
    return head >> 16;
}

/* A mark or a leave: what would be one tracepoint without batches. */
static inline bool cv_record_is_event(uint32_t head)
{
    return cv_record_type(head) >= CV_RECORD_MARK;
}

static inline bool cv_record_is_mark(uint32_t head)
{
    return cv_record_is_event(head) && cv_record_type(head) < CV_RECORD_LEAVE;
}

/* The units of the record at `at`, which is before `end`. 0 if it is damaged or goes past `end`. */
static inline uint32_t cv_record_size(const uint32_t *units, uint32_t at, uint32_t end)
{
    uint32_t size = 1;
    switch (cv_record_type(units[at])) {
    case CV_RECORD_TIME:
        size = CV_TIME_UNITS;
        break;
    case CV_RECORD_SITE:
        size = cv_record_number(units[at]);
        break;
    case CV_RECORD_FORMATTED:
        size = at + 1 < end && units[at + 1] > 2 ? units[at + 1] : 0;
        break;
    case CV_RECORD_VALUE:
    case CV_RECORD_FAR_LEAVE:
        size = CV_WIDE_UNITS;
        break;
    default:
        break;
    }
    return size <= end - at ? size : 0;
}

static inline uint32_t cv_records_count_events(const uint32_t *units, uint32_t at, uint32_t end)
{
    uint32_t count = 0;
    for (uint32_t size; at < end && (size = cv_record_size(units, at, end)); at += size)
        count += cv_record_is_event(units[at]);
    return count;
}
