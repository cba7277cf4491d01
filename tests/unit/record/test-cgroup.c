#include "tests/unit/suite.h"
#include "viewer/format/directory.h"
#include "viewer/record/machine/cgroup.h"

#define VERSION_1 "cgroup cgroup rw,cpu,cpuacct"
#define VERSION_2 "cgroup2 cgroup2 rw"

static char *root; /* the mount point */

static void put(const char *name, const char *text)
{
    root = root ? root : g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(root, name, NULL), *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0700);
    ck_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static Cgroup *open_group(const char *membership, const char *file_system)
{
    g_autofree char *mounts = g_strdup_printf(
        "1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:9 / %s rw shared:4 - %s\n", root, file_system);
    return cgroup_new(membership, mounts);
}

static void finish(Cgroup *cgroup)
{
    cgroup_free(cgroup);
    directory_remove(root);
    g_clear_pointer(&root, g_free);
}

START_TEST(the_tightest_ancestor_sets_the_quota)
{
    put("a/cpu.max", "150000 100000\n");
    put("a/b/cpu.max", "max 100000\n");
    put("a/b/c/cpu.max", "400000 100000\n");
    Cgroup *top = open_group("0::/\n", VERSION_2), *cgroup = open_group("0::/a/b/c\n", VERSION_2);
    ck_assert_double_eq(cgroup_quota(top), 0);
    ck_assert_double_eq(cgroup_quota(cgroup), 1.5);
    cgroup_free(top);
    finish(cgroup);
}
END_TEST

START_TEST(version_1_wins_where_it_has_the_controller)
{
    put("cpu.cfs_quota_us", "-1\n");
    put("x/cpu.cfs_quota_us", "50000\n");
    put("x/cpu.cfs_period_us", "100000\n");
    put("x/cpu.stat", "throttled_time 1000\n");
    Cgroup *cgroup = open_group("3:cpuset:/y\n2:cpu,cpuacct:/x\n0::/\n", VERSION_1);
    ck_assert_double_eq(cgroup_quota(cgroup), 0.5);
    put("x/cpu.stat", "throttled_time 8000\n");
    ck_assert_int_eq(cgroup_take_throttled_ns(cgroup), 7000);
    finish(cgroup);
}
END_TEST

START_TEST(a_looser_limit_above_throttles_too_and_no_time_counts_twice)
{
    put("a/cpu.max", "200000 100000\n");
    put("a/cpu.stat", "nr_throttled 1\nthrottled_usec 100\n");
    put("a/b/cpu.max", "100000 100000\n");
    put("a/b/cpu.stat", "nr_throttled 0\nthrottled_usec 0\n");
    Cgroup *cgroup = open_group("0::/a/b\n", VERSION_2);
    put("a/cpu.stat", "throttled_usec 107\n");
    ck_assert_int_eq(cgroup_take_throttled_ns(cgroup), 7000);
    put("a/cpu.stat", "throttled_usec 110\n");
    put("a/b/cpu.stat", "throttled_usec 5\n");
    ck_assert_int_eq(cgroup_take_throttled_ns(cgroup), 5000);
    ck_assert_int_eq(cgroup_take_throttled_ns(cgroup), 0);
    finish(cgroup);
}
END_TEST

START_TEST(the_local_count_leaves_out_what_other_groups_lost)
{
    put("a/cpu.max", "200000 100000\n");
    put("a/cpu.stat", "throttled_usec 0\n");
    put("a/b/cpu.stat.local", "throttled_usec 0\n");
    put("a/b/no-controller/cpu.stat.local", "");
    Cgroup *cgroup = open_group("0::/a/b/no-controller\n", VERSION_2);
    put("a/cpu.stat", "throttled_usec 90\n");
    put("a/b/cpu.stat.local", "throttled_usec 4\n");
    ck_assert_int_eq(cgroup_take_throttled_ns(cgroup), 4000);
    finish(cgroup);
}
END_TEST

START_TEST(a_limit_outside_the_namespace_is_counted_until_the_group_goes)
{
    put("cpu.max", "max 100000\n");
    put("cpu.stat.local", "throttled_usec 1\n");
    Cgroup *cgroup = open_group("0::/\n", VERSION_2);
    put("cpu.stat.local", "throttled_usec 3\n");
    ck_assert_int_eq(cgroup_take_throttled_ns(cgroup), 2000);
    directory_remove(root);
    ck_assert_int_eq(cgroup_take_throttled_ns(cgroup), 0);
    finish(cgroup);
}
END_TEST

TESTS(the_tightest_ancestor_sets_the_quota, version_1_wins_where_it_has_the_controller,
      a_looser_limit_above_throttles_too_and_no_time_counts_twice,
      the_local_count_leaves_out_what_other_groups_lost,
      a_limit_outside_the_namespace_is_counted_until_the_group_goes)
