#include "registry.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "latecomers.h"
#include "libcvmarkers/module.h"
#include "registry-reports.h"
#include "viewer/format/directory.h"
#include "viewer/record/clock.h"
#include "viewer/record/procfs/proc.h"
#include "viewer/record/program/process-tally.h"
#include "viewer/record/stacks/address-space.h"

#define LIBRARY_FILE "libcvmarkers.so"

#define WATCH_PERIOD (100 * MILLISECOND)
#define SWEEP_PERIOD SECOND
#define START_UP_TIME SECOND      /* from an exec to the module's first report */
#define ARRIVAL_TIME (5 * SECOND) /* for which a report waits for its mapping's event */

/* The causes that only the recorder sees. */
enum { ABSENCE_OFF = CV_ABSENCES, ABSENCE_NOT_LOADED, ABSENCE_NOT_JOINED, ABSENCES };

static const char *const causes[ABSENCES] = {
    [CV_ABSENCE_TIMEOUT] = "lttng-sessiond did not answer in time, and markers are kept only from "
                           "its answer on. Raise LTTNG_UST_REGISTER_TIMEOUT (milliseconds).",
    [CV_ABSENCE_DESCRIPTORS] = "there were too few free file descriptors for LTTng, which needs "
                               "two for each CPU and a few more. Raise ulimit -n.",
    [CV_ABSENCE_USER] = "LTTng refuses a process that starts with another effective user than its "
                        "real one. Change both, or fork before the change.",
    [CV_ABSENCE_ENVIRONMENT] = "LTTNG_HOME was dropped from the environment or changed, or "
                               "/dev/shm was another, as in a container. Pass both on.",
    [CV_ABSENCE_UNREACHABLE] = "lttng-sessiond was out of reach, as after chroot or with another "
                               "/dev/shm, or it had ended.",
    [CV_ABSENCE_REFUSED] =
        "lttng-sessiond closed the connection, as it does when it is out of file "
        "descriptors. Raise ulimit -Hn.",
    [CV_ABSENCE_BUFFERS] =
        "lttng-sessiond could not provide buffers, as when /dev/shm has no room. "
        "Each user's processes need their own. Use a smaller --buffer-size, or "
        "enlarge it (Docker: --shm-size).",
    [CV_ABSENCE_INHERITED] = "they end where LTTng's session was replaced, after a process died "
                             "inside a marker. Each had kept its parent's session, as it could not "
                             "reach lttng-sessiond or was one of very many.",
    [ABSENCE_OFF] =
        "libcvmarkers was switched off. CVMARKERS was dropped from the environment, as "
        "by env -i or sudo, or the program is set-user-id or could not load " CV_MODULE_FILE
        ". Pass on CVMARKERS and LTTNG_HOME.",
    [ABSENCE_NOT_LOADED] = "libcvmarkers was switched off. Start each with CVMARKERS=on.",
    [ABSENCE_NOT_JOINED] = "LTTng's session was not joined, as by a process of another user, with "
                           "another home or in a container. Attach to it directly.",
};

typedef struct {
    char *name;
    int absence;
    guint64 module_from, module_to;
    gboolean is_from_proc; /* so no event will tell where its module is */
    gboolean is_inherited; /* by fork(), perhaps only to run another program */
    gboolean was_gone;     /* at the last sweep */
} Suspect;

typedef struct {
    gint32 pid;
    guint64 address;
    gint64 time;
} Arrival;

struct Registry {
    const Program *program;
    char *home;
    RegistryReports *reports; /* NULL in an attach */
    Latecomers *latecomers;   /* none at a launch */
    GHashTable *suspects;     /* by pid */
    GArray *arrivals;         /* first reports that no suspect has matched yet, oldest first */
    GHashTable *counted;      /* the live pids in `absent`: one may fail at fork and at exec */
    ProcessTally absent[ABSENCES];
    GHashTable *inheritors; /* the names, by pid, of those that use their parent's session */
    gint64 watched, swept;
};

static void suspect_free(void *suspect)
{
    g_free(((Suspect *)suspect)->name);
    g_free(suspect);
}

Registry *registry_new(const Program *program, const char *home, GError **error)
{
    RegistryReports *reports = NULL;
    if (program_is_launched(program) && !(reports = registry_reports_new(home, error)))
        return NULL;
    Registry *registry = g_new(Registry, 1);
    *registry = (Registry){.program = program,
                           .home = g_strconcat(home, "/", NULL),
                           .reports = reports,
                           .latecomers = latecomers_new(),
                           .suspects = g_hash_table_new_full(NULL, NULL, NULL, suspect_free),
                           .arrivals = g_array_new(FALSE, FALSE, sizeof(Arrival)),
                           .inheritors = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .counted = g_hash_table_new(NULL, NULL)};
    return registry;
}

void registry_free(Registry *registry)
{
    if (!registry)
        return;
    registry_reports_free(registry->reports);
    latecomers_free(registry->latecomers);
    g_hash_table_unref(registry->suspects);
    g_hash_table_unref(registry->counted);
    g_hash_table_unref(registry->inheritors);
    g_array_unref(registry->arrivals);
    g_free(registry->home);
    g_free(registry);
}

static gboolean takes_reports(const Registry *registry)
{
    return registry && registry->reports;
}

GStrv registry_extend_environment(const Registry *registry, GStrv environment)
{
    if (!takes_reports(registry))
        return g_environ_unsetenv(environment, CV_RECORDER_VARIABLE);
    return g_environ_setenv(environment, CV_RECORDER_VARIABLE,
                            registry_reports_directory(registry->reports), TRUE);
}

const char *registry_directory(const Registry *registry)
{
    return takes_reports(registry) ? registry_reports_directory(registry->reports) : NULL;
}

static Suspect *find_suspect(const Registry *registry, gint32 pid)
{
    return g_hash_table_lookup(registry->suspects, GINT_TO_POINTER(pid));
}

static Suspect *add_suspect(Registry *registry, gint32 pid, const char *name, int absence)
{
    Suspect *suspect = g_new(Suspect, 1);
    *suspect = (Suspect){.name = g_strdup(name), .absence = absence};
    g_hash_table_insert(registry->suspects, GINT_TO_POINTER(pid), suspect);
    return suspect;
}

static void count(Registry *registry, int absence, const char *name, gint32 pid)
{
    if (!pid || g_hash_table_add(registry->counted, GINT_TO_POINTER(pid)))
        process_tally_add(&registry->absent[absence], name, pid);
}

static void read_reports(Registry *registry)
{
    RegistryReport report;
    for (int i = 0; i < CV_REGISTRY_REPORTS && registry_reports_next(registry->reports, &report);
         i++)
        if (report.absence == CV_ABSENCE_NONE)
            g_array_append_vals(registry->arrivals,
                                &(Arrival){report.pid, report.address, clock_now()}, 1);
        else if (report.absence == CV_ABSENCE_INHERITED)
            g_hash_table_insert(registry->inheritors, GINT_TO_POINTER(report.pid),
                                g_strdup(report.name));
        else
            count(registry, report.absence, report.name, report.pid);
}

/*
 * Reports run ahead of events, so at an exec, one with the suspect's pid may be the next program's.
 * Otherwise the pid is enough, which allows for a lost event. The report then stays, for the
 * module's event if that is still to come.
 */
static gboolean take_arrival(Registry *registry, gint32 pid, const Suspect *suspect,
                             gboolean is_at_exec)
{
    for (guint i = 0; i < registry->arrivals->len; i++) {
        const Arrival *arrival = &g_array_index(registry->arrivals, Arrival, i);
        gboolean is_in_module =
            arrival->address >= suspect->module_from && arrival->address < suspect->module_to;
        gboolean has_pid = arrival->pid == pid && (!is_at_exec || suspect->is_from_proc);
        if (is_in_module)
            g_array_remove_index(registry->arrivals, i);
        if (is_in_module || has_pid)
            return TRUE;
    }
    return FALSE;
}

/* Returns the suspect with this pid, unless its report has come. */
static Suspect *check_suspect(Registry *registry, gint32 pid, gboolean is_at_exec)
{
    Suspect *suspect = find_suspect(registry, pid);
    if (!suspect)
        return NULL;
    read_reports(registry);
    if (!take_arrival(registry, pid, suspect, is_at_exec))
        return suspect;
    g_hash_table_remove(registry->suspects, GINT_TO_POINTER(pid));
    return NULL;
}

/* Its report may be one of those that were overwritten. */
static gboolean is_in_doubt(const Registry *registry, const Suspect *suspect)
{
    return suspect->absence == CV_ABSENCE_ENVIRONMENT &&
           registry_reports_lost(registry->reports) > 0;
}

static void count_suspect(Registry *registry, gint32 pid, const Suspect *suspect)
{
    if (!is_in_doubt(registry, suspect))
        count(registry, suspect->absence, suspect->name, pid);
}

static const char *file_of(const Mapping *mapping)
{
    return path_last_part(mapping->binary->path);
}

/* The program lies below its libraries. */
static const char *program_of(Mappings *mappings)
{
    return file_of(mapping_at(g_tree_node_first(mappings)));
}

/* `except` may be NULL. */
static gboolean has_file(Mappings *mappings, const char *file, const Mapping *except)
{
    FOR_EACH_MAPPING (node, mappings)
        if (g_str_has_prefix(file_of(mapping_at(node)), file) &&
            !(except && except->from == mapping_at(node)->from))
            return TRUE;
    return FALSE;
}

/* Once a process has the module, a plugin that brings the library shares it. */
void registry_note_mapping(Registry *registry, gint32 pid, const Mapping *added, Mappings *mappings)
{
    gboolean is_module = g_str_has_prefix(file_of(added), CV_MODULE_FILE);
    if (registry && is_module)
        latecomers_note_module(registry->latecomers, pid, program_of(mappings));
    if (!takes_reports(registry) ||
        !(is_module || g_str_has_prefix(file_of(added), LIBRARY_FILE)) ||
        has_file(mappings, CV_MODULE_FILE, added))
        return;
    Suspect *suspect = find_suspect(registry, pid);
    if (!suspect)
        suspect = add_suspect(registry, pid, program_of(mappings), ABSENCE_OFF);
    if (is_module) {
        suspect->absence = CV_ABSENCE_ENVIRONMENT;
        suspect->module_from = added->from;
        suspect->module_to = added->to;
    }
}

void registry_note_exec(Registry *registry, gint32 pid)
{
    if (!registry)
        return;
    latecomers_note_module(registry->latecomers, pid, NULL);
    if (takes_reports(registry)) {
        read_reports(registry);
        g_hash_table_remove(registry->inheritors, GINT_TO_POINTER(pid));
    }
    const Suspect *suspect = check_suspect(registry, pid, TRUE);
    if (!suspect)
        return;
    if (!suspect->is_inherited)
        count_suspect(registry, pid, suspect);
    g_hash_table_remove(registry->suspects, GINT_TO_POINTER(pid));
}

/* Only the session of an attach to one process chooses by pid. */
static gboolean has_latecomers(const Registry *registry)
{
    return registry && !registry->reports && program_pid(registry->program);
}

static void note_latecomer(Registry *registry, gint32 pid, gint64 age, Mappings *mappings)
{
    latecomers_note_process(registry->latecomers, pid, age);
    if (has_file(mappings, CV_MODULE_FILE, NULL))
        latecomers_note_module(registry->latecomers, pid, program_of(mappings));
}

void registry_note_fork(Registry *registry, gint32 parent, gint32 child, Mappings *mappings)
{
    if (!registry || parent == child)
        return;
    if (mappings && has_latecomers(registry))
        note_latecomer(registry, child, 0, mappings);
    const Suspect *suspect = check_suspect(registry, parent, TRUE);
    if (suspect && !find_suspect(registry, child))
        add_suspect(registry, child, suspect->name, suspect->absence)->is_inherited = TRUE;
}

static gint64 age_of(const ProcStat *stat)
{
    return clock_read(CLOCK_BOOTTIME) - (gint64)stat->birth * (SECOND / sysconf(_SC_CLK_TCK));
}

static gboolean is_starting(gint32 pid, const ProcStat *stat)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid);
    g_autofree char *environment = NULL;
    gsize size;
    return age_of(stat) < START_UP_TIME && g_file_get_contents(path, &environment, &size, NULL) &&
           memmem(environment, size, "CVMARKERS=on", sizeof "CVMARKERS=on");
}

/* What /proc says of a live process: its absence, or -1 if it cannot tell. */
static int inspect(const Registry *registry, gint32 pid, ProcStat *stat)
{
    g_autofree char *maps = proc_is_ours() ? proc_read_file(pid, "maps") : NULL;
    if (!maps || !*maps || !proc_read_stat(pid, stat))
        return -1;
    gboolean has_module = strstr(maps, "/" CV_MODULE_FILE) != NULL;
    if (!has_module && !strstr(maps, "/" LIBRARY_FILE))
        return -1;
    /* A mapping below the home is a buffer of the session, or the file for its own reports. */
    if (strstr(maps, registry->home) || is_starting(pid, stat))
        return CV_ABSENCE_NONE;
    if (!registry->reports)
        return has_module ? ABSENCE_NOT_JOINED : ABSENCE_NOT_LOADED;
    return has_module ? CV_ABSENCE_ENVIRONMENT : ABSENCE_OFF;
}

void registry_note_process(Registry *registry, gint32 pid, Mappings *mappings)
{
    ProcStat stat;
    if (has_latecomers(registry) && proc_read_stat(pid, &stat))
        note_latecomer(registry, pid, age_of(&stat), mappings);
    if (!takes_reports(registry) || find_suspect(registry, pid) ||
        !(has_file(mappings, LIBRARY_FILE, NULL) || has_file(mappings, CV_MODULE_FILE, NULL)))
        return;
    int absence = inspect(registry, pid, &stat);
    if (absence > 0)
        add_suspect(registry, pid, stat.name, absence)->is_from_proc = TRUE;
}

static gboolean is_gone(void *pid, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
    return kill(GPOINTER_TO_INT(pid), 0) < 0 && errno == ESRCH;
}

static gboolean has_arrived(void *pid, void *suspect, void *registry)
{
    return take_arrival(registry, GPOINTER_TO_INT(pid), suspect, FALSE);
}

/* It waits for one more sweep, by which the last events of the process have been noted. */
static gboolean count_if_gone(void *pid, void *value, void *registry)
{
    Suspect *suspect = value;
    gboolean was_gone = suspect->was_gone;
    suspect->was_gone = is_gone(pid, NULL, NULL);
    if (was_gone)
        count_suspect(registry, GPOINTER_TO_INT(pid), suspect);
    return was_gone;
}

static gboolean count_inheritor(void *pid, void *name, void *registry)
{
    if (!is_gone(pid, NULL, NULL))
        count(registry, CV_ABSENCE_INHERITED, name, GPOINTER_TO_INT(pid));
    return TRUE;
}

static void watch_daemon(Registry *registry)
{
    read_reports(registry);
    registry->watched = clock_now();
    if (registry_reports_watch_daemon(registry->reports))
        g_hash_table_foreach_remove(registry->inheritors, count_inheritor, registry);
}

void registry_update(Registry *registry, gint64 drained)
{
    if (!takes_reports(registry))
        return;
    read_reports(registry);
    if (clock_now() >= registry->watched + WATCH_PERIOD)
        watch_daemon(registry);
    if (drained < registry->swept + SWEEP_PERIOD)
        return;
    registry->swept = clock_now();
    g_hash_table_foreach_remove(registry->suspects, has_arrived, registry);
    g_hash_table_foreach_remove(registry->suspects, count_if_gone, registry);
    g_hash_table_foreach_remove(registry->counted, is_gone, NULL);
    g_hash_table_foreach_remove(registry->inheritors, is_gone, NULL);
    guint old = 0;
    while (old < registry->arrivals->len &&
           g_array_index(registry->arrivals, Arrival, old).time + ARRIVAL_TIME < drained)
        old++;
    g_array_remove_range(registry->arrivals, 0, old);
}

gboolean registry_take_latecomer(Registry *registry)
{
    return registry && latecomers_update(registry->latecomers);
}

/* They are not counted for good, as a live one may yet call cv_enable(). */
static void tally_suspects(const Registry *registry, ProcessTally *absent)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, registry->suspects);
    for (void *pid, *value; g_hash_table_iter_next(&all, &pid, &value);) {
        const Suspect *suspect = value;
        ProcStat stat;
        if (!g_hash_table_contains(registry->counted, pid) && !is_in_doubt(registry, suspect) &&
            inspect(registry, GPOINTER_TO_INT(pid), &stat) != CV_ABSENCE_NONE)
            process_tally_add(&absent[suspect->absence], suspect->name, GPOINTER_TO_INT(pid));
    }
}

/* A recording of the whole machine has no program, so no process is named. */
static void tally_live_processes(const Registry *registry, ProcessTally *absent)
{
    if (!program_pid(registry->program))
        return;
    g_autoptr(GArray) pids = program_list_processes(registry->program);
    for (guint i = 0; i < pids->len; i++) {
        gint32 pid = g_array_index(pids, gint32, i);
        if (find_suspect(registry, pid) ||
            g_hash_table_contains(registry->counted, GINT_TO_POINTER(pid)))
            continue;
        ProcStat stat;
        int absence = inspect(registry, pid, &stat);
        if (absence > 0)
            process_tally_add(&absent[absence], stat.name, pid);
    }
}

void registry_add_warnings(Registry *registry, GPtrArray *warnings)
{
    if (!registry)
        return;
    if (registry->reports)
        watch_daemon(registry);
    g_hash_table_foreach_remove(registry->suspects, has_arrived, registry);
    ProcessTally absent[ABSENCES];
    memcpy(absent, registry->absent, sizeof absent);
    tally_suspects(registry, absent);
    tally_live_processes(registry, absent);
    for (int absence = 0; absence < ABSENCES; absence++) {
        if (!absent[absence].count)
            continue;
        g_autofree char *who = process_tally_describe(&absent[absence]);
        g_ptr_array_add(
            warnings, g_strdup_printf("Markers of %s were not recorded: %s", who, causes[absence]));
    }
    latecomers_add_warning(registry->latecomers, warnings);
    guint64 lost = registry->reports ? registry_reports_lost(registry->reports) : 0;
    if (lost)
        g_ptr_array_add(warnings,
                        g_strdup_printf("For up to %" G_GUINT64_FORMAT " processes it is not known "
                                        "whether their markers were recorded, since the recorder "
                                        "fell behind as they started.",
                                        lost));
}

void registry_finish(Registry *registry, GPtrArray *warnings)
{
    if (takes_reports(registry))
        registry_reports_end(registry->reports);
    registry_add_warnings(registry, warnings);
}
