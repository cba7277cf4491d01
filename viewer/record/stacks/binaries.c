#include "binaries.h"

#include <errno.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/record/clock.h"
#include "viewer/record/perf/helper.h"
#include "viewer/symbols/debug-files.h"
#include "viewer/symbols/loaded-image.h"

/* A file's times come from a clock that moves in ticks, and some file systems round them down. */
#define TIME_LAG (20 * MILLISECOND)
#define ROUNDED_TIME_LAG (2 * SECOND)

/*
 * A small file that is new may well be written again, and a build has thousands, so it is copied.
 */
#define NEW_FILE_AGE (60 * SECOND)
enum { LARGEST_COPY = 1 << 20, ALL_COPIES = 128 << 20 };

/* The files of the latest copies stay open, which keeps their inodes from being reused. */
enum { OPEN_COPIED_FILES = 32 };

typedef struct {
    Binary *binary;
    gint64 since;       /* by inode: from when on that inode is known to have been this file */
    guint32 generation; /* 0 if unknown */
    gint32 sought_in;   /* without a file: the process in which it was last looked for */
} Entry;

struct Binaries {
    Helper *helper; /* of the search in hand */
    GHashTable *released;
    GHashTable *ambiguous; /* the keys of build ids that several files have had at one path */
    GHashTable *entries;   /* by path, with a build id or an inode */
    GPtrArray *all;
    GQueue copied; /* those of them whose file is still open, oldest first */
    gint64 copied_size;
    guint64 open_count, most_open;
};

void region_set_path(CodeRegion *region, char *path)
{
    static const char deleted[] = " (deleted)";
    region->path = path;
    region->is_deleted = g_str_has_suffix(path, deleted);
    if (region->is_deleted)
        path[strlen(path) - strlen(deleted)] = '\0';
}

gboolean region_parse(CodeRegion *region, char *line)
{
    /* A line is "FROM-TO PERMISSIONS OFFSET DEVICE INODE   PATH". */
    char *at;
    region->from = strtoull(line, &at, 16);
    region->to = *at ? strtoull(at + 1, &at, 16) : 0;
    if (strlen(at) < sizeof " rwxp" || at[3] != 'x')
        return FALSE;
    region->offset = strtoull(at + strlen(" rwxp"), &at, 16);
    if (!*at || !(at = strchr(at + 1, ' ')))
        return FALSE;
    region->inode = strtoull(at, &at, 10);
    region_set_path(region, g_strstrip(at));
    return TRUE;
}

Binaries *binaries_new(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    Binaries *binaries = g_new(Binaries, 1);
    *binaries =
        (Binaries){.most_open = files.rlim_cur / 2,
                   .released = g_hash_table_new(NULL, NULL),
                   .ambiguous = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   .entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                   .all = g_ptr_array_new_with_free_func((GDestroyNotify)binary_unref)};
    return binaries;
}

void binaries_free(Binaries *binaries)
{
    g_hash_table_unref(binaries->entries);
    g_hash_table_unref(binaries->released);
    g_hash_table_unref(binaries->ambiguous);
    g_queue_clear(&binaries->copied);
    g_ptr_array_unref(binaries->all);
    g_free(binaries);
}

/* Stacked file systems put their own bits in an inode number's upper half. */
static char *key_of(const char *path, const char *build_id, guint64 inode)
{
    return *build_id ? g_strdup_printf("%s %s", build_id, path)
                     : g_strdup_printf("#%u %s", (guint32)inode, path);
}

static Entry *find_entry(const Binaries *binaries, const char *path, const char *build_id,
                         guint64 inode)
{
    g_autofree char *key = key_of(path, build_id, inode);
    return g_hash_table_lookup(binaries->entries, key);
}

static Binary *add_entry(Binaries *binaries, char *key, Entry entry)
{
    g_hash_table_insert(binaries->entries, key, g_memdup2(&entry, sizeof entry));
    return entry.binary;
}

static guint32 read_generation(int fd)
{
    /* File systems store an int, though the request is declared with a long. */
    union {
        long declared;
        guint32 stored;
    } generation = {0};
    return ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 ? generation.stored : 0;
}

static gboolean is_other_generation(guint32 generation, const CodeRegion *region)
{
    return generation && region->generation && generation != region->generation;
}

/* What is mapped by now where `region` begins, without its path. The inode is 0 for no file. */
static CodeRegion read_present_region(const Binaries *binaries, const CodeRegion *region)
{
    int fd = helper_open(binaries->helper, (TaskQuery){TASK_MAPS, .tid = region->tid});
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    CodeRegion present = {0};
    gboolean is_found = FALSE;
    char *line = NULL;
    for (size_t size = 0; file && !is_found && getline(&line, &size, file) > 0;)
        is_found =
            region_parse(&present, line) && present.to > region->from && present.from < region->to;
    free(line);
    if (file)
        fclose(file);
    else if (fd >= 0)
        close(fd);
    return is_found ? (CodeRegion){.from = present.from, .to = present.to, .inode = present.inode}
                    : (CodeRegion){0};
}

/*
 * Any change moves the ctime, but so do chmod and unlink, and one just after the mapping can seem
 * to be before it. Then the file counts only while it is still mapped, which keeps its inode from
 * being reused. An mtime in the future tells nothing.
 */
static gboolean is_unchanged_since_mapping(const Binaries *binaries, const struct stat *status,
                                           const CodeRegion *region)
{
    gint64 lag = status->st_ctim.tv_nsec ? TIME_LAG : ROUNDED_TIME_LAG;
    if (clock_from_file_time(status->st_ctim) + lag < region->time)
        return TRUE;
    gint64 written = clock_from_file_time(status->st_mtim);
    return (written <= region->time || written > clock_now()) &&
           read_present_region(binaries, region).inode == region->inode;
}

static void copy_if_new(Binaries *binaries, Binary *binary)
{
    gint64 size = binary->opened.st_size;
    if (size > LARGEST_COPY || binaries->copied_size + size > ALL_COPIES ||
        clock_now() - clock_from_file_time(binary->opened.st_ctim) > NEW_FILE_AGE ||
        !binary_copy(binary))
        return;
    binaries->copied_size += size;
    g_queue_push_tail(&binaries->copied, binary);
    if (binaries->copied.length > OPEN_COPIED_FILES) {
        binary_close_file(g_queue_pop_head(&binaries->copied));
        binaries->open_count--;
    }
}

static gboolean is_placeholder(const Binary *binary)
{
    return binary->fd < 0 && !binary->copy;
}

static gboolean is_ambiguous(const Binaries *binaries, const CodeRegion *region)
{
    g_autofree char *key = key_of(region->path, region->build_id, 0);
    return g_hash_table_contains(binaries->ambiguous, key);
}

/* GNU ld leaves the symbol table out of the build id, so a renamed function does not change it. */
static Binary *find_twin(Binaries *binaries, const Binary *binary)
{
    const Entry *twin = find_entry(binaries, binary->path, binary->build_id, 0);
    if (!twin || is_placeholder(twin->binary) || binary_was_overwritten(twin->binary))
        return NULL;
    if (!binary_differs_from_copy(twin->binary, binary))
        return twin->binary;
    g_hash_table_add(binaries->ambiguous, key_of(binary->path, binary->build_id, 0));
    return NULL;
}

/* Takes `binary`, and returns it or an earlier one with its path and build id. */
static Binary *keep(Binaries *binaries, Binary *binary)
{
    if (*binary->build_id) {
        Binary *twin = find_twin(binaries, binary);
        if (twin) {
            binary_unref(binary);
            return twin;
        }
        add_entry(binaries, key_of(binary->path, binary->build_id, 0), (Entry){.binary = binary});
        /* /proc/PID/maps may show it after it has been deleted, and has only inodes. */
        add_entry(binaries, key_of(binary->path, "", binary->opened.st_ino),
                  (Entry){binary, clock_now(), read_generation(binary->fd), 0});
    }
    g_ptr_array_add(binaries->all, binary);
    binaries->open_count++;
    copy_if_new(binaries, binary);
    return binary;
}

/* Another build at the path is kept too: it is about to run, and may be gone when we hear of it. */
static Binary *take_by_build_id(Binaries *binaries, const CodeRegion *region, int fd,
                                gboolean is_at_path)
{
    Binary *binary = binary_from_file(region->path, fd);
    if (g_str_equal(binary->build_id, region->build_id)) {
        CodeRegion by_inode = *region;
        by_inode.inode = binary->opened.st_ino;
        struct stat status = binary->opened;
        binary = keep(binaries, binary);
        return !is_ambiguous(binaries, region) ||
                       is_unchanged_since_mapping(binaries, &status, &by_inode)
                   ? binary
                   : NULL;
    }
    if (is_at_path && *binary->build_id)
        keep(binaries, binary);
    else
        binary_unref(binary);
    return NULL;
}

static gboolean holds_inode(const Binary *binary, guint64 inode)
{
    return binary->fd >= 0 && (guint32)binary->opened.st_ino == (guint32)inode &&
           !binary_file_may_have_been_another(binary);
}

static Binary *take_by_inode(Binaries *binaries, const CodeRegion *region, int fd)
{
    guint32 generation = read_generation(fd);
    Binary *binary = binary_from_file(region->path, fd);
    if ((guint32)binary->opened.st_ino != (guint32)region->inode ||
        is_other_generation(generation, region) ||
        !is_unchanged_since_mapping(binaries, &binary->opened, region)) {
        binary_unref(binary);
        return NULL;
    }
    Entry *known = find_entry(binaries, region->path, "", region->inode);
    if (known && holds_inode(known->binary, region->inode) &&
        known->binary->opened.st_dev == binary->opened.st_dev) {
        binary_unref(binary);
        known->since = MIN(known->since, region->time);
        return known->binary;
    }
    return add_entry(binaries, key_of(region->path, "", region->inode),
                     (Entry){keep(binaries, binary), region->time, generation, 0});
}

/* Takes `fd`, which may be -1. */
static Binary *take_if_same(Binaries *binaries, const CodeRegion *region, int fd,
                            gboolean is_at_path)
{
    if (fd < 0)
        return NULL;
    return *region->build_id ? take_by_build_id(binaries, region, fd, is_at_path)
                             : take_by_inode(binaries, region, fd);
}

static gboolean is_privileged(const Binaries *binaries)
{
    return binaries->helper || geteuid() == 0;
}

/* A mapping can have been split since, and is named by its exact range. */
static int open_mapping(const Binaries *binaries, const CodeRegion *region)
{
    if (!is_privileged(binaries))
        return -1;
    TaskQuery query = {TASK_MAPPED_FILE, region->tid, .from = region->from, .to = region->to};
    int fd = helper_open(binaries->helper, query);
    if (fd >= 0 || g_str_has_prefix(region->path, "/memfd:"))
        return fd;
    CodeRegion present = read_present_region(binaries, region);
    query.from = present.from;
    query.to = present.to;
    return present.inode ? helper_open(binaries->helper, query) : -1;
}

/* A memfd has no path, but its process mostly keeps it open. */
static Binary *take_from_descriptors(Binaries *binaries, const CodeRegion *region)
{
    g_autofree char *directory = g_strdup_printf("/proc/%d/fd", region->tid);
    g_autoptr(GPtrArray) links = directory_list(directory);
    Binary *binary = NULL;
    for (guint i = 0; !binary && i < links->len; i++) {
        g_autofree char *target = g_file_read_link(links->pdata[i], NULL);
        if (target && g_str_has_prefix(target, region->path))
            binary = take_if_same(binaries, region, binary_open_file(links->pdata[i]), FALSE);
    }
    return binary;
}

/* The last resort, for a file that has been deleted. It has only the exported names. */
static Binary *take_from_memory(Binaries *binaries, const CodeRegion *region)
{
    if (!*region->build_id && read_present_region(binaries, region).inode != region->inode)
        return NULL;
    int memory = helper_open(binaries->helper, (TaskQuery){TASK_MEMORY, .tid = region->tid}),
        fd = -1;
    /* Some linkers put the code a page further into memory than into the file. */
    for (guint64 shift = 0; memory >= 0 && fd < 0 && shift <= (guint64)getpagesize();
         shift += getpagesize())
        fd = loaded_image_open(memory, region->from - region->offset - shift);
    if (memory >= 0)
        close(memory);
    Binary *binary = fd >= 0 ? binary_from_file(region->path, fd) : NULL;
    if (!binary || (*region->build_id && !g_str_equal(binary->build_id, region->build_id))) {
        g_clear_pointer(&binary, binary_unref);
        return NULL;
    }
    binary->absence = ABSENCE_ONLY_IN_MEMORY;
    g_ptr_array_add(binaries->all, binary);
    binaries->open_count++;
    return add_entry(binaries, key_of(region->path, region->build_id, region->inode),
                     (Entry){binary, region->time, region->generation, region->pid});
}

/* It is opened now, since a container's mounts go with its last process. */
static int open_container_debug_file(const Binaries *binaries, const Binary *binary, gint32 tid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/root", tid);
    g_autofree char *mounts = g_strdup_printf("/proc/%d/ns/mnt", tid);
    g_autofree char *root = g_file_read_link(link, NULL), *its = g_file_read_link(mounts, NULL),
                    *ours = g_file_read_link("/proc/self/ns/mnt", NULL);
    if (g_strcmp0(root, "/") == 0 && g_strcmp0(its, ours) == 0)
        return -1;
    TaskQuery query = {TASK_DEBUG_FILE, .tid = tid};
    g_strlcpy(query.build_id, binary->build_id, sizeof query.build_id);
    int fd = helper_open(binaries->helper, query);
    return fd >= 0 ? fd : debug_file_open_in_root(binary, link);
}

static Binary *open_binary(Binaries *binaries, const CodeRegion *region, gboolean *is_forbidden)
{
    g_autofree char *in_its_root = g_strdup_printf("/proc/%d/root%s", region->tid, region->path);
    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", region->tid);
    const char *places[] = {region->path, in_its_root, executable};
    Binary *binary = NULL;
    for (gsize i = 0; !binary && i < G_N_ELEMENTS(places); i++) {
        int fd = binary_open_file(places[i]);
        *is_forbidden |= fd < 0 && errno == EACCES;
        binary = take_if_same(binaries, region, fd, places[i] != executable);
    }
    if (!binary)
        binary = take_if_same(binaries, region, open_mapping(binaries, region), FALSE);
    if (!binary && g_str_has_prefix(region->path, "/memfd:"))
        binary = take_from_descriptors(binaries, region);
    if (!binary)
        binary = take_from_memory(binaries, region);
    if (binary && !binary->id && binary->container_debug_fd < 0)
        binary->container_debug_fd = open_container_debug_file(binaries, binary, region->tid);
    return binary;
}

static gboolean is_still_at_path(const Binary *binary)
{
    struct stat now;
    const struct stat *then = &binary->opened;
    return binary->fd >= 0 && stat(binary->path, &now) == 0 && now.st_ino == then->st_ino &&
           now.st_dev == then->st_dev && now.st_ctim.tv_sec == then->st_ctim.tv_sec &&
           now.st_ctim.tv_nsec == then->st_ctim.tv_nsec;
}

/* The inode of a file that we hold open cannot be reused. */
static gboolean is_still_valid(const Entry *entry, const CodeRegion *region)
{
    if (*region->build_id)
        return !is_placeholder(entry->binary) && !binary_was_overwritten(entry->binary);
    if (is_placeholder(entry->binary))
        return !region->inode ||
               (entry->sought_in == region->pid && entry->generation == region->generation);
    if (entry->binary->absence == ABSENCE_ONLY_IN_MEMORY)
        return entry->sought_in == region->pid;
    return entry->since <= region->time && !is_other_generation(entry->generation, region) &&
           holds_inode(entry->binary, region->inode);
}

static Absence explain_absence(const Binaries *binaries, const CodeRegion *region,
                               gboolean is_forbidden)
{
    /* A JIT's code can be in no file, or in one that never had a path. */
    if (region->path[0] != '/' || g_str_has_prefix(region->path, "/memfd:") ||
        g_str_has_prefix(region->path, "/dev/") || g_str_has_suffix(region->path, ".dump"))
        return ABSENCE_NONE;
    if (binaries->open_count >= binaries->most_open)
        return ABSENCE_NO_DESCRIPTOR;
    if (region->is_deleted && !is_privileged(binaries))
        return ABSENCE_REPLACED;
    return is_forbidden ? ABSENCE_FORBIDDEN : ABSENCE_GONE;
}

/* A file that could not be had is looked for again when it is mapped again. */
static Binary *add_placeholder(Binaries *binaries, const CodeRegion *region, gboolean is_forbidden)
{
    const Entry *known = find_entry(binaries, region->path, region->build_id, region->inode);
    Binary *binary = known && is_placeholder(known->binary) ? known->binary : NULL;
    if (!binary) {
        binary = binary_from_file(region->path, -1);
        binary->absence = explain_absence(binaries, region, is_forbidden);
        g_ptr_array_add(binaries->all, binary);
    }
    return add_entry(binaries, key_of(region->path, region->build_id, region->inode),
                     (Entry){binary, 0, region->generation, region->pid});
}

Binary *binaries_find(Binaries *binaries, Helper *helper, const CodeRegion *region)
{
    binaries->helper = helper;
    const Entry *entry = find_entry(binaries, region->path, region->build_id, region->inode);
    Binary *known = entry && is_still_valid(entry, region) ? entry->binary : NULL;
    gboolean has_id = *region->build_id != '\0';
    /* Another look at a new file may show that its build id does not tell it apart. */
    if (known &&
        (!has_id || (!is_ambiguous(binaries, region) && (!known->copy || is_still_at_path(known)))))
        return known;
    gboolean is_forbidden = FALSE;
    Binary *binary = (has_id || region->inode) && binaries->open_count < binaries->most_open
                         ? open_binary(binaries, region, &is_forbidden)
                         : NULL;
    if (!binary && !is_ambiguous(binaries, region))
        binary = known;
    return binary ? binary : add_placeholder(binaries, region, is_forbidden);
}

void binaries_release(Binaries *binaries, Binary *binary)
{
    g_hash_table_add(binaries->released, binary);
}

static gboolean is_unused(const Binaries *binaries, const Binary *binary)
{
    return binary->id == 0 || g_hash_table_contains(binaries->released, binary);
}

static gboolean is_entry_unused(G_GNUC_UNUSED void *key, void *entry, void *binaries)
{
    return is_unused(binaries, ((const Entry *)entry)->binary);
}

static gboolean has_no_entry(void *key, G_GNUC_UNUSED void *value, void *entries)
{
    return !g_hash_table_contains(entries, key);
}

void binaries_prune(Binaries *binaries)
{
    g_hash_table_foreach_remove(binaries->entries, is_entry_unused, binaries);
    g_hash_table_foreach_remove(binaries->ambiguous, has_no_entry, binaries->entries);
    for (guint i = binaries->all->len; i-- > 0;) {
        Binary *binary = binaries->all->pdata[i];
        if (!is_unused(binaries, binary))
            continue;
        binaries->copied_size -= binary->copy ? binary->opened.st_size : 0;
        binaries->open_count -= binary->fd >= 0;
        g_queue_remove(&binaries->copied, binary);
        g_ptr_array_remove_index_fast(binaries->all, i);
    }
    g_hash_table_remove_all(binaries->released);
}
