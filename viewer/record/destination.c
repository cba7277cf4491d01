#include "destination.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"

/* A recording names other people's processes, so it is private to its owner. */
enum { PRIVATE = 0700 };

/* Its path is `stem` and a number above all that are there. */
static gboolean create_numbered(Destination *destination, const char *stem, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(stem);
    const char *prefix = path_last_part(stem);
    guint64 number = 0;
    g_autoptr(GDir) here = g_dir_open(parent, 0, NULL);
    for (const char *name; here && (name = g_dir_read_name(here));) {
        guint64 taken;
        if (g_str_has_prefix(name, prefix) &&
            g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, G_MAXUINT32, &taken, NULL))
            number = MAX(number, taken);
    }
    do {
        g_free(destination->shown);
        destination->shown = g_strdup_printf("%s%" G_GUINT64_FORMAT, stem, ++number);
        destination->created = mkdir(destination->shown, PRIVATE) == 0;
    } while (!destination->created && errno == EEXIST);
    return destination->created ||
           fail_errno(error, "cannot create %s (choose another place with -o DIR)",
                      destination->shown);
}

static gboolean refuse_taken(const char *path, GError **error)
{
    return fail(error,
                "%s already exists and is not an empty directory. cvviz overwrites nothing: "
                "remove it, or choose another with -o DIR.",
                path);
}

static gboolean create_wanted(Destination *destination, const char *wanted, GError **error)
{
    destination->shown = g_strdup(wanted);
    destination->created = !g_file_test(wanted, G_FILE_TEST_EXISTS);
    if (destination->created)
        return g_mkdir_with_parents(wanted, PRIVATE) == 0 ||
               fail_errno(error, "cannot create %s", wanted);
    g_autoptr(GDir) directory = g_dir_open(wanted, 0, NULL);
    return (directory && !g_dir_read_name(directory)) || refuse_taken(wanted, error);
}

static gboolean create_traces(Destination *destination, GError **error)
{
    g_autofree char *here = g_get_current_dir();
    destination->path = g_path_is_absolute(destination->shown)
                            ? g_strdup(destination->shown)
                            : g_build_filename(here, destination->shown, NULL);
    destination->kernel = g_build_filename(destination->path, RECORDING_KERNEL, NULL);
    destination->markers = g_build_filename(destination->path, RECORDING_MARKERS, NULL);

    /* Of two recorders that were given one directory, the first mkdir decides. */
    mode_t mode = destination->created ? 0777 : PRIVATE;
    if (mkdir(destination->kernel, mode) == 0 && mkdir(destination->markers, mode) == 0)
        return TRUE;
    return errno == EEXIST ? refuse_taken(destination->shown, error)
                           : fail_errno(error, "cannot write to %s", destination->shown);
}

static Destination *claim(const char *wanted, const char *stem, GError **error)
{
    Destination *destination = g_new0(Destination, 1);
    destination->lock = -1;
    gboolean ok = wanted ? create_wanted(destination, wanted, error)
                         : create_numbered(destination, stem, error);
    if (!ok || !create_traces(destination, error))
        g_clear_pointer(&destination, destination_free);
    else
        destination->lock = directory_mark_running(destination->path);
    return destination;
}

Destination *destination_claim(const char *wanted, const char *program, GError **error)
{
    g_autofree char *base = g_path_get_basename(program);
    g_autofree char *stem = g_strdup_printf(RECORDING_NAME_PREFIX "%.100s-", base);
    return claim(wanted, stem, error);
}

/* `path` need not exist. */
static gboolean lies_within(const char *path, const char *real_directory)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (!real)
        return !g_str_equal(parent, path) && lies_within(parent, real_directory);
    return g_str_has_prefix(real, real_directory) && strchr("/", real[strlen(real_directory)]);
}

Destination *destination_claim_snapshot(const Destination *ring, const char *wanted, GError **error)
{
    g_autofree char *real = realpath(ring->path, NULL);
    if (!real) {
        fail_errno(error, "the ring's directory %s was moved or removed", ring->path);
        return NULL;
    }
    if (wanted && lies_within(wanted, real)) {
        fail(error,
             "%s is within the ring's directory, where it would be read as part of the "
             "ring. Choose another with -o.",
             wanted);
        return NULL;
    }
    g_autofree char *stem = g_strconcat(real, "-snapshot-", NULL);
    return claim(wanted, stem, error);
}

void destination_discard(const Destination *destination)
{
    static const char *const names[] = {RECORDING_KERNEL,   RECORDING_MARKERS,
                                        RECORDING_MANIFEST, RECORDING_PROVIDERS,
                                        RECORDING_LOG,      RECORDING_NEXT_MANIFEST};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(destination->path, names[i], NULL);
        directory_remove(path);
    }
    if (destination->created)
        rmdir(destination->path);
}

void destination_free(Destination *destination)
{
    if (!destination)
        return;
    if (destination->lock >= 0)
        close(destination->lock);
    g_free(destination->shown);
    g_free(destination->path);
    g_free(destination->kernel);
    g_free(destination->markers);
    g_free(destination);
}
