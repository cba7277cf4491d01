#include "cgroup.h"

#include <string.h>

static gboolean lists_cpu(const char *comma_separated)
{
    g_auto(GStrv) names = g_strsplit(comma_separated, ",", -1);
    return g_strv_contains((const char *const *)names, "cpu");
}

/* The group with the cpu controller. A version 1 hierarchy that has it wins over version 2. */
static char *find_group(const char *membership, gboolean *is_v1)
{
    char *group = NULL;
    *is_v1 = FALSE;
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    for (char **line = lines; *line && !*is_v1; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
        if (g_strv_length(parts) < 3 || (parts[1][0] && !lists_cpu(parts[1])))
            continue;
        *is_v1 = parts[1][0] != '\0';
        g_free(group);
        group = g_strdup(parts[2]);
    }
    return group;
}

/* The group's directory. Its first `*mount_length` bytes are the mount point. */
static char *find_directory(const char *mounts, const char *group, gboolean is_v1,
                            gsize *mount_length)
{
    enum { ROOT = 3, MOUNT_POINT, TYPE = 0, OPTIONS = 2 };
    g_auto(GStrv) lines = g_strsplit(mounts, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *separator = strstr(*line, " - ");
        g_auto(GStrv) mount = g_strsplit(*line, " ", -1);
        g_auto(GStrv) system = g_strsplit(separator ? separator + 3 : "", " ", -1);
        if (g_strv_length(mount) <= MOUNT_POINT || g_strv_length(system) <= OPTIONS ||
            strcmp(system[TYPE], is_v1 ? "cgroup" : "cgroup2") != 0 ||
            (is_v1 && !lists_cpu(system[OPTIONS])) || !g_str_has_prefix(group, mount[ROOT]))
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

CpuLimit cgroup_find_limit(const char *membership, const char *mounts)
{
    gboolean is_v1;
    gsize mount_length = 0;
    g_autofree char *group = find_group(membership, &is_v1);
    g_autofree char *directory = group ? find_directory(mounts, group, is_v1, &mount_length) : NULL;
    CpuLimit tightest = {0};
    while (directory && strlen(directory) >= mount_length && strchr(directory, '/')) {
        double quota = read_quota(directory, is_v1);
        if (quota > 0 && (tightest.quota == 0 || quota < tightest.quota)) {
            g_free(tightest.directory);
            tightest = (CpuLimit){quota, g_strdup(directory)};
        }
        *strrchr(directory, '/') = '\0';
    }
    return tightest;
}

gint64 cgroup_throttled_ns(const CpuLimit *limit)
{
    g_autofree char *path =
        limit->directory ? g_build_filename(limit->directory, "cpu.stat", NULL) : NULL;
    g_autofree char *text = NULL;
    if (!path || !g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);
    for (char **word = words; word[0] && word[1]; word++) {
        gboolean is_v1 = g_str_equal(*word, "throttled_time");
        if (is_v1 || g_str_equal(*word, "throttled_usec"))
            return g_ascii_strtoll(word[1], NULL, 10) * (is_v1 ? 1 : 1000);
    }
    return 0;
}
