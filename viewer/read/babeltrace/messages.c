#include "messages.h"

#include <string.h>

#include "viewer/read/dialect.h"
#include "viewer/read/translator.h"
#include "viewer/read/unread.h"
#include "viewer/read/user-events.h"

#define SECOND G_GUINT64_CONSTANT(1000000000)

typedef enum { AS_UNSIGNED, AS_SIGNED, AS_TEXT, AS_REAL, AS_WORDS, AS_NOTHING } Access;

typedef struct {
    guint64 index;
    gsize offset;
    Access access;
} Member;

/* How to decode one event class, worked out at its first event. */
typedef struct {
    gboolean is_known;
    Event prototype;
    Member members[DIALECT_MAX_FIELDS];
    int member_count;
    Member cpu;              /* in the packet's context */
    Member target_cpu;       /* of another tool's wake-up */
    guint64 *unread;         /* counts the events of a class that is left out, or is NULL */
    Translator *translator;  /* for another tool's class */
    UserEvents *user_events; /* for a class that is shown as messages */
    guint64 frequency;
} Plan;

struct MessageReader {
    GHashTable *plans;    /* by event class, of which it holds a reference */
    GHashTable *channels; /* by trace and event name, the stream class that delivered it first */
    GHashTable *cpus;     /* by stream that has not ended, the CPU of its packets */
    SymbolFiles *symbols;
    Coverage *coverage;
    Unread *unread;
    GArray *words; /* the last event's sequence */
};

static void plan_free(void *plan)
{
    user_events_free(((Plan *)plan)->user_events);
    translator_free(((Plan *)plan)->translator);
    g_free(plan);
}

MessageReader *message_reader_new(SymbolFiles *symbols, Coverage *coverage)
{
    MessageReader *reader = g_new(MessageReader, 1);
    reader->plans =
        g_hash_table_new_full(NULL, NULL, (GDestroyNotify)bt_event_class_put_ref, plan_free);
    reader->channels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    reader->cpus = g_hash_table_new(NULL, NULL);
    reader->symbols = symbols;
    reader->coverage = coverage;
    reader->unread = unread_new();
    reader->words = g_array_new(FALSE, FALSE, sizeof(guint64));
    return reader;
}

void message_reader_free(MessageReader *reader)
{
    if (!reader)
        return;
    g_hash_table_unref(reader->plans);
    g_hash_table_unref(reader->channels);
    g_hash_table_unref(reader->cpus);
    unread_free(reader->unread);
    g_array_unref(reader->words);
    g_free(reader);
}

static gboolean is_words(const bt_field_class *field)
{
    return bt_field_class_type_is(bt_field_class_get_type(field), BT_FIELD_CLASS_TYPE_ARRAY) &&
           bt_field_class_get_type(bt_field_class_array_borrow_element_field_class_const(field)) ==
               BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER;
}

static Access access_for(const bt_field_class *field, FieldKind kind)
{
    bt_field_class_type type = bt_field_class_get_type(field);
    if (kind == KIND_REAL)
        return type == BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL ? AS_REAL : AS_NOTHING;
    if (kind == KIND_WORDS)
        return is_words(field) ? AS_WORDS : AS_NOTHING;
    if (kind == KIND_TEXT)
        return type == BT_FIELD_CLASS_TYPE_STRING ? AS_TEXT : AS_NOTHING;
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return AS_SIGNED;
    return bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER) ? AS_UNSIGNED
                                                                              : AS_NOTHING;
}

static Member find_member(const bt_field_class *structure, const FieldRule *rule)
{
    for (guint64 i = 0; structure && i < bt_field_class_structure_get_member_count(structure);
         i++) {
        const bt_field_class_structure_member *member =
            bt_field_class_structure_borrow_member_by_index_const(structure, i);
        if (g_str_equal(bt_field_class_structure_member_get_name(member), rule->name))
            return (Member){
                i, rule->offset,
                access_for(bt_field_class_structure_member_borrow_field_class_const(member),
                           rule->kind)};
    }
    return (Member){.access = AS_NOTHING};
}

static Member find_cpu(const bt_stream_class *class)
{
    return find_member(bt_stream_class_borrow_packet_context_field_class_const(class),
                       &(FieldRule){.name = "cpu_id"});
}

/* Returns the channel that delivered this event first, or NULL. */
static const bt_stream_class *first_channel(const MessageReader *reader,
                                            const bt_stream_class *channel, const char *name,
                                            gboolean claims)
{
    g_autofree char *key =
        g_strdup_printf("%p %s", (void *)bt_stream_class_borrow_trace_class_const(channel), name);
    if (claims && !g_hash_table_contains(reader->channels, key))
        g_hash_table_insert(reader->channels, g_strdup(key), (void *)channel);
    return g_hash_table_lookup(reader->channels, key);
}

static Plan *leave_out(const MessageReader *reader, Plan *plan, const Tracer *tracer,
                       const char *name)
{
    plan->unread = tracer->is_foreign ? unread_counter(reader->unread, name) : NULL;
    return plan;
}

static Plan *plan_new(const MessageReader *reader, const bt_event *source)
{
    Plan *plan = g_new0(Plan, 1);
    const bt_event_class *class = bt_event_borrow_class_const(source);
    const bt_stream_class *stream = bt_event_class_borrow_stream_class_const(class);
    const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(stream);
    const char *name = bt_event_class_get_name(class);
    Tracer tracer = tracer_of(bt_stream_borrow_trace_const(bt_event_borrow_stream_const(source)));
    const FieldRule *rule = dialect_find(name, tracer.is_foreign, &plan->prototype);
    if (!rule && tracer.is_user_space && (plan->user_events = user_events_new(class))) {
        static const FieldRule none = {0};
        rule = &none;
        plan->prototype.type = EVENT_MARKER;
    }
    if (!rule || !clock)
        return leave_out(reader, plan, &tracer, name);
    /* An event that is enabled in two channels arrives twice. */
    if (first_channel(reader, stream, name, TRUE) != stream) {
        if (plan->prototype.type != EVENT_SWITCH || !translator_finds_stacks(source))
            return plan;
        plan->prototype.type = EVENT_SWITCH_STACKS;
    }

    for (; rule->name; rule++) {
        Member member = find_member(bt_event_class_borrow_payload_field_class_const(class), rule);
        if (member.access != AS_NOTHING)
            plan->members[plan->member_count++] = member;
        else if (!rule->is_optional)
            return leave_out(reader, plan, &tracer, name);
        else if (rule->kind == KIND_TEXT)
            G_STRUCT_MEMBER(const char *, &plan->prototype, rule->offset) = "";
    }
    plan->prototype.is_foreign = tracer.is_foreign;
    plan->cpu = find_cpu(stream);
    plan->target_cpu = find_member(reader->coverage && plan->prototype.type == EVENT_WAKEUP
                                       ? bt_event_class_borrow_payload_field_class_const(class)
                                       : NULL,
                                   &(FieldRule){.name = "target_cpu"});
    if (reader->coverage && plan->prototype.type == EVENT_SWITCH)
        coverage_choose_channel(reader->coverage, bt_stream_class_get_id(stream));
    if (tracer.is_foreign)
        plan->translator = translator_new(&tracer, source, reader->symbols);
    plan->frequency = bt_clock_class_get_frequency(clock);
    plan->is_known = TRUE;
    return plan;
}

static gint64 read_number(const bt_field *structure, const Member *member)
{
    const bt_field *field =
        bt_field_structure_borrow_member_field_by_index_const(structure, member->index);
    return member->access == AS_SIGNED ? bt_field_integer_signed_get_value(field)
                                       : (gint64)bt_field_integer_unsigned_get_value(field);
}

/* babeltrace2 2.0.4 reuses fields, and an empty one still has the text of an earlier event. */
static const char *read_text(const bt_field *structure, const Member *member)
{
    const bt_field *field =
        bt_field_structure_borrow_member_field_by_index_const(structure, member->index);
    return bt_field_string_get_length(field) > 0 ? bt_field_string_get_value(field) : "";
}

static Words read_words(GArray *words, const bt_field *structure, const Member *member)
{
    const bt_field *field =
        bt_field_structure_borrow_member_field_by_index_const(structure, member->index);
    g_array_set_size(words, bt_field_array_get_length(field));
    for (guint i = 0; i < words->len; i++)
        g_array_index(words, guint64, i) = bt_field_integer_unsigned_get_value(
            bt_field_array_borrow_element_field_by_index_const(field, i));
    return (Words){words->data, words->len};
}

static gint64 read_time(const bt_clock_snapshot *snapshot, guint64 frequency)
{
    guint64 value = bt_clock_snapshot_get_value(snapshot);
    if (frequency == SECOND)
        return (gint64)value;
    return (gint64)(value / frequency * SECOND) +
           (gint64)((double)(value % frequency) * SECOND / (double)frequency);
}

static gboolean decode_event(MessageReader *reader, const bt_message *message, Event *event)
{
    const bt_event *source = bt_message_event_borrow_event_const(message);
    const bt_event_class *class = bt_event_borrow_class_const(source);
    Plan *plan = g_hash_table_lookup(reader->plans, class);
    if (!plan) {
        plan = plan_new(reader, source);
        bt_event_class_get_ref(class);
        g_hash_table_insert(reader->plans, (void *)class, plan);
    }
    if (plan->unread)
        ++*plan->unread;
    if (!plan->is_known)
        return FALSE;

    *event = plan->prototype;
    event->time =
        read_time(bt_message_event_borrow_default_clock_snapshot_const(message), plan->frequency);
    event->cpu = plan->cpu.access == AS_NOTHING
                     ? -1
                     : (int)read_number(bt_packet_borrow_context_field_const(
                                            bt_event_borrow_packet_const(source)),
                                        &plan->cpu);
    const bt_field *payload = bt_event_borrow_payload_field_const(source);
    for (const Member *member = plan->members; member < plan->members + plan->member_count;
         member++) {
        if (member->access == AS_TEXT)
            G_STRUCT_MEMBER(const char *, event, member->offset) = read_text(payload, member);
        else if (member->access == AS_WORDS)
            G_STRUCT_MEMBER(Words, event, member->offset) =
                read_words(reader->words, payload, member);
        else if (member->access == AS_REAL)
            G_STRUCT_MEMBER(double, event, member->offset) =
                bt_field_real_double_precision_get_value(
                    bt_field_structure_borrow_member_field_by_index_const(payload, member->index));
        else
            G_STRUCT_MEMBER(gint64, event, member->offset) = read_number(payload, member);
    }
    if (plan->target_cpu.access != AS_NOTHING)
        coverage_note_target(reader->coverage, read_number(payload, &plan->target_cpu),
                             event->time);
    if (plan->user_events)
        user_events_decode(plan->user_events, source, &event->marker);
    else if (plan->translator)
        translator_complete(plan->translator, source, event);
    return TRUE;
}

static LossKind kind_of_loss(const MessageReader *reader, const bt_stream_class *class)
{
    for (guint64 i = 0; i < bt_stream_class_get_event_class_count(class); i++) {
        Event event;
        const char *name =
            bt_event_class_get_name(bt_stream_class_borrow_event_class_by_index_const(class, i));
        if (!dialect_find(name, TRUE, &event))
            continue;
        const bt_stream_class *used =
            event.type == EVENT_SWITCH ? first_channel(reader, class, name, FALSE) : NULL;
        if (event.type == EVENT_SWITCH)
            return !used || used == class ? LOSS_SCHEDULER : LOSS_OTHER;
        if (event.type == EVENT_MARKER || event.type == EVENT_BATCH)
            return LOSS_MARKERS;
        if (event.type == EVENT_WAIT)
            return LOSS_STACKS;
    }
    return LOSS_OTHER;
}

static void note_packet(MessageReader *reader, const bt_packet *packet)
{
    const bt_stream *stream = bt_packet_borrow_stream_const(packet);
    Member member = find_cpu(bt_stream_borrow_class_const(stream));
    gint64 cpu = member.access == AS_NOTHING
                     ? -1
                     : read_number(bt_packet_borrow_context_field_const(packet), &member);
    if (cpu >= 0 && cpu <= G_MAXINT16)
        g_hash_table_insert(reader->cpus, (void *)stream, GINT_TO_POINTER(cpu));
}

/*
 * A loss comes between packets, and takes the CPU of the one before. Before the first packet, only
 * the number that ends the file's name tells the CPU.
 */
static int cpu_of_stream(const MessageReader *reader, const bt_stream *stream)
{
    void *known;
    if (g_hash_table_lookup_extended(reader->cpus, stream, NULL, &known))
        return GPOINTER_TO_INT(known);
    const char *name = bt_stream_get_name(stream);
    const char *suffix = name ? strrchr(name, '_') : NULL;
    guint64 cpu;
    return suffix && g_ascii_string_to_unsigned(suffix + 1, 10, 0, G_MAXINT16, &cpu, NULL)
               ? (int)cpu
               : -1;
}

/* `count` is NULL if the trace has none. */
static void make_loss(const MessageReader *reader, Event *event, const bt_stream *stream,
                      const bt_clock_snapshot *from, const bt_clock_snapshot *to,
                      const uint64_t *count)
{
    guint64 frequency =
        bt_clock_class_get_frequency(bt_clock_snapshot_borrow_clock_class_const(from));
    *event =
        (Event){.type = EVENT_LOSS,
                .cpu = cpu_of_stream(reader, stream),
                .time = read_time(from, frequency),
                .loss = {kind_of_loss(reader, bt_stream_borrow_class_const(stream)),
                         read_time(to, frequency), count ? *count : 1, .is_uncounted = !count}};
}

static gboolean decode_discarded_events(const MessageReader *reader, const bt_message *message,
                                        Event *event)
{
    const bt_stream *stream = bt_message_discarded_events_borrow_stream_const(message);
    if (!bt_stream_class_discarded_events_have_default_clock_snapshots(
            bt_stream_borrow_class_const(stream)))
        return FALSE;
    uint64_t count;
    gboolean has_count = bt_message_discarded_events_get_count(message, &count) ==
                         BT_PROPERTY_AVAILABILITY_AVAILABLE;
    make_loss(reader, event, stream,
              bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(message),
              bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message),
              has_count ? &count : NULL);
    return TRUE;
}

static gboolean decode_discarded_packets(const MessageReader *reader, const bt_message *message,
                                         Event *event)
{
    const bt_stream *stream = bt_message_discarded_packets_borrow_stream_const(message);
    if (!bt_stream_class_discarded_packets_have_default_clock_snapshots(
            bt_stream_borrow_class_const(stream)))
        return FALSE;
    make_loss(reader, event, stream,
              bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(message),
              bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message), NULL);
    return TRUE;
}

gboolean message_reader_decode(MessageReader *reader, const bt_message *message, Event *event)
{
    switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT:
        return decode_event(reader, message, event);
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
        return decode_discarded_events(reader, message, event);
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
        return decode_discarded_packets(reader, message, event);
    case BT_MESSAGE_TYPE_PACKET_BEGINNING:
        note_packet(reader, bt_message_packet_beginning_borrow_packet_const(message));
        return FALSE;
    case BT_MESSAGE_TYPE_STREAM_END:
        g_hash_table_remove(reader->cpus, bt_message_stream_end_borrow_stream_const(message));
        return FALSE;
    default:
        return FALSE;
    }
}

char *message_reader_describe_unread(const MessageReader *reader)
{
    return unread_describe(reader->unread);
}
