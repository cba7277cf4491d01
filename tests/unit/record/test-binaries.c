#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/suite.h"
#include "viewer/record/clock.h"
#include "viewer/record/stacks/binaries.h"

/* As cp -p does. The pause is longer than a tick of the clock that stamps files. */
static void write_in_place(int fd, const char *source)
{
    g_autofree char *bytes = NULL;
    gsize size;
    ck_assert(g_file_get_contents(source, &bytes, &size, NULL) && ftruncate(fd, 0) == 0);
    ck_assert_int_eq(pwrite(fd, bytes, size, 0), size);
    ck_assert_int_eq(futimens(fd, (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}), 0);
    g_usleep(50000);
}

/* The kernel leaves the build id out of a mapping when it cannot read it at once. */
START_TEST(a_mapping_without_a_build_id_is_not_named_after_a_file_that_came_back)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("cvviz-binary-XXXXXX", &path, NULL);
    struct stat status;
    ck_assert_int_eq(fstat(fd, &status), 0);
    Binaries *binaries = binaries_new();
    CodeRegion region = {.path = path, .inode = status.st_ino, .pid = getpid(), .tid = getpid()};

    write_in_place(fd, "/bin/true");
    region.time = clock_now();
    const Binary *first = binaries_find(binaries, NULL, &region);
    ck_assert_str_ne(first->build_id, "");

    write_in_place(fd, "/bin/false");
    region.time = clock_now();
    write_in_place(fd, "/bin/true");
    ck_assert_str_eq(binaries_find(binaries, NULL, &region)->build_id, "");

    binaries_free(binaries);
    unlink(path);
    close(fd);
}
END_TEST

TESTS(a_mapping_without_a_build_id_is_not_named_after_a_file_that_came_back)
