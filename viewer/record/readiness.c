#include "readiness.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/manifest.h"
#include "viewer/record/lttng/shared-memory.h"
#include "viewer/record/lttng/supervisor.h"
#include "viewer/record/lttng/version.h"
#include "viewer/record/perf/perf-events.h"

#define NOT_TRIED "it needs what is lacking above"

const char *readiness_reinstall(void)
{
    return g_str_equal(BINDIR, "/usr/bin") ? "sudo apt reinstall cvviz libcvmarkers1"
                                           : "sudo make install";
}

static void check_clear(void *check)
{
    g_free(((Check *)check)->detail);
}

static void add(GArray *checks, const char *name, Verdict verdict, const char *detail,
                const char *remedy)
{
    Check check = {name, verdict, g_strdup(detail), verdict == VERDICT_LACKING ? remedy : NULL};
    g_array_append_val(checks, check);
}

void readiness_add(GArray *checks, const char *name, const char *detail, const GError *error,
                   const char *remedy)
{
    add(checks, name, error ? VERDICT_LACKING : VERDICT_OK, error ? error->message : detail,
        remedy);
}

/* The events are closed unstarted. Returns the stage that failed, or STAGES. */
static Stage open_kernel_events(Helper *helper, gboolean uses_bpf, GError **error)
{
    EventPlan plan = perf_events_plan(SCOPE_FULL, uses_bpf, (StackSizes){0}, 0);
    perf_events_size_buffers(&plan, 0, sysconf(_SC_NPROCESSORS_ONLN));
    Stage stage;
    PerfEvents *events = perf_events_open(helper, &plan, &stage, error);
    perf_events_free(events);
    return events ? STAGES : stage;
}

/* Says why the helper failed at `stage`, if that is for want of privileges. */
static gboolean add_lacking_privileges(GArray *checks, const RecorderOptions *options, Stage stage)
{
    const char *detail = NULL, *remedy = "su -c 'cvviz record -- PROGRAM'";
    g_autofree char *sudo = g_find_program_in_path("sudo");
    if (stage == STAGE_START) {
        if (options->sudo && g_file_test(options->helper_path, G_FILE_TEST_IS_EXECUTABLE))
            detail = "sudo did not run cvviz-privileged";
    } else if (stage < STAGE_MEMORY && prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN) == 0) {
        detail = "not even root may see the scheduler here, as in a container";
        remedy = "docker run --privileged IMAGE";
    } else if (stage < STAGES && !options->sudo && geteuid() != 0) {
        detail = "this user may not see the scheduler, so thread states are estimates";
        remedy = sudo ? "cvviz record --sudo -- PROGRAM" : remedy;
    }
    if (detail)
        add(checks, "privileges", VERDICT_LACKING, detail, remedy);
    return detail != NULL;
}

static void check_kernel(GArray *checks, const RecorderOptions *options)
{
    const struct {
        const char *name, *passed, *remedy;
    } stages[STAGES] = {
        [STAGE_START] = {"privileges", "cvviz-privileged has what it needs", readiness_reinstall()},
        [STAGE_TRACEFS] = {"tracefs", "the scheduler's tracepoints can be read",
                           "sudo mount -t tracefs tracefs /sys/kernel/tracing"},
        [STAGE_EVENTS] = {"perf-events", "the kernel grants its events on all CPUs",
                          "docker run --privileged IMAGE"},
        [STAGE_MEMORY] = {"locked-memory", "the kernel's buffers fit",
                          "sudo prlimit --pid $$ --memlock=unlimited"},
    };
    g_autoptr(GError) error = NULL;
    Helper *helper = helper_start(options->helper_path, options->sudo, &error);
    g_autoptr(GError) without_bpf = NULL;
    gboolean has_bpf = helper && open_kernel_events(helper, TRUE, &without_bpf) == STAGES;
    Stage failed = has_bpf  ? STAGES
                   : helper ? open_kernel_events(helper, FALSE, &error)
                            : STAGE_START,
          stage = STAGE_START;
    helper_free(helper);
    if (add_lacking_privileges(checks, options, failed))
        failed = stage++;
    for (; stage < STAGES; stage++)
        if (stage > failed)
            add(checks, stages[stage].name, VERDICT_NOT_TRIED, NOT_TRIED, NULL);
        else
            readiness_add(checks, stages[stage].name,
                          has_bpf && stage == STAGE_TRACEFS ? "eBPF does not need it"
                                                            : stages[stage].passed,
                          stage == failed ? error : NULL, stages[stage].remedy);
    g_autofree char *fallback =
        without_bpf ? g_strdup_printf("perf, which slows the program more than bpf: %s",
                                      without_bpf->message)
                    : NULL;
    add(checks, "source", failed == STAGES ? VERDICT_OK : VERDICT_NOT_TRIED,
        has_bpf            ? "bpf: stacks are unwound in the kernel"
        : failed == STAGES ? fallback
                           : NOT_TRIED,
        NULL);
}

static gboolean check_shared_memory(GArray *checks)
{
    g_autoptr(GError) error = NULL;
    guint64 size = 0;
    shared_memory_choose_buffer_size(0, &size, &error);
    g_autofree char *room =
        g_strdup_printf("room for marker buffers of %" G_GUINT64_FORMAT " KiB a CPU", size >> 10);
    readiness_add(checks, "shared-memory", room, error,
                  "sudo mount -o remount,size=512m " SHARED_MEMORY);
    return !error;
}

static void ignore(G_GNUC_UNUSED const char *warning)
{
}

static void check_daemon(GArray *checks, const RecorderOptions *options)
{
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *directory = g_strconcat(g_get_tmp_dir(), "/cvviz-doctor-", unique, NULL);
    RecorderOptions trial = {.command = (char *[]){"/bin/true", NULL},
                             .directory = directory,
                             .buffer_size = 64 << 10,
                             .stack_size = 1 << 10,
                             .leaves_runtimes = TRUE,
                             .sudo = options->sudo,
                             .helper_path = options->helper_path,
                             .module_path = options->module_path,
                             .warn = ignore};
    RecorderResult result = {0};
    g_autoptr(GError) error = NULL;
    recorder_run(&trial, &result, &error);
    g_autoptr(Manifest) manifest = error ? NULL : manifest_load(directory, &error);
    g_autofree char *detail = g_strdup_printf("/bin/true was recorded at capture level %s",
                                              manifest ? manifest->capture : "");
    for (guint i = 0; manifest && !error && i < manifest->warnings->len; i++)
        if (g_str_has_prefix(manifest->warnings->pdata[i], SUPERVISOR_NO_MARKERS))
            fail(&error, "%s", (const char *)manifest->warnings->pdata[i]);
    if (result.directory)
        directory_remove(result.directory);
    g_free(result.directory);
    readiness_add(checks, "trial", detail, error, NULL);
}

static void check_version(GArray *checks, const char *daemon)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *detail = daemon ? lttng_version_check_daemon(daemon, &error) : NULL;
    if (!daemon)
        fail(&error, "lttng-sessiond is not in PATH");
    readiness_add(checks, "lttng", detail, error, daemon ? NULL : "sudo apt install lttng-tools");
}

GArray *readiness_check(const RecorderOptions *options)
{
    GArray *checks = g_array_new(FALSE, FALSE, sizeof(Check));
    g_array_set_clear_func(checks, check_clear);
    check_kernel(checks, options);

    g_autofree char *daemon = g_find_program_in_path("lttng-sessiond");
    check_version(checks, daemon);
    gboolean has_module = g_file_test(options->module_path, G_FILE_TEST_IS_REGULAR);
    g_autofree char *module =
        g_strconcat(options->module_path, has_module ? "" : " is missing", NULL);
    add(checks, "lttng-module", has_module ? VERDICT_OK : VERDICT_LACKING, module,
        readiness_reinstall());

    if (check_shared_memory(checks) && daemon)
        check_daemon(checks, options);
    else
        add(checks, "trial", VERDICT_NOT_TRIED, NOT_TRIED, NULL);
    return checks;
}
