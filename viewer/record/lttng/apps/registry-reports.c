#include "registry-reports.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/record/lttng/scratch.h"

#define SOCKET_PREFIX "lttng-ust-sock-"
#define PID_FILE CV_DAEMON_DIRECTORY "/lttng-sessiond.pid"

/* A process that has not finished its report by then was killed. */
#define WRITING_TIME SECOND

enum { OPENING = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

struct RegistryReports {
    char *home, *directory;
    char *descriptors; /* the daemon's directory of them in /proc, or NULL */
    guint32 seen_progress, session;
    struct cv_registry *file;
    guint32 pid_namespace;
    guint32 last_read;
    gint64 unfinished_since; /* of the next report, or 0 */
    guint64 lost;
};

static gboolean link_sockets(const char *daemons_path, int daemons, int ours)
{
    g_autoptr(GPtrArray) entries = directory_list(daemons_path);
    for (guint i = 0; i < entries->len; i++) {
        const char *name = path_last_part(entries->pdata[i]);
        struct stat status;
        if (g_str_has_prefix(name, SOCKET_PREFIX) &&
            fstatat(daemons, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISSOCK(status.st_mode) &&
            linkat(daemons, name, ours, name, 0) < 0)
            return FALSE;
    }
    return TRUE;
}

/* The memory is allocated here, where a lack of it is an error and no SIGBUS in the program. */
static struct cv_registry *create_file(int directory)
{
    int fd = openat(directory, CV_REGISTRY_FILE, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return NULL;
    gsize size = sizeof(struct cv_registry);
    void *memory = fchmod(fd, 0666) == 0 && fallocate(fd, 0, 0, (off_t)size) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

/* The home's owner removes it if we are killed. That may be another user, so we follow no link. */
static gboolean fill_directory(RegistryReports *reports, const char *home, GError **error)
{
    g_autofree char *daemons_path = g_strconcat(home, CV_DAEMON_DIRECTORY, NULL);
    int parent = open(home, OPENING), daemons = openat(parent, &CV_DAEMON_DIRECTORY[1], OPENING);
    const char *name = path_last_part(reports->directory);
    int ours =
        daemons >= 0 && mkdirat(parent, name, 0700) == 0 ? openat(parent, name, OPENING) : -1;
    struct stat owner;
    gboolean ok = (ours >= 0 && link_sockets(daemons_path, daemons, ours) &&
                   (reports->file = create_file(ours)) &&
                   linkat(ours, CV_REGISTRY_FILE, daemons, CV_REGISTRY_FILE, 0) == 0 &&
                   fstat(parent, &owner) == 0 && fchown(ours, owner.st_uid, owner.st_gid) == 0 &&
                   fchmod(ours, 0711) == 0 && fchmod(parent, 0711) == 0) ||
                  fail_errno(error, "cannot make a file in %s", home);
    const int fds[] = {parent, daemons, ours};
    for (gsize i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    return ok;
}

static char *find_descriptors(const char *home)
{
    g_autofree char *path = g_strconcat(home, PID_FILE, NULL);
    char text[16] = "";
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    gboolean is_read = read(fd, text, sizeof text - 1) > 0;
    close(fd);
    return is_read ? g_strdup_printf("/proc/%d/fd", (int)g_ascii_strtoll(text, NULL, 10)) : NULL;
}

static guint32 find_oldest_session(const RegistryReports *reports)
{
    guint oldest, latest;
    return scratch_find_sessions(reports->home, &oldest, &latest) ? oldest : reports->session;
}

RegistryReports *registry_reports_new(const char *home, GError **error)
{
    RegistryReports *reports = g_new0(RegistryReports, 1);
    g_autofree char *name = g_uuid_string_random();
    struct stat status;
    reports->home = g_strdup(home);
    reports->descriptors = find_descriptors(home);
    reports->session = find_oldest_session(reports);
    reports->directory = g_build_filename(home, name, NULL);
    reports->pid_namespace = stat("/proc/self/ns/pid", &status) == 0 ? (guint32)status.st_ino : 0;
    if (!fill_directory(reports, home, error))
        g_clear_pointer(&reports, registry_reports_free);
    return reports;
}

void registry_reports_free(RegistryReports *reports)
{
    if (!reports)
        return;
    if (reports->file)
        munmap(reports->file, sizeof *reports->file);
    g_free(reports->home);
    g_free(reports->descriptors);
    g_free(reports->directory);
    g_free(reports);
}

const char *registry_reports_directory(const RegistryReports *reports)
{
    return reports->directory;
}

static gboolean has_waited_enough(RegistryReports *reports)
{
    if (!reports->unfinished_since)
        reports->unfinished_since = clock_now();
    return clock_now() - reports->unfinished_since > WRITING_TIME;
}

static RegistryReport copy_report(const RegistryReports *reports,
                                  const struct cv_registry_report *entry)
{
    /* A process that cannot see /proc has most likely changed only its root directory. */
    gboolean is_ours = !entry->pid_namespace || entry->pid_namespace == reports->pid_namespace;
    RegistryReport report = {.absence = entry->absence % CV_ABSENCES,
                             .pid = is_ours ? entry->pid : 0,
                             .address = entry->address};
    memcpy(report.name, entry->name, sizeof entry->name);
    return report;
}

gboolean registry_reports_next(RegistryReports *reports, RegistryReport *report)
{
    guint32 begun = reports->file->begun;
    if (begun - reports->last_read > CV_REGISTRY_REPORTS) {
        reports->lost += begun - reports->last_read - CV_REGISTRY_REPORTS;
        reports->last_read = begun - CV_REGISTRY_REPORTS;
    }
    while (reports->last_read != begun) {
        guint32 number = reports->last_read + 1;
        const struct cv_registry_report *entry =
            &reports->file->reports[number % CV_REGISTRY_REPORTS];
        gboolean is_whole = entry->number == number;
        if (!is_whole && !has_waited_enough(reports))
            return FALSE;
        reports->last_read = number;
        reports->unfinished_since = 0;
        if (is_whole) {
            *report = copy_report(reports, entry);
            return TRUE;
        }
    }
    return FALSE;
}

guint64 registry_reports_lost(const RegistryReports *reports)
{
    return reports->lost;
}

/* The daemon has our limit, and refuses programs once it has used three quarters of it. */
static gboolean is_crowded(const RegistryReports *reports)
{
    struct rlimit limit;
    g_autoptr(GDir) entries =
        reports->descriptors ? g_dir_open(reports->descriptors, 0, NULL) : NULL;
    rlim_t count = 0;
    while (entries && g_dir_read_name(entries))
        count++;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && count > limit.rlim_cur / 2;
}

gboolean registry_reports_watch_daemon(RegistryReports *reports)
{
    struct cv_registry *file = reports->file;
    guint32 progress = file->progress, before = reports->session;
    if (progress != reports->seen_progress || file->is_crowded)
        file->is_crowded = is_crowded(reports);
    reports->seen_progress = progress;
    reports->session = find_oldest_session(reports);
    file->session += reports->session != before;
    return reports->session != before;
}

void registry_reports_end(RegistryReports *reports)
{
    reports->file->has_ended = TRUE;
}
