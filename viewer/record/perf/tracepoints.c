#include "tracepoints.h"

#include <event-parse.h>
#include <string.h>

#include "viewer/format/error.h"

static const char *const field_names[RAW_FIELDS] = {
    [RAW_PREV_COMM] = "prev_comm",
    [RAW_PREV_PID] = "prev_pid",
    [RAW_PREV_PRIO] = "prev_prio",
    [RAW_PREV_STATE] = "prev_state",
    [RAW_NEXT_COMM] = "next_comm",
    [RAW_NEXT_PID] = "next_pid",
    [RAW_NEXT_PRIO] = "next_prio",
    [RAW_COMM] = "comm",
    [RAW_PID] = "pid",
    [RAW_PRIO] = "prio",
    [RAW_TARGET_CPU] = "target_cpu",
    [RAW_OLD_PID] = "old_pid",
    [RAW_COMMON_PID] = "common_pid",
    [RAW_DEV] = "dev",
    [RAW_SECTOR] = "sector",
    [RAW_NR_SECTOR] = "nr_sector",
    [RAW_RWBS] = "rwbs",
    [RAW_ID] = "id",
    [RAW_ARGUMENTS] = "args",
};

gboolean tracepoints_learn(Tracepoints *tracepoints, SourceId source, const char *format,
                           GError **error)
{
    struct tep_handle *parser = tep_alloc();
    struct tep_event *event = NULL;
    tep_set_loglevel(TEP_LOG_NONE);
    tep_set_long_size(parser, sizeof(long));
    /* Only the fields matter, and a print format that fails to parse leaves them whole. */
    tep_parse_format(parser, &event, format, strlen(format), "kernel");

    for (int i = 0; event && i < RAW_FIELDS; i++) {
        const struct tep_format_field *field = tep_find_any_field(event, field_names[i]);
        if (!field)
            continue;
        tracepoints->fields[source][i].offset = field->offset;
        tracepoints->fields[source][i].size = field->size;
        tracepoints->fields[source][i].is_signed = (field->flags & TEP_FIELD_IS_SIGNED) != 0;
        tracepoints->fields[source][i].is_dynamic = (field->flags & TEP_FIELD_IS_DYNAMIC) != 0;
    }
    gboolean ok =
        event || fail(error, "cannot parse this kernel's tracepoint format, which begins \"%.*s\"",
                      (int)strcspn(format, "\n"), format);
    tep_free(parser);
    return ok;
}

gint64 tracepoints_number(const Tracepoints *tracepoints, const Record *sample, RawField field)
{
    const RawLayout *layout = &tracepoints->fields[sample->source][field];
    const guint8 *bytes = sample->raw + layout->offset;
    union {
        gint16 i16;
        gint32 i32;
        gint64 i64;
    } value;
    switch (layout->size) {
    case 0:
        return 0;
    case 1:
        return *bytes;
    case 2:
        memcpy(&value, bytes, 2);
        return layout->is_signed ? value.i16 : (guint16)value.i16;
    case 4:
        memcpy(&value, bytes, 4);
        return layout->is_signed ? (gint64)value.i32 : (gint64)(guint32)value.i32;
    default:
        memcpy(&value, bytes, 8);
        return value.i64;
    }
}

const char *tracepoints_text(const Tracepoints *tracepoints, const Record *sample, RawField field)
{
    const RawLayout *layout = &tracepoints->fields[sample->source][field];
    if (layout->size == 0)
        return "";
    /* A dynamic field holds its text's offset in its lower half. */
    gsize offset = layout->is_dynamic ? tracepoints_number(tracepoints, sample, field) & 0xffff
                                      : layout->offset;
    return (const char *)sample->raw + offset;
}

gboolean tracepoints_has(const Tracepoints *tracepoints, SourceId source, RawField field)
{
    return tracepoints->fields[source][field].size > 0;
}

guint64 tracepoints_argument(const Tracepoints *tracepoints, const Record *sample, int index)
{
    unsigned long value;
    memcpy(&value,
           sample->raw + tracepoints->fields[sample->source][RAW_ARGUMENTS].offset +
               index * sizeof value,
           sizeof value);
    return value;
}
