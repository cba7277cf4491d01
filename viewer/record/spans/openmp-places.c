#include "openmp-places.h"

#include <fcntl.h>
#include <unistd.h>

#include "adapters/adapters.h"
#include "viewer/record/clock.h"
#include "viewer/symbols/instructions.h"

enum { MOST_PLACES = 1 << 16, FIFO_SIZE = 1 << 20 };

typedef struct {
    Binary *binary;
    guint64 address;
    gboolean is_caller; /* the construct is in some function that this line calls */
} Place;

struct OpenmpPlaces {
    int fifo;
    Catalog *catalog;
    GHashTable *by_label;
    Names *last; /* of the last report's binary, for its imports */
    gboolean has_too_often;
};

OpenmpPlaces *openmp_places_new(const char *directory, Catalog *catalog)
{
    g_autofree char *path = g_build_filename(directory, OPENMP_FIFO, NULL);
    int fifo = mkfifo(path, 0) == 0 && chmod(path, 0666) == 0
                   ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC)
                   : -1;
    if (fifo < 0)
        return NULL;
    fcntl(fifo, F_SETPIPE_SZ, FIFO_SIZE);
    OpenmpPlaces places = {
        fifo, catalog, .by_label = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return g_memdup2(&places, sizeof places);
}

void openmp_places_free(OpenmpPlaces *places)
{
    if (!places)
        return;
    close(places->fifo);
    g_hash_table_unref(places->by_label);
    g_clear_pointer(&places->last, names_free);
    g_free(places);
}

static gboolean is_runtimes(const char *function)
{
    return function &&
           (g_str_has_prefix(function, "__kmpc_") || g_str_has_prefix(function, "GOMP_"));
}

/*
 * The one jump into the runtime in the function at `entry`; with several, the entry itself. Or 0.
 */
static guint64 find_tail_call(const Names *names, guint64 entry)
{
    g_autoptr(GArray) steps = instructions_read(names->binary, entry, 0);
    guint64 found = 0;
    for (guint i = 0; steps && i < steps->len; i++) {
        const Instruction *step = &g_array_index(steps, Instruction, i);
        if (step->kind != OP_CALL && step->target &&
            is_runtimes(names_find_import(names, step->target)))
            found = found ? entry : step->address;
    }
    return found;
}

/* A construct at the end of a function is a jump, so it seems to be called by that one's caller. */
static Place locate_call(const Names *names, guint64 return_address)
{
    guint8 call[ARCH_CALL_BYTES];
    guint64 target, jump = 0;
    gboolean is_own = is_runtimes(names_find_callee(names, return_address));
    if (!is_own && binary_read(names->binary, return_address - sizeof call, call, sizeof call) &&
        arch_decode_call(call, return_address, &target) == CALL_DIRECT)
        jump = find_tail_call(names, target);
    return (Place){names->binary, jump ? jump : return_address - 1, !is_own && !jump};
}

static void define(void *label, void *data, void *catalog)
{
    const Place *place = data;
    catalog_keep_binary(catalog, place->binary);
    catalog_define_place(catalog, label, place->binary, place->address, place->is_caller);
}

static void add_place(OpenmpPlaces *places, const struct openmp_report *report)
{
    Binary *binary = catalog_binary(places->catalog, &(CodeRegion){.path = report->path,
                                                                   .inode = report->inode,
                                                                   .pid = report->pid,
                                                                   .tid = report->pid,
                                                                   .time = clock_now()});
    if (!binary->elf)
        return;
    if (!places->last || places->last->binary != binary) {
        g_clear_pointer(&places->last, names_free);
        places->last = names_new(binary);
    }
    Place place = report->news == OPENMP_CALL ? locate_call(places->last, report->address)
                                              : (Place){binary, report->address, FALSE};
    g_hash_table_insert(places->by_label, g_strdup(report->label), g_memdup2(&place, sizeof place));
    define((char *)report->label, &place, places->catalog);
}

void openmp_places_update(OpenmpPlaces *places)
{
    struct openmp_report report;
    for (gsize left = FIFO_SIZE / sizeof report;
         places && left > 0 && read(places->fifo, &report, sizeof report) == sizeof report;
         left--) {
        report.label[sizeof report.label - 1] = report.path[sizeof report.path - 1] = '\0';
        if (report.news == OPENMP_TOO_OFTEN)
            places->has_too_often = TRUE;
        else if (*report.path == '/' && g_hash_table_size(places->by_label) < MOST_PLACES &&
                 !g_hash_table_contains(places->by_label, report.label))
            add_place(places, &report);
    }
}

void openmp_places_renew(OpenmpPlaces *places)
{
    if (places)
        g_hash_table_foreach(places->by_label, define, places->catalog);
}

void openmp_places_add_warnings(const OpenmpPlaces *places, GPtrArray *warnings)
{
    if (places && places->has_too_often)
        g_ptr_array_add(
            warnings, g_strdup_printf(
                          "Some OpenMP constructs ran over %d times in a second on one thread, and "
                          "from then on have spans only %d times a second. cvviz report markers "
                          "--text \"over the rate\" names them.",
                          OPENMP_MOST_A_SECOND, OPENMP_ONCE_OVER));
}
