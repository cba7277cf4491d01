#include "remote.h"

#include <stdlib.h>

#include "arguments.h"
#include "console.h"
#include "viewer/format/error.h"
#include "viewer/record/control/service.h"
#include "viewer/record/program/caller.h"

gboolean remote_parse(int argc, char **argv, const char *help, const GOptionEntry *entries,
                      const char **directory, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new("[DIR]");
    g_option_context_set_summary(context, help);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!arguments_parse(context, &argc, &argv, 1, error))
        return FALSE;
    *directory = argc > 1 ? argv[1] : NULL;
    /* A recorder that was started under sudo is the caller's too. */
    if (!caller_used_sudo())
        return TRUE;
    g_autofree char *user = caller_leave_sudo(error);
    return user != NULL;
}

const char *remote_text(GVariant *reply, const char *key)
{
    const char *text = NULL;
    g_variant_lookup(reply, key, "^&ay", &text);
    return text;
}

static GVariant *make_request(const char *verb, const char *output)
{
    g_auto(GVariantDict) request = G_VARIANT_DICT_INIT(NULL);
    g_variant_dict_insert(&request, "verb", "s", verb);
    if (output)
        g_variant_dict_insert(&request, "output", "^ay", output);
    return g_variant_dict_end(&request);
}

static gboolean is_absent(const GError *failure)
{
    return g_error_matches(failure, CV_ERROR, CV_ERROR_NOT_FOUND);
}

static GVariant *read_manifest(const char *directory, GError **error)
{
    g_autofree char *path = realpath(directory, NULL);
    if (!path || !manifest_exists(path)) {
        fail(error, "%s is not a recording that you can read", directory);
        return NULL;
    }
    g_autoptr(Manifest) manifest = manifest_load(path, error);
    if (!manifest)
        return NULL;
    g_auto(GVariantDict) reply = G_VARIANT_DICT_INIT(NULL);
    service_describe(&reply, path, manifest);
    return g_variant_ref_sink(g_variant_dict_end(&reply));
}

static GVariant *ask_named(const char *name, const char *directory, GVariant *request,
                           gboolean *has_answered, GError **error)
{
    GError *failure = NULL;
    GVariant *reply = control_ask(name, request, &failure);
    *has_answered = reply != NULL;
    if (is_absent(failure)) {
        g_error_free(failure);
        return read_manifest(directory, error);
    }
    if (failure)
        g_propagate_error(error, failure);
    return reply;
}

typedef struct {
    GPtrArray *names, *replies; /* of those that answered */
    GPtrArray *failures;        /* of the others that are alive */
} RecorderList;

static void recorder_list_clear(RecorderList *recorders)
{
    g_clear_pointer(&recorders->names, g_ptr_array_unref);
    g_ptr_array_unref(recorders->replies);
    g_ptr_array_unref(recorders->failures);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecorderList, recorder_list_clear)

static gboolean recorder_list_ask(RecorderList *recorders, GError **error)
{
    *recorders = (RecorderList){control_list(error),
                                g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref),
                                g_ptr_array_new_with_free_func(g_free)};
    while (recorders->names && recorders->replies->len < recorders->names->len) {
        guint next = recorders->replies->len;
        g_autoptr(GError) failure = NULL;
        GVariant *reply =
            control_ask(recorders->names->pdata[next], make_request("status", NULL), &failure);
        if (reply)
            g_ptr_array_add(recorders->replies, reply);
        else
            g_ptr_array_remove_index(recorders->names, next);
        if (failure && !is_absent(failure))
            g_ptr_array_add(recorders->failures, g_strdup(failure->message));
    }
    return recorders->names != NULL;
}

GPtrArray *remote_list(const char *directory, GPtrArray *warnings, GError **error)
{
    if (directory) {
        gboolean has_answered;
        GVariant *reply = remote_ask(directory, "status", NULL, &has_answered, error);
        GPtrArray *replies =
            reply ? g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref) : NULL;
        if (reply)
            g_ptr_array_add(replies, reply);
        return replies;
    }
    g_auto(RecorderList) recorders;
    if (!recorder_list_ask(&recorders, error))
        return NULL;
    for (guint i = 0; i < recorders.failures->len; i++)
        g_ptr_array_add(warnings, g_strdup(recorders.failures->pdata[i]));
    return g_ptr_array_ref(recorders.replies);
}

static gboolean check_only_one(const RecorderList *recorders, GError **error)
{
    if (recorders->failures->len > 0)
        return fail(error, "%s", (char *)recorders->failures->pdata[0]);
    if (recorders->replies->len == 0)
        return fail(error, "no recording runs for this user. Begin one with cvviz start.");
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < recorders->replies->len; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "",
                               remote_text(recorders->replies->pdata[i], "directory"));
    return recorders->replies->len == 1 || fail(error, "%u recordings run. Name one of them: %s",
                                                recorders->replies->len, list->str);
}

GVariant *remote_ask(const char *directory, const char *verb, const char *output,
                     gboolean *has_answered, GError **error)
{
    if (directory) {
        g_autofree char *name = control_name(directory, error);
        return name ? ask_named(name, directory, make_request(verb, output), has_answered, error)
                    : NULL;
    }
    g_auto(RecorderList) recorders;
    if (!recorder_list_ask(&recorders, error) || !check_only_one(&recorders, error))
        return NULL;
    return ask_named(recorders.names->pdata[0],
                     remote_text(recorders.replies->pdata[0], "directory"),
                     make_request(verb, output), has_answered, error);
}

gboolean remote_copy_ring(const char *ring, const char *directory, GError **error)
{
    gboolean has_answered = FALSE;
    g_autofree char *absolute = g_canonicalize_filename(directory, NULL);
    g_autoptr(GVariant) reply = remote_ask(ring, "copy", absolute, &has_answered, NULL);
    const char *failure = has_answered ? remote_text(reply, "failure") : NULL;
    return has_answered && (!failure || fail(error, "%s", failure));
}

int remote_conclude(GVariant *reply)
{
    g_autofree const char **warnings = NULL;
    g_variant_lookup(reply, "warnings", "^a&ay", &warnings);
    for (const char **warning = warnings; warning && *warning; warning++)
        console_say("warning: %s", *warning);
    const char *directory = remote_text(reply, "directory");
    const char *failure = remote_text(reply, "failure");
    if (directory)
        puts(directory);
    if (failure)
        console_say("%s", failure);
    return failure ? EXIT_FAILURE : EXIT_SUCCESS;
}
