#include "events.h"

#include "libcvmarkers/providers/providers.h"

#define TRACE_NAME "cvmarkers-timeline"

enum { STATES_STREAM, MARKERS_STREAM, STREAMS };
enum { EVENTS_IN_PACKET = 1 << 15 };
typedef enum { NUMBER, TEXT, REAL } Kind;

typedef struct {
    const char *name;
    Kind kind;
} Field;

typedef union {
    gint64 number;
    const char *text;
    double real;
} Value;

/* clang-format off */
#define COMMON_FIELDS {"start_ns", NUMBER}, {"duration_ns", NUMBER}, {"pid", NUMBER}, {"tid", NUMBER}, {"thread", NUMBER}
#define COMMON_VALUES(start, duration, task) \
    {start}, {duration}, {(task)->process ? (task)->process->pid : 0}, {(task)->tid}, {(task)->number}

static const Field segment_fields[] = {COMMON_FIELDS, {"name", TEXT}, {"state", TEXT}, {"core", NUMBER},
    {"api", TEXT}, {"object", TEXT}, {"cause", TEXT}, {"other_tid", NUMBER}, {0}};
#define MARKER_FIELDS COMMON_FIELDS, {"provider", TEXT}, {"guid", TEXT}, {"series", TEXT}, \
    {"category", NUMBER}, {"importance", TEXT}, {"text", TEXT}, {"open", NUMBER}, \
    {"cut", NUMBER}
static const Field marker_fields[] = {MARKER_FIELDS, {0}};
static const Field counter_fields[] = {MARKER_FIELDS, {"value", REAL}, {0}};
static const Field flow_fields[] = {MARKER_FIELDS, {"receiver_tid", NUMBER}, {0}};
static const Field loss_fields[] = {{"count", NUMBER}, {0}};
/* clang-format on */

typedef struct {
    bt_event_class *class;
    const Field *fields;
    int stream;
} EventClass;

typedef struct {
    bt_packet *open; /* NULL between packets */
    int events;
} Packet;

struct Events {
    bt_self_message_iterator *iterator;
    const Merge *merge;
    GQueue *queue;
    bt_stream *streams[STREAMS];
    Packet packets[STREAMS];
    EventClass segment, markers[MARKER_TYPES], losses[STREAMS];
};

/* babeltrace2's calls fail only when memory runs out, which is fatal in viewer/ anyway. */
static EventClass add_class(Events *events, int stream, const char *name, const Field *fields)
{
    bt_stream_class *stream_class = bt_stream_borrow_class(events->streams[stream]);
    bt_trace_class *trace_class = bt_stream_class_borrow_trace_class(stream_class);
    bt_field_class *payload = bt_field_class_structure_create(trace_class);
    for (const Field *field = fields; field->name; field++) {
        bt_field_class *member = field->kind == TEXT ? bt_field_class_string_create(trace_class)
                                 : field->kind == REAL
                                     ? bt_field_class_real_double_precision_create(trace_class)
                                     : bt_field_class_integer_signed_create(trace_class);
        bt_field_class_structure_append_member(payload, field->name, member);
        bt_field_class_put_ref(member);
    }
    bt_event_class *class = bt_event_class_create(stream_class);
    bt_event_class_set_name(class, name);
    bt_event_class_set_payload_field_class(class, payload);
    bt_field_class_put_ref(payload);
    bt_event_class_put_ref(class); /* The stream class keeps it. */
    return (EventClass){class, fields, stream};
}

static bt_clock_class *make_clock(bt_self_component *component, const bt_clock_class *model)
{
    bt_clock_class *clock = bt_clock_class_create(component);
    bt_clock_class_set_name(clock, "monotonic");
    if (model) {
        int64_t seconds;
        uint64_t cycles;
        bt_clock_class_get_offset(model, &seconds, &cycles);
        guint64 frequency = bt_clock_class_get_frequency(model);
        bt_clock_class_set_offset(
            clock, seconds,
            frequency == 1000000000 ? cycles : (guint64)((double)cycles * 1e9 / (double)frequency));
        bt_clock_class_set_origin_is_unix_epoch(clock, bt_clock_class_origin_is_unix_epoch(model));
    }
    return clock;
}

static void make_streams(Events *events, const bt_clock_class *model)
{
    static const char *const names[STREAMS] = {"states", "markers"};
    bt_self_component *component = bt_self_message_iterator_borrow_component(events->iterator);
    bt_clock_class *clock = make_clock(component, model);
    bt_trace_class *trace_class = bt_trace_class_create(component);
    bt_trace *trace = bt_trace_create(trace_class);
    bt_trace_set_name(trace, TRACE_NAME);
    /*
     * babeltrace2 2.1.1 writes CTF 2 that it cannot read if two stream classes share a clock, or if
     * packets have no times.
     */
    bt_stream_class *class = bt_stream_class_create(trace_class);
    bt_stream_class_set_default_clock_class(class, clock);
    bt_stream_class_set_supports_packets(class, BT_TRUE, BT_TRUE, BT_TRUE);
    for (int i = 0; i < STREAMS; i++) {
        events->streams[i] = bt_stream_create(class, trace);
        bt_stream_set_name(events->streams[i], names[i]);
    }
    bt_stream_class_put_ref(class);
    bt_trace_put_ref(trace);
    bt_trace_class_put_ref(trace_class);
    bt_clock_class_put_ref(clock);
}

Events *events_new(bt_self_message_iterator *iterator, const bt_clock_class *model,
                   const Merge *merge, GQueue *queue)
{
    Events *events = g_new(Events, 1);
    *events = (Events){.iterator = iterator, .merge = merge, .queue = queue};
    make_streams(events, model);
    events->segment = add_class(events, STATES_STREAM, "segment", segment_fields);
    for (int type = 0; type < MARKER_TYPES; type++)
        events->markers[type] = add_class(events, MARKERS_STREAM, marker_type_names[type],
                                          type == MARKER_COUNTER ? counter_fields
                                          : type == MARKER_FLOW  ? flow_fields
                                                                 : marker_fields);
    EventClass loss = add_class(events, STATES_STREAM, "lost", loss_fields);
    for (int i = 0; i < STREAMS; i++) {
        events->losses[i] = (EventClass){loss.class, loss.fields, i};
        g_queue_push_tail(queue, bt_message_stream_beginning_create(iterator, events->streams[i]));
    }
    return events;
}

void events_free(Events *events)
{
    for (int i = 0; events && i < STREAMS; i++) {
        bt_packet_put_ref(events->packets[i].open);
        bt_stream_put_ref(events->streams[i]);
    }
    g_free(events);
}

static guint64 present(const Events *events)
{
    return events->merge->origin + events->merge->now;
}

static void end_packet(Events *events, Packet *packet)
{
    if (packet->open)
        g_queue_push_tail(events->queue, bt_message_packet_end_create_with_default_clock_snapshot(
                                             events->iterator, packet->open, present(events)));
    bt_packet_put_ref(packet->open);
    *packet = (Packet){0};
}

static bt_packet *packet_for_event(Events *events, int stream)
{
    Packet *packet = &events->packets[stream];
    if (packet->events == EVENTS_IN_PACKET)
        end_packet(events, packet);
    if (packet->events++ == 0) {
        packet->open = bt_packet_create(events->streams[stream]);
        g_queue_push_tail(events->queue,
                          bt_message_packet_beginning_create_with_default_clock_snapshot(
                              events->iterator, packet->open, present(events)));
    }
    return packet->open;
}

static void add(Events *events, const EventClass *class, const Value *values)
{
    bt_message *message = bt_message_event_create_with_packet_and_default_clock_snapshot(
        events->iterator, class->class, packet_for_event(events, class->stream), present(events));
    bt_field *payload = bt_event_borrow_payload_field(bt_message_event_borrow_event(message));
    for (guint64 i = 0; class->fields[i].name; i++) {
        bt_field *field = bt_field_structure_borrow_member_field_by_index(payload, i);
        if (class->fields[i].kind == TEXT)
            bt_field_string_set_value(field, values[i].text);
        else if (class->fields[i].kind == REAL)
            bt_field_real_double_precision_set_value(field, values[i].real);
        else
            bt_field_integer_signed_set_value(field, values[i].number);
    }
    g_queue_push_tail(events->queue, message);
}

void events_add_segment(Events *events, const Task *task, Interval time, const Segment *segment)
{
    const Merge *merge = events->merge;
    const Task *other = segment->other ? merge->tasks.threads->pdata[segment->other - 1] : NULL;
    add(events, &events->segment,
        (Value[]){COMMON_VALUES(time.from, time.to - time.from, task),
                  {.text = task->name},
                  {.text = state_names[segment->state]},
                  {segment->core},
                  {.text = string_pool_get(&merge->strings,
                                           sites_get(&merge->sites, segment->site)->api)},
                  {.text = string_pool_get(&merge->strings,
                                           sites_object(&merge->sites, segment->site)->name)},
                  {.text = segment->cause ? cause_names[segment->cause] : ""},
                  {other ? other->tid : 0}});
}

void events_add_marker(Events *events, const Marker *marker, const char *provider)
{
    const StringPool *strings = &events->merge->strings;
    const Channel *channel = &g_array_index(events->merge->channels, Channel, marker->channel);
    const Task *task = events->merge->tasks.threads->pdata[channel->thread];
    const Task *receiver = marker->type == MARKER_FLOW && marker->receiver
                               ? events->merge->tasks.threads->pdata[marker->receiver - 1]
                               : NULL;
    Value last = receiver                         ? (Value){receiver->tid}
                 : marker->type == MARKER_COUNTER ? (Value){.real = marker->value}
                                                  : (Value){0};
    add(events, &events->markers[marker->type],
        (Value[]){COMMON_VALUES(marker->start, marker->duration, task),
                  {.text = provider},
                  {.text = string_pool_get(strings, channel->guid)},
                  {.text = string_pool_get(strings, channel->series)},
                  {marker->category},
                  {.text = cv_importance_name(marker->importance)},
                  {.text = string_pool_get(strings, marker->text)},
                  {marker->is_open},
                  {marker->is_cut},
                  last});
}

void events_add_loss(Events *events, const LossEvent *loss)
{
    add(events, &events->losses[loss->kind == LOSS_MARKERS ? MARKERS_STREAM : STATES_STREAM],
        (Value[]){{(gint64)loss->count}});
}

void events_end(Events *events)
{
    for (int i = 0; i < STREAMS; i++) {
        end_packet(events, &events->packets[i]);
        g_queue_push_tail(events->queue,
                          bt_message_stream_end_create(events->iterator, events->streams[i]));
    }
}

gboolean events_begin_stream(const bt_message *message)
{
    if (bt_message_get_type(message) != BT_MESSAGE_TYPE_STREAM_BEGINNING)
        return FALSE;
    const bt_trace *trace =
        bt_stream_borrow_trace_const(bt_message_stream_beginning_borrow_stream_const(message));
    return g_strcmp0(bt_trace_get_name(trace), TRACE_NAME) == 0;
}
