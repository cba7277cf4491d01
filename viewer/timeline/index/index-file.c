#include "index-file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "viewer/format/error.h"

#define MAGIC "cvviz-index"

/* This tells cvviz that a plugin is of another release. The fingerprint tells builds apart. */
#define RELEASE "cvviz " PACKAGE_VERSION

enum { HUGE_PAGE = 2 << 20 };

typedef struct {
    char magic[16], release[48], fingerprint[72];
    guint64 seal, file_size;
    struct {
        guint64 offset, size;
    } sections[SECTIONS];
} Header;

struct IndexWriter {
    char *path, *draft;
    int fd;
    Header header;
    void *mappings[SECTIONS];
};

/*
 * A large section is whole huge pages, each of which takes one fault where the file system has
 * them. In a part of one, ext4 would go through all of its blocks again for each small page.
 */
static guint64 page_size_for(guint64 size)
{
    return size >= HUGE_PAGE / 2 ? HUGE_PAGE : (guint64)getpagesize();
}

static guint64 round_to_pages(guint64 size)
{
    guint64 page = page_size_for(size);
    return (size / page + 1) * page;
}

static int open_beside(const char *path, char **name, GError **error)
{
    *name = g_strconcat(path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(*name, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0) {
        fail_errno(error, "cannot write %s", path);
        g_clear_pointer(name, g_free);
    }
    return fd;
}

static gboolean has_header(int fd)
{
    char magic[sizeof MAGIC];
    return read(fd, magic, sizeof magic) == sizeof magic && memcmp(magic, MAGIC, sizeof magic) == 0;
}

static gboolean may_replace(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return TRUE;
    gboolean is_index = has_header(fd);
    close(fd);
    return is_index || fail(error, "%s exists and is not an index. Choose another path.", path);
}

IndexWriter *index_writer_new(const char *path, GError **error)
{
    IndexWriter *writer = g_new0(IndexWriter, 1);
    writer->path = g_strdup(path);
    writer->header =
        (Header){.magic = MAGIC, .release = RELEASE, .file_size = round_to_pages(sizeof(Header))};
    writer->fd = may_replace(path, error) ? open_beside(path, &writer->draft, error) : -1;
    if (writer->fd < 0)
        g_clear_pointer(&writer, index_writer_free);
    return writer;
}

void index_writer_free(IndexWriter *writer)
{
    if (!writer)
        return;
    for (int i = 0; i < SECTIONS; i++)
        if (writer->mappings[i])
            munmap(writer->mappings[i], round_to_pages(writer->header.sections[i].size));
    if (writer->fd >= 0)
        close(writer->fd);
    if (writer->draft)
        unlink(writer->draft);
    g_free(writer->draft);
    g_free(writer->path);
    g_free(writer);
}

int index_writer_open_scratch(const IndexWriter *writer, GError **error)
{
    g_autofree char *name = NULL;
    int fd = open_beside(writer->path, &name, error);
    if (fd >= 0)
        unlink(name);
    return fd;
}

void *index_writer_reserve(IndexWriter *writer, Section section, gsize size, GError **error)
{
    guint64 page = page_size_for(size);
    off_t offset = (off_t)((writer->header.file_size + page - 1) / page * page),
          length = (off_t)round_to_pages(size);
    /* Allocating first turns a full disk into an error, where a sparse file would give SIGBUS. */
    errno = posix_fallocate(writer->fd, offset, length);
    void *mapping =
        errno ? MAP_FAILED
              : mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, writer->fd, offset);
    if (mapping == MAP_FAILED) {
        fail_errno(error, "cannot write %s", writer->path);
        return NULL;
    }
    if (page == HUGE_PAGE)
        madvise(mapping, length, MADV_HUGEPAGE);
    writer->header.sections[section].offset = offset;
    writer->header.sections[section].size = size;
    writer->header.file_size = offset + length;
    return writer->mappings[section] = mapping;
}

void index_writer_populate(G_GNUC_UNUSED const IndexWriter *writer, G_GNUC_UNUSED Section section)
{
#ifdef MADV_POPULATE_WRITE
    /* By pieces, since each call holds the lock that another thread's mmap() needs. */
    guint64 size = writer->header.sections[section].size;
    for (guint64 done = 0; done + HUGE_PAGE <= size; done += HUGE_PAGE)
        madvise((char *)writer->mappings[section] + done, HUGE_PAGE, MADV_POPULATE_WRITE);
#endif
}

gboolean index_writer_add(IndexWriter *writer, Section section, const void *data, gsize size,
                          GError **error)
{
    void *mapping = index_writer_reserve(writer, section, size, error);
    if (mapping && size > 0)
        memcpy(mapping, data, size);
    return mapping != NULL;
}

gboolean index_writer_add_array(IndexWriter *writer, Section section, GArray *array, GError **error)
{
    return index_writer_add(writer, section, array->data,
                            (gsize)array->len * g_array_get_element_size(array), error);
}

/* Any change within one word changes it. A last part of a word is left out. */
static guint64 add_to_sum(guint64 sum, const void *data, gsize size)
{
    for (gsize at = 0; at + sizeof sum <= size; at += sizeof sum) {
        guint64 word;
        memcpy(&word, (const char *)data + at, sizeof word);
        sum = (sum ^ word) * G_GUINT64_CONSTANT(0xff51afd7ed558ccd);
        sum ^= sum >> 29;
    }
    return sum;
}

/*
 * The seal is a checksum that detects damage. For a small index it covers every byte. Reading a
 * large one would take too long, so its seal covers the modification time, which any write changes,
 * and the boot id, since pages that never reached the disk go missing only after a reboot.
 */
static guint64 make_seal(Header header, GMappedFile *file, struct timespec modified)
{
    header.seal = 0;
    guint64 sum = add_to_sum(0, &header, sizeof header);
    if (header.file_size <= INDEX_MOST_SUMMED)
        return add_to_sum(sum, g_mapped_file_get_contents(file) + sizeof header,
                          header.file_size - sizeof header);
    g_autofree char *boot = NULL;
    gsize length = 0;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, &length, NULL);
    const gint64 time[] = {modified.tv_sec, modified.tv_nsec};
    return add_to_sum(add_to_sum(sum, boot, length), time, sizeof time);
}

gboolean index_writer_commit(IndexWriter *writer, const char *fingerprint, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(writer->fd, FALSE, error);
    if (!file)
        return FALSE;
    /*
     * The time is an even second in the past: every file system can store it exactly, and no later
     * write sets it.
     */
    const struct timespec modified = {.tv_sec = (time(NULL) / 2 - 1) * 2};
    g_strlcpy(writer->header.fingerprint, fingerprint, sizeof writer->header.fingerprint);
    writer->header.seal = make_seal(writer->header, file, modified);
    if (pwrite(writer->fd, &writer->header, sizeof writer->header, 0) != sizeof writer->header ||
        rename(writer->draft, writer->path) < 0)
        return fail_errno(error, "cannot write %s", writer->path);
    /* If this fails, a large index fails its seal and is made again by the next command. */
    futimens(writer->fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, modified});
    g_clear_pointer(&writer->draft, g_free);
    return TRUE;
}

static gboolean is_whole(const Header *header, gsize size)
{
    if (size < sizeof *header || header->file_size != size ||
        strncmp(header->magic, MAGIC, sizeof header->magic) != 0 ||
        strncmp(header->release, RELEASE, sizeof header->release) != 0)
        return FALSE;
    for (int i = 0; i < SECTIONS; i++)
        if (header->sections[i].offset == 0 || header->sections[i].offset > size ||
            header->sections[i].size > size - header->sections[i].offset)
            return FALSE;
    return TRUE;
}

static gboolean is_usable(GMappedFile *file, int fd, const char *fingerprint)
{
    const Header *header = (const Header *)g_mapped_file_get_contents(file);
    if (!is_whole(header, g_mapped_file_get_length(file)))
        return FALSE;
    struct stat status;
    return !fingerprint ||
           (strncmp(header->fingerprint, fingerprint, sizeof header->fingerprint) == 0 &&
            fstat(fd, &status) == 0 && header->seal == make_seal(*header, file, status.st_mtim));
}

GMappedFile *index_file_open(const char *path, const char *fingerprint, GError **error)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    GMappedFile *file = g_mapped_file_new_from_fd(fd, FALSE, error);
    if (file && !is_usable(file, fd, fingerprint)) {
        fail(error, "%s is not an index that this version of cvviz wrote", path);
        g_clear_pointer(&file, g_mapped_file_unref);
    }
    close(fd);
    return file;
}

const void *index_file_section(GMappedFile *file, Section section, gsize element_size, gsize *count)
{
    const char *data = g_mapped_file_get_contents(file);
    const Header *header = (const Header *)data;
    if (count)
        *count = header->sections[section].size / element_size;
    return data + header->sections[section].offset;
}
