#include "service.h"

#include <unistd.h>

#include "viewer/format/command.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"

struct Service {
    Control *control;
    GArray *stoppers; /* the clients that wait for the end */
};

Service *service_open(const Destination *destination, GError **error)
{
    Control *control = control_open(destination->path, error);
    if (!control)
        return NULL;
    Service *service = g_new(Service, 1);
    *service = (Service){control, g_array_new(FALSE, FALSE, sizeof(int))};
    return service;
}

void service_free(Service *service)
{
    if (!service)
        return;
    control_free(service->control);
    g_array_unref(service->stoppers);
    g_free(service);
}

static void put_text(GVariantDict *reply, const char *key, const char *text)
{
    if (text)
        g_variant_dict_insert(reply, key, "^ay", text);
}

static void put_number(GVariantDict *reply, const char *key, gint64 number)
{
    g_variant_dict_insert(reply, key, "x", number);
}

static void put_warnings(GVariantDict *reply, const GPtrArray *warnings)
{
    g_variant_dict_insert_value(
        reply, "warnings",
        g_variant_new_bytestring_array((const char *const *)warnings->pdata, warnings->len));
}

void service_describe(GVariantDict *reply, const char *directory, const Manifest *manifest)
{
    enum { LONGEST_COMMAND = 4096 };
    g_autofree char *line = command_quote(manifest->command);
    g_autofree char *command = g_strndup(line, LONGEST_COMMAND);
    put_text(reply, "directory", directory);
    put_text(reply, "state",
             manifest->finished  ? "finished"
             : manifest->failure ? "failed"
                                 : "unfinished");
    put_text(reply, "failure", manifest->failure);
    put_text(reply, "command", command);
    put_text(reply, "capture", manifest->capture);
    put_number(reply, "bytes", (gint64)directory_size(directory));
    if (manifest->ring_size)
        put_number(reply, "ring_bytes", (gint64)manifest->ring_size);
    if (manifest->finished)
        put_number(reply, "kept_ns", manifest->duration);
    if (manifest->finished && manifest->exit_status >= 0)
        put_number(reply, "exit_status", manifest->exit_status);
    put_warnings(reply, manifest->warnings);
}

static GVariant *describe(const ServiceContext *context, gboolean is_running, const GError *failure)
{
    g_auto(GVariantDict) reply = G_VARIANT_DICT_INIT(NULL);
    FlightStatus ring =
        context->flight ? flight_status(context->flight) : (FlightStatus){.since = context->start};
    service_describe(&reply, context->destination->path, context->manifest);
    if (is_running) {
        put_text(&reply, "state", failure ? "failed" : "recording");
        put_number(&reply, "recorder_pid", getpid());
        put_number(&reply, "elapsed_ns", clock_now() - context->start);
        put_number(&reply, "kept_ns", clock_now() - ring.since);
    }
    if (context->program)
        put_number(&reply, "pid", context->program);
    if (context->flight)
        put_number(&reply, "snapshots", ring.snapshots);
    put_number(&reply, "lost_events", (gint64)ctf_writer_lost(context->writer, STREAM_SCHEDULER));
    put_number(&reply, "lost_stacks", (gint64)ctf_writer_lost(context->writer, STREAM_STACKS));
    put_text(&reply, "failure", failure ? failure->message : NULL);

    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    g_ptr_array_extend(warnings, context->manifest->warnings, NULL, NULL);
    if (ring.notice)
        g_ptr_array_add(warnings, (void *)ring.notice);
    put_warnings(&reply, warnings);
    return g_variant_dict_end(&reply);
}

static void reply_with_snapshot(int client, const char *directory, const GPtrArray *warnings,
                                const GError *failure)
{
    g_auto(GVariantDict) reply = G_VARIANT_DICT_INIT(NULL);
    put_text(&reply, "directory", directory);
    put_text(&reply, "failure", failure ? failure->message : NULL);
    if (warnings)
        put_warnings(&reply, warnings);
    control_reply(client, g_variant_dict_end(&reply));
}

/* Takes `reason`. */
static void refuse(int client, char *reason)
{
    reply_with_snapshot(client, NULL, NULL, &(GError){.message = reason});
    g_free(reason);
}

static gboolean asks_for(GVariant *request, const char *wanted)
{
    const char *verb;
    return g_variant_lookup(request, "verb", "&s", &verb) && g_str_equal(verb, wanted);
}

static void take_snapshot(const ServiceContext *context, GVariant *request, int client)
{
    const char *wanted = NULL;
    g_variant_lookup(request, "output", "^&ay", &wanted);
    if (context->flight)
        flight_ask_for_snapshot(context->flight, wanted, reply_with_snapshot, client,
                                asks_for(request, "snapshot"));
    else
        refuse(client, g_strdup_printf("%s was started without --ring, so it keeps everything and "
                                       "has no snapshots. cvviz view opens it as it is so far.",
                                       context->destination->path));
}

gboolean service_answer(Service *service, const ServiceContext *context)
{
    int client;
    for (GVariant *request; (request = control_receive(service->control, &client));
         g_variant_unref(request)) {
        if (asks_for(request, "status"))
            control_reply(client, describe(context, TRUE, ctf_writer_failure(context->writer)));
        else if (asks_for(request, "snapshot") || asks_for(request, "copy"))
            take_snapshot(context, request, client);
        else if (asks_for(request, "stop"))
            g_array_append_val(service->stoppers, client);
        else
            refuse(client, g_strdup("the recorder is of another version of cvviz"));
    }
    return service->stoppers->len > 0;
}

void service_close(Service *service, const ServiceContext *context, const GError *failure)
{
    int client;
    for (GVariant *request; (request = control_receive(service->control, &client));
         g_variant_unref(request)) {
        if (asks_for(request, "snapshot") || asks_for(request, "copy"))
            refuse(client, g_strdup_printf("the recording has just ended, and is in %s",
                                           context->destination->path));
        else
            g_array_append_val(service->stoppers, client);
    }
    g_clear_pointer(&service->control, control_free);
    for (guint i = 0; i < service->stoppers->len; i++)
        control_reply(g_array_index(service->stoppers, int, i), describe(context, FALSE, failure));
    g_array_set_size(service->stoppers, 0);
}
