#include "cgroup.h"

#include <string.h>

typedef struct {
    char *path;
    gint64 reading;
} Counter;

struct Cgroup {
    double quota;
    GArray *counters;    /* of throttled time */
    char *freezer_state; /* the path of that file, under cgroup v1 */
};

static gboolean lists(const char *comma_separated, const char *controller)
{
    g_auto(GStrv) names = g_strsplit(comma_separated, ",", -1);
    return g_strv_contains((const char *const *)names, controller);
}

/* The group with this controller. A version 1 hierarchy that has it wins over version 2. */
static char *find_group(const char *membership, const char *controller, gboolean *is_v1)
{
    char *group = NULL;
    *is_v1 = FALSE;
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    for (char **line = lines; *line && !*is_v1; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
        if (g_strv_length(parts) < 3 || (parts[1][0] && !lists(parts[1], controller)))
            continue;
        *is_v1 = parts[1][0] != '\0';
        g_free(group);
        group = g_strdup(parts[2]);
    }
    return group;
}

/* The group's directory. Its first `*mount_length` bytes are the mount point. */
static char *find_directory(const char *mounts, const char *group, const char *controller,
                            gboolean is_v1, gsize *mount_length)
{
    enum { ROOT = 3, MOUNT_POINT, TYPE = 0, OPTIONS = 2 };
    g_auto(GStrv) lines = g_strsplit(mounts, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *separator = strstr(*line, " - ");
        g_auto(GStrv) mount = g_strsplit(*line, " ", -1);
        g_auto(GStrv) system = g_strsplit(separator ? separator + 3 : "", " ", -1);
        if (g_strv_length(mount) <= MOUNT_POINT || g_strv_length(system) <= OPTIONS ||
            strcmp(system[TYPE], is_v1 ? "cgroup" : "cgroup2") != 0 ||
            (is_v1 && !lists(system[OPTIONS], controller)) || !g_str_has_prefix(group, mount[ROOT]))
            continue;
        g_autofree char *point = g_strcompress(mount[MOUNT_POINT]);
        *mount_length = strlen(point);
        return g_build_filename(point, group + strlen(mount[ROOT]), NULL);
    }
    return NULL;
}

/* The `index`th word of a file as a number, or 0, as for "max". */
static double read_number(const char *directory, const char *name, guint index)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    return index < g_strv_length(words) ? g_ascii_strtod(words[index], NULL) : 0;
}

static double read_quota(const char *directory, gboolean is_v1)
{
    double quota = read_number(directory, is_v1 ? "cpu.cfs_quota_us" : "cpu.max", 0);
    double period = read_number(directory, is_v1 ? "cpu.cfs_period_us" : "cpu.max", is_v1 ? 0 : 1);
    return quota > 0 && period > 0 ? quota / period : 0;
}

/* The total in a cpu.stat or cpu.stat.local of either version, or -1 if there is none. */
static gint64 read_throttled_ns(const char *path)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return -1;
    g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);
    for (char **word = words; word[0] && word[1]; word++) {
        gboolean is_v1 = g_str_equal(*word, "throttled_time");
        if (is_v1 || g_str_equal(*word, "throttled_usec"))
            return g_ascii_strtoll(word[1], NULL, 10) * (is_v1 ? 1 : 1000);
    }
    return -1;
}

static gboolean add_counter(Cgroup *cgroup, const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    gint64 reading = read_throttled_ns(path);
    if (reading >= 0)
        g_array_append_vals(cgroup->counters, &(Counter){g_steal_pointer(&path), reading}, 1);
    return reading >= 0;
}

static void counter_clear(void *data)
{
    g_free(((Counter *)data)->path);
}

static char *find_freezer_state(const char *membership, const char *mounts)
{
    gboolean is_v1;
    gsize mount_length;
    g_autofree char *group = find_group(membership, "freezer", &is_v1);
    g_autofree char *directory =
        is_v1 ? find_directory(mounts, group, "freezer", TRUE, &mount_length) : NULL;
    return directory ? g_build_filename(directory, "freezer.state", NULL) : NULL;
}

/*
 * cpu.stat counts only what a group's own limit withheld, and a looser limit above runs out too
 * when other groups share it. From Linux 6.6, cpu.stat.local counts what all limits withheld from
 * the group, even those outside our cgroup namespace. It is empty without the cpu controller.
 */
Cgroup *cgroup_new(const char *membership, const char *mounts)
{
    Cgroup *cgroup = g_new0(Cgroup, 1);
    cgroup->counters = g_array_new(FALSE, FALSE, sizeof(Counter));
    g_array_set_clear_func(cgroup->counters, counter_clear);
    cgroup->freezer_state = find_freezer_state(membership, mounts);

    gboolean is_v1, counts_all_limits = FALSE;
    gsize mount_length = 0;
    g_autofree char *group = find_group(membership, "cpu", &is_v1);
    g_autofree char *directory =
        group ? find_directory(mounts, group, "cpu", is_v1, &mount_length) : NULL;
    while (directory && strlen(directory) >= mount_length && strchr(directory, '/')) {
        double quota = read_quota(directory, is_v1);
        if (quota > 0 && (cgroup->quota == 0 || quota < cgroup->quota))
            cgroup->quota = quota;
        if (!counts_all_limits)
            counts_all_limits = add_counter(cgroup, directory, "cpu.stat.local");
        if (!counts_all_limits && quota > 0)
            add_counter(cgroup, directory, "cpu.stat");
        *strrchr(directory, '/') = '\0';
    }
    return cgroup;
}

void cgroup_free(Cgroup *cgroup)
{
    if (!cgroup)
        return;
    g_array_unref(cgroup->counters);
    g_free(cgroup->freezer_state);
    g_free(cgroup);
}

double cgroup_quota(const Cgroup *cgroup)
{
    return cgroup->quota;
}

gboolean cgroup_is_frozen_in_place(const Cgroup *cgroup)
{
    g_autofree char *state = NULL;
    return cgroup->freezer_state &&
           g_file_get_contents(cgroup->freezer_state, &state, NULL, NULL) &&
           g_str_has_prefix(state, "FROZEN");
}

/* Two limits can withhold the same time, so the most that one withheld is taken, not their sum. */
gint64 cgroup_take_throttled_ns(Cgroup *cgroup)
{
    gint64 most = 0;
    for (guint i = 0; i < cgroup->counters->len; i++) {
        Counter *counter = &g_array_index(cgroup->counters, Counter, i);
        /* A group that has been removed has no reading. */
        gint64 growth = read_throttled_ns(counter->path) - counter->reading;
        counter->reading += MAX(growth, 0);
        most = MAX(most, growth);
    }
    return most;
}
