#include "suite.h"
#include "viewer/format/directory.h"
#include "viewer/record/cgroup.h"

/* `files` are pairs of a path below the mount point and its text. */
static double quota_with(const char *membership, const char *file_system, const char *const *files)
{
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL),
                        *parent = g_path_get_dirname(path);
        g_mkdir_with_parents(parent, 0700);
        ck_assert(g_file_set_contents(path, files[1], -1, NULL));
    }
    g_autofree char *mounts = g_strdup_printf(
        "1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:9 / %s rw shared:4 - %s\n", root, file_system);
    CpuLimit limit = cgroup_find_limit(membership, mounts);
    ck_assert_int_eq(cgroup_throttled_ns(&limit), limit.quota > 0 ? 7000 : 0);
    g_free(limit.directory);
    directory_remove(root);
    return limit.quota;
}

START_TEST(the_tightest_ancestor_sets_the_quota)
{
    const char *files[] = {"a/cpu.stat",
                           "nr_throttled 1\nthrottled_usec 7\n",
                           "a/cpu.max",
                           "150000 100000\n",
                           "a/b/cpu.max",
                           "max 100000\n",
                           "a/b/c/cpu.max",
                           "400000 100000\n",
                           NULL};
    ck_assert_double_eq(quota_with("0::/a/b/c\n", "cgroup2 cgroup2 rw", files), 1.5);
    ck_assert_double_eq(quota_with("0::/\n", "cgroup2 cgroup2 rw", files), 0);
}
END_TEST

START_TEST(version_1_wins_where_it_has_the_controller)
{
    const char *files[] = {"x/cpu.stat",
                           "throttled_time 7000\n",
                           "x/cpu.cfs_quota_us",
                           "50000\n",
                           "x/cpu.cfs_period_us",
                           "100000\n",
                           "cpu.cfs_quota_us",
                           "-1\n",
                           NULL};
    ck_assert_double_eq(
        quota_with("3:cpuset:/y\n2:cpu,cpuacct:/x\n0::/\n", "cgroup cgroup rw,cpu,cpuacct", files),
        0.5);
}
END_TEST

TESTS(the_tightest_ancestor_sets_the_quota, version_1_wins_where_it_has_the_controller)
