#include "debug-files.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <lzma.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "viewer/format/error.h"

#define SYSTEM_DIRECTORY "/usr/lib/debug"

enum { LARGEST_MINI_DEBUG_INFO = 256 << 20, COMPRESSED_BY_ZSTD = 2 };

static void add_places(GPtrArray *paths, const char *directory, const char *build_id,
                       const char *link, const char *name)
{
    if (strlen(build_id) > 2)
        g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", directory, build_id,
                                               build_id + 2));
    if (link)
        g_ptr_array_add(paths, g_build_filename(directory, link, NULL));
    g_ptr_array_add(paths, g_strdup_printf("%s/%s.debug", directory, name));
}

static GPtrArray *list_places(const Binary *binary, char *const *symbol_path, const char *link)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const char *build_id = binary->build_id;
    g_autofree char *name = g_path_get_basename(binary->path),
                    *home = g_path_get_dirname(binary->path);
    for (; symbol_path && *symbol_path; symbol_path++) {
        add_places(paths, *symbol_path, build_id, link, name);
        g_ptr_array_add(paths, g_build_filename(*symbol_path, name, NULL));
    }
    g_autofree char *hidden = g_build_filename(home, ".debug", NULL),
                    *mirror = g_build_filename(SYSTEM_DIRECTORY, home, NULL);
    const char *directories[] = {home, hidden, SYSTEM_DIRECTORY, mirror};
    for (gsize i = 0; i < G_N_ELEMENTS(directories); i++)
        add_places(paths, directories[i], build_id, link, name);
    return paths;
}

static gboolean belongs(Elf *elf, const char *build_id, const GElf_Word *checksum)
{
    g_autofree char *its_id = elf_build_id(elf);
    if (*build_id)
        return g_str_equal(its_id, build_id);
    size_t size;
    const char *bytes = checksum ? elf_rawfile(elf, &size) : NULL;
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == *checksum;
}

/* Takes `fd`, which may be -1. */
static DebugFile take_if_belongs(int fd, const char *build_id, const GElf_Word *checksum)
{
    DebugFile file = {fd >= 0 ? elf_begin(fd, ELF_C_READ, NULL) : NULL, fd, NULL};
    if (file.elf && belongs(file.elf, build_id, checksum))
        return file;
    elf_end(file.elf);
    if (fd >= 0)
        close(fd);
    return (DebugFile){0};
}

DebugFile debug_file_find(const Binary *binary, Elf *elf, const SymbolSearch *search)
{
    GElf_Word checksum;
    const char *link = elf ? dwelf_elf_gnu_debuglink(elf, &checksum) : NULL;
    g_autoptr(GPtrArray) paths = list_places(binary, search ? search->directories : NULL, link);
    DebugFile file = {0};
    for (guint i = 0; !file.elf && i < paths->len; i++)
        if (!g_str_equal(paths->pdata[i], binary->path))
            file = take_if_belongs(binary_open_file(paths->pdata[i]), binary->build_id,
                                   link ? &checksum : NULL);
    return file.elf ? file
                    : take_if_belongs(fcntl(binary->container_debug_fd, F_DUPFD_CLOEXEC, 0),
                                      binary->build_id, link ? &checksum : NULL);
}

int debug_file_open_in_root(const Binary *binary, const char *root)
{
    GElf_Word checksum;
    const char *link = binary->elf ? dwelf_elf_gnu_debuglink(binary->elf, &checksum) : NULL;
    g_autoptr(GPtrArray) paths = list_places(binary, NULL, link);
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *path = g_strconcat(root, paths->pdata[i], NULL);
        DebugFile file = g_str_equal(paths->pdata[i], binary->path)
                             ? (DebugFile){0}
                             : take_if_belongs(binary_open_file(path), binary->build_id,
                                               link ? &checksum : NULL);
        if (file.elf) {
            elf_end(file.elf);
            return file.fd;
        }
    }
    return -1;
}

/* It is loaded on request, since it brings libcurl and thirty more libraries to each start. */
static void *find_debuginfod_function(const char *name)
{
    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW | RTLD_NODELETE);
    return library ? dlsym(library, name) : NULL;
}

#define DEBUGINFOD(name) ((__typeof__(name) *)find_debuginfod_function(#name))

gboolean debug_file_check_debuginfod(GError **error)
{
    const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!servers || !*servers)
        return fail_usage(error, "--debuginfod needs servers to ask. Name your distribution's in "
                                 "the variable DEBUGINFOD_URLS.");
    return DEBUGINFOD(debuginfod_begin) || fail(error, "--debuginfod needs " DEBUGINFOD_SONAME
                                                       ". On Debian, install libdebuginfod1.");
}

DebugFile debug_file_download(const char *build_id)
{
    debuginfod_client *client =
        *build_id && DEBUGINFOD(debuginfod_begin) ? DEBUGINFOD(debuginfod_begin)() : NULL;
    if (!client)
        return (DebugFile){0};
    int fd =
        DEBUGINFOD(debuginfod_find_debuginfo)(client, (const unsigned char *)build_id, 0, NULL);
    DEBUGINFOD(debuginfod_end)(client);
    return take_if_belongs(MAX(fd, -1), build_id, NULL);
}

DebugFile debug_file_unpack(Elf *elf)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_find_section(elf, ".gnu_debugdata", &header);
    const Elf_Data *packed = section ? elf_getdata(section, NULL) : NULL;
    lzma_ret result = packed && packed->d_buf ? LZMA_BUF_ERROR : LZMA_DATA_ERROR;
    for (size_t room = 1 << 20; result == LZMA_BUF_ERROR && room <= LARGEST_MINI_DEBUG_INFO;
         room *= 4) {
        g_autofree guint8 *memory = g_malloc(room);
        uint64_t most_memory = LARGEST_MINI_DEBUG_INFO;
        size_t taken = 0, size = 0;
        result = lzma_stream_buffer_decode(&most_memory, 0, NULL, packed->d_buf, &taken,
                                           packed->d_size, memory, &size, room);
        Elf *unpacked = result == LZMA_OK ? elf_memory((char *)memory, size) : NULL;
        if (unpacked)
            return (DebugFile){unpacked, -1, g_steal_pointer(&memory)};
    }
    return (DebugFile){0};
}

void debug_file_close(DebugFile *file)
{
    if (file->elf && file->fd >= 0)
        close(file->fd);
    elf_end(file->elf);
    g_free(file->memory);
    *file = (DebugFile){0};
}

/* libelf does this itself from 0.189 on, where it was built with zstd. */
static void *uncompress_zstd(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr compression;
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
        !gelf_getchdr(section, &compression) || compression.ch_type != COMPRESSED_BY_ZSTD ||
        elf_compress(section, 0, 0) >= 0)
        return NULL;
    Elf_Data *data = elf_getdata(section, NULL);
    size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    g_autofree void *plain = data ? g_try_malloc(compression.ch_size) : NULL;
    if (!plain || ZSTD_decompress(plain, compression.ch_size, (const char *)data->d_buf + skipped,
                                  data->d_size - skipped) != compression.ch_size)
        return NULL;
    data->d_buf = plain;
    data->d_type = ELF_T_BYTE;
    data->d_size = header.sh_size = compression.ch_size;
    header.sh_flags &= ~(guint64)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
    return g_steal_pointer(&plain);
}

Dwarf *debug_file_read_dwarf(Elf *elf, GSList **buffers)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        void *plain = uncompress_zstd(elf, section);
        if (plain)
            *buffers = g_slist_prepend(*buffers, plain);
    }
    return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}
