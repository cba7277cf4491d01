#include "layout.h"

#include <string.h>

#include "cache-line.h"
#include "viewer/format/error.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/format/tsdl.h"

enum { MOST_PART_SIZE = 1 << 20, MOST_FIELDS = 64, MOST_STREAMS = 64 };

G_STATIC_ASSERT(offsetof(Event, type) ==
                0); /* The target 0 means none, so no field may be stored at that offset. */

static gboolean is_integer(const TsdlType *type, guint64 bits)
{
    return type && type->kind == TSDL_INTEGER && (type->bits == bits || !bits);
}

static gboolean is_structure(const TsdlType *type, guint fields)
{
    return type && type->kind == TSDL_STRUCT && tsdl_byte_alignment(type) &&
           (type->members->len == fields || (!fields && type->members->len <= MOST_FIELDS));
}

/* In bytes, or -1 if it varies or is not whole bytes. LTTng pads with an empty structure. */
static gssize size_of(const TsdlType *type)
{
    if (type->kind == TSDL_INTEGER || type->kind == TSDL_REAL)
        return type->bits % 8 ? -1 : (gssize)type->bits / 8;
    if (type->kind == TSDL_ARRAY && type->length <= MOST_PART_SIZE && size_of(type->element) > 0)
        return (gssize)type->length * size_of(type->element);
    return type->kind == TSDL_STRUCT && type->members->len == 0 ? 0 : -1;
}

static Number number_at(gsize start, const TsdlType *type, gsize target)
{
    guint16 shift = 64 - type->bits;
    return (Number){start + type->bits / 8, shift, target,
                    type->is_signed ? G_MAXUINT64 : G_MAXUINT64 >> shift};
}

/* The integers of a packet's header or context that are needed, up to one without a name. */
typedef struct {
    const char *name;
    Number *number;
} Wanted;

static gboolean find_numbers(const TsdlType *type, const Wanted *wanted, gsize *size,
                             GError **error)
{
    for (guint i = 0; is_structure(type, 0) && i < type->members->len; i++) {
        const TsdlMember *field = tsdl_member(type, i);
        if (size_of(field->type) < 0 || !tsdl_byte_alignment(field->type))
            return fail(error, "its packets have the unusual field %s", field->name);
        *size = tsdl_align(*size, tsdl_byte_alignment(i ? field->type : type));
        for (const Wanted *each = wanted; each->name; each++)
            if (g_str_equal(each->name, field->name) && is_integer(field->type, 0))
                *each->number = number_at(*size, field->type, 0);
        *size += size_of(field->type);
    }
    for (; wanted->name; wanted++)
        if (wanted->number->end == 0)
            return fail(error, "its packets have no %s in the usual place", wanted->name);
    return TRUE;
}

static gboolean has_field(const TsdlType *type, guint index, const char *name, guint64 bits)
{
    return g_str_equal(tsdl_member(type, index)->name, name) &&
           is_integer(tsdl_member(type, index)->type, bits) &&
           !tsdl_member(type, index)->type->is_signed;
}

static gboolean is_plain_header(const TsdlType *type, guint64 id_bits)
{
    return is_structure(type, 2) && has_field(type, 0, "id", id_bits) &&
           has_field(type, 1, "timestamp", 64) && size_of(tsdl_member(type, 0)->type) > 0;
}

/* LTTng's large header, as it is where numbers are aligned. */
static gboolean is_padded_header(const TsdlType *type)
{
    const TsdlType *id = tsdl_member(type, 0)->type, *rest = tsdl_member(type, 1)->type;
    const TsdlType *compact = tsdl_find_type(rest, "compact");
    const TsdlType *extended = tsdl_find_type(rest, "extended");
    return compact && extended && id->bits == 16 && type->alignment == 16 &&
           compact->alignment == 32 && is_integer(tsdl_find_type(compact, "timestamp"), 32) &&
           extended->alignment == 64 && tsdl_find_type(extended, "timestamp")->alignment == 64;
}

static gboolean is_packed_header(const TsdlType *type)
{
    const TsdlType *rest = tsdl_member(type, 1)->type;
    for (guint i = 0; rest->kind == TSDL_VARIANT && i < rest->members->len; i++)
        if (tsdl_member(rest, i)->type->alignment > 8)
            return FALSE;
    return type->alignment <= 8;
}

static gboolean plan_event_header(StreamLayout *stream, const TsdlType *type)
{
    if (!is_structure(type, 2) || !has_field(type, 0, "id", 0))
        return FALSE;
    const TsdlType *id = tsdl_member(type, 0)->type, *rest = tsdl_member(type, 1)->type;
    stream->id_bits = id->bits;
    stream->time_bits = 64;
    stream->escape = G_MAXUINT64;
    if (!is_plain_header(type, 0)) {
        const TsdlType *compact = tsdl_find_type(rest, "compact");
        if (rest->kind != TSDL_VARIANT || rest->members->len != 2 || !is_structure(compact, 1) ||
            !has_field(compact, 0, "timestamp", 0) || (id->bits % 8 && compact->alignment != 1) ||
            !is_plain_header(tsdl_find_type(rest, "extended"), 32))
            return FALSE;
        stream->time_bits = tsdl_member(compact, 0)->type->bits;
        stream->escape = tsdl_find_number(id, "extended", 0);
        if (stream->id_bits + stream->time_bits > 64 || stream->escape + 1 != 1ULL << id->bits)
            return FALSE;
    }
    stream->is_padded = !is_packed_header(type);
    if (stream->id_bits == 0 || stream->id_bits > 32 ||
        (stream->is_padded && !is_padded_header(type)))
        return FALSE;
    guint id_size = (stream->id_bits + 7) / 8;
    stream->event_id =
        (Number){id_size, 64 - 8 * id_size, 0, G_MAXUINT64 >> (64 - stream->id_bits)};
    stream->header_size = (stream->id_bits + stream->time_bits) / 8;
    return (stream->id_bits + stream->time_bits) % 8 == 0;
}

/* An event's layout while its fields are added. */
typedef struct {
    EventLayout *event;
    Part *part; /* the last so far */
    const FieldRule *rules;
    guint found;          /* a bit for each rule */
    const char *previous; /* the last field, if it could be a sequence's length */
    gsize alignment;      /* that the last part's start is known to have */
} Draft;

/* The target of the next rule that asks for this field as `kind`, or 0. */
static guint16 claim(Draft *draft, const char *name, FieldKind kind)
{
    for (guint i = 0; draft->rules && draft->rules[i].name; i++) {
        if (!(draft->found & 1U << i) && draft->rules[i].kind == kind &&
            g_str_equal(draft->rules[i].name, name)) {
            draft->found |= 1U << i;
            return draft->rules[i].offset;
        }
    }
    return 0;
}

static gboolean add_fixed_field(Draft *draft, Part *part, const char *name, const TsdlType *type)
{
    guint16 target;
    if (type->kind == TSDL_INTEGER || (type->kind == TSDL_REAL && type->bits == 64))
        while ((target = claim(draft, name, type->kind == TSDL_REAL ? KIND_REAL : KIND_NUMBER)))
            part->numbers[part->number_count++] = number_at(part->size, type, target);
    if (type->kind == TSDL_ARRAY && type->element->is_text && type->element->bits == 8) {
        if (type->length > LAYOUT_MAX_TEXT)
            return FALSE;
        while ((target = claim(draft, name, KIND_TEXT))) {
            if (type->length == 0)
                G_STRUCT_MEMBER(const char *, &draft->event->prototype, target) = "";
            else
                part->texts[part->text_count++] = (Characters){part->size, type->length, target};
        }
    }
    if (type->kind == TSDL_INTEGER) {
        draft->previous = name;
        part->length = number_at(part->size, type, 0);
    }
    part->size += size_of(type);
    return part->size <= MOST_PART_SIZE;
}

static void begin_part(Draft *draft, gsize alignment)
{
    draft->previous = NULL;
    draft->alignment = alignment;
    draft->part++;
}

/* After a field that varies in size, the padding varies too. */
static void add_padding(Draft *draft, gsize alignment)
{
    if (alignment <= draft->alignment) {
        draft->part->size = tsdl_align(draft->part->size, alignment);
        return;
    }
    draft->part->tail = TAIL_PADDING;
    draft->part->alignment = alignment;
    begin_part(draft, alignment);
}

static gboolean add_field(Draft *draft, const char *name, const TsdlType *type)
{
    if (!tsdl_byte_alignment(type))
        return FALSE;
    add_padding(draft, tsdl_byte_alignment(type));
    Part *part = draft->part;
    if (size_of(type) >= 0)
        return add_fixed_field(draft, part, name, type);
    if (type->kind == TSDL_STRING) {
        part->tail = TAIL_STRING;
        part->tail_target = claim(draft, name, KIND_TEXT);
    } else if (type->kind == TSDL_SEQUENCE && g_strcmp0(type->selector, draft->previous) == 0 &&
               size_of(type->element) > 0 && !type->element->is_text) {
        part->tail = TAIL_SEQUENCE;
        part->element_size = size_of(type->element);
        if (is_integer(type->element, 64))
            part->tail_target = claim(draft, name, KIND_WORDS);
    } else {
        return FALSE;
    }
    begin_part(draft, 1);
    return TRUE;
}

static gboolean add_fields(Draft *draft, const TsdlType *fields)
{
    if (fields && !is_structure(fields, 0))
        return FALSE;
    draft->alignment = draft->event->alignment = fields ? tsdl_byte_alignment(fields) : 1;
    for (guint i = 0; fields && i < fields->members->len; i++)
        if (!add_field(draft, tsdl_member(fields, i)->name, tsdl_member(fields, i)->type))
            return FALSE;
    /* The trace is refused if a field has a type that only the babeltrace2 reader takes. */
    for (guint i = 0; draft->rules && draft->rules[i].name; i++)
        if (!(draft->found & 1U << i) && tsdl_find_type(fields, draft->rules[i].name))
            return FALSE;
    return TRUE;
}

static gboolean has_required_fields(const Draft *draft)
{
    for (guint i = 0; draft->rules && draft->rules[i].name; i++) {
        const FieldRule *rule = &draft->rules[i];
        if (draft->found & 1U << i)
            continue;
        if (!rule->is_optional)
            return FALSE;
        if (rule->kind == KIND_TEXT)
            G_STRUCT_MEMBER(const char *, &draft->event->prototype, rule->offset) = "";
    }
    return draft->rules != NULL;
}

/*
 * An upper bound: each field that varies in size ends a part, and the padding before a field may.
 */
static gsize count_parts(const TsdlType *fields)
{
    gsize count = 1;
    for (guint i = 0; is_structure(fields, 0) && i < fields->members->len; i++)
        count += (size_of(tsdl_member(fields, i)->type) < 0) +
                 (tsdl_member(fields, i)->type->alignment > 8);
    return count;
}

/* A counter's value comes after its texts, and seldom repeats. */
static gssize find_wording(const EventLayout *event)
{
    if (event->prototype.type != EVENT_MARKER || event->prototype.marker.type == MARKER_COUNTER)
        return -1;
    return event->parts->text_count ? event->parts->texts->start : event->parts->size;
}

static gboolean is_simple(const EventLayout *event)
{
    for (guint i = 0; i < event->parts->text_count; i++)
        if (event->parts->texts[i].length != COMM_SIZE)
            return FALSE;
    return event->is_known && event->parts->tail == TAIL_NONE;
}

static void stream_layout_free(void *stream)
{
    for (gsize id = 0; id < LAYOUT_MAX_IDS; id++)
        g_free(((StreamLayout *)stream)->events[id]);
    g_free(stream);
}

/* A trace's layout while its blocks are added. */
typedef struct {
    TraceLayout *layout;
    gboolean is_lttng;
    GHashTable *channels; /* by an event's name, the stream that has it */
} Planner;

static LossKind kind_of_loss(EventType type)
{
    switch (type) {
    case EVENT_SWITCH:
        return LOSS_SCHEDULER;
    case EVENT_MARKER:
    case EVENT_BATCH:
        return LOSS_MARKERS;
    case EVENT_WAIT:
        return LOSS_STACKS;
    default:
        return LOSS_OTHER;
    }
}

static gboolean plan_event(Planner *planner, const TsdlType *block, GError **error)
{
    const char *name = tsdl_find_value(block, "name");
    guint64 id = tsdl_find_number(block, "id", G_MAXUINT64);
    StreamLayout *stream = (StreamLayout *)trace_layout_find_stream(
        planner->layout, tsdl_find_number(block, "stream_id", 0));
    if (!name || !stream || id >= LAYOUT_MAX_IDS || stream->events[id])
        return fail(error,
                    "its metadata has an event without a name, a stream or an id of its own");
    if (planner->is_lttng && !g_str_has_prefix(name, "cvmarkers:"))
        return fail(error, "it has another provider's event, %s", name);
    const StreamLayout *other = g_hash_table_lookup(planner->channels, name);
    if (other && other != stream)
        return fail(error, "it has %s in two channels", name);
    g_hash_table_insert(planner->channels, (void *)name, stream);

    const TsdlType *fields = tsdl_find_type(block, "fields");
    EventLayout *event = cache_lines_new(sizeof *event + count_parts(fields) * sizeof(Part));
    stream->events[id] = event;
    Draft draft = {.event = event,
                   .part = event->parts,
                   .rules = dialect_find(name, planner->is_lttng, &event->prototype)};
    if (tsdl_find_type(block, "context") || !add_fields(&draft, fields) ||
        (event->alignment > 1 && !stream->is_padded))
        return fail(error, "its event %s has padding, a context or an unusual field", name);
    event->is_known = has_required_fields(&draft);
    event->is_simple = is_simple(event);
    event->wording = find_wording(event);
    event->prototype.is_foreign = planner->is_lttng;
    if (draft.rules && stream->loss_kind == LOSS_OTHER)
        stream->loss_kind = kind_of_loss(event->prototype.type);
    return TRUE;
}

static gboolean plan_stream(Planner *planner, const TsdlType *block, GError **error)
{
    if (planner->layout->streams->len == MOST_STREAMS)
        return fail(error, "it has over %d channels", MOST_STREAMS);
    StreamLayout *stream = cache_lines_new(sizeof *stream);
    stream->id = tsdl_find_number(block, "id", 0);
    stream->loss_kind = LOSS_OTHER;
    stream->packet_header_size = planner->layout->header_size;
    g_ptr_array_add(planner->layout->streams, stream);
    if (tsdl_find_type(block, "event.context"))
        return fail(error, "its events have a context");
    if (!plan_event_header(stream, tsdl_find_type(block, "event.header")))
        return fail(error, "its events have an unusual header");
    const Wanted wanted[] = {{"timestamp_begin", &stream->begin},
                             {"timestamp_end", &stream->end},
                             {"content_size", &stream->content_size},
                             {"packet_size", &stream->packet_size},
                             {"packet_seq_num", &stream->sequence_number},
                             {"events_discarded", &stream->discarded},
                             {"cpu_id", &stream->cpu},
                             {0}};
    return find_numbers(tsdl_find_type(block, "packet.context"), wanted,
                        &stream->packet_header_size, error);
}

static gboolean plan_trace(Planner *planner, const TsdlType *block, GError **error)
{
    TraceLayout *layout = planner->layout;
    const TsdlType *header = tsdl_find_type(block, "packet.header");
    const char *digit = tsdl_find_value(block, "uuid");
    if (G_BYTE_ORDER != G_LITTLE_ENDIAN || g_strcmp0(tsdl_find_value(block, "byte_order"), "le"))
        return fail(error, "it or this machine is not little-endian");
    if (layout->header_size || !digit || !g_uuid_string_is_valid(digit) ||
        !is_structure(header, 4) || !has_field(header, 0, "magic", 32) ||
        size_of(tsdl_member(header, 1)->type) != UUID_SIZE)
        return fail(error, "its packets have an unusual header");
    guint8 *byte = mempcpy(layout->signature, &(guint32){PACKET_MAGIC}, sizeof(guint32));
    for (; *digit; digit += 2) {
        digit += *digit == '-';
        *byte++ = g_ascii_xdigit_value(digit[0]) << 4 | g_ascii_xdigit_value(digit[1]);
    }
    const Wanted wanted[] = {
        {"stream_id", &layout->stream_id}, {"stream_instance_id", &layout->instance}, {0}};
    return find_numbers(header, wanted, &layout->header_size, error);
}

static gboolean check_clock(G_GNUC_UNUSED Planner *planner, const TsdlType *block, GError **error)
{
    const guint64 second = 1000000000;
    return tsdl_find_number(block, "freq", second) == second ||
           fail(error, "its clock does not count nanoseconds");
}

static gboolean check_tracer(Planner *planner, const TsdlType *block, GError **error)
{
    const char *name = tsdl_find_value(block, "tracer_name");
    planner->is_lttng = g_strcmp0(name, "lttng-ust") == 0;
    return planner->is_lttng || g_strcmp0(name, "cvviz") == 0 ||
           fail(error, "neither cvviz nor LTTng-UST wrote it");
}

static gboolean plan_blocks(Planner *planner, const Schema *schema, GError **error)
{
    static const struct {
        const char *name;
        gboolean (*plan)(Planner *planner, const TsdlType *block, GError **error);
        gboolean is_required;
    } steps[] = {{"env", check_tracer, TRUE},
                 {"clock", check_clock, TRUE},
                 {"trace", plan_trace, TRUE},
                 {"stream", plan_stream, TRUE},
                 {"event", plan_event, FALSE}};
    for (gsize step = 0; step < G_N_ELEMENTS(steps); step++) {
        gboolean is_missing = steps[step].is_required;
        for (guint i = 0; i < schema->blocks->len; i++) {
            const TsdlMember *block = &g_array_index(schema->blocks, TsdlMember, i);
            if (!g_str_equal(block->name, steps[step].name))
                continue;
            if (!steps[step].plan(planner, block->type, error))
                return FALSE;
            is_missing = FALSE;
        }
        if (is_missing)
            return fail(error, "its metadata has no %s block", steps[step].name);
    }
    return TRUE;
}

TraceLayout *trace_layout_new(const char *metadata, GError **error)
{
    g_autoptr(Schema) schema = schema_parse(metadata, error);
    if (!schema)
        return NULL;
    g_autoptr(GHashTable) channels = g_hash_table_new(g_str_hash, g_str_equal);
    Planner planner = {.layout = g_new0(TraceLayout, 1), .channels = channels};
    planner.layout->streams = g_ptr_array_new_with_free_func(stream_layout_free);
    if (!plan_blocks(&planner, schema, error))
        g_clear_pointer(&planner.layout, trace_layout_free);
    return planner.layout;
}

void trace_layout_free(TraceLayout *layout)
{
    if (layout)
        g_ptr_array_unref(layout->streams);
    g_free(layout);
}

const StreamLayout *trace_layout_find_stream(const TraceLayout *layout, guint64 id)
{
    for (guint i = 0; i < layout->streams->len; i++)
        if (((StreamLayout *)layout->streams->pdata[i])->id == id)
            return layout->streams->pdata[i];
    return NULL;
}
