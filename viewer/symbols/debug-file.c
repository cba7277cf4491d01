#include "debug-file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DIRECTORY "/usr/lib/debug"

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

static GPtrArray *list_places(const Binary *binary, char *const *symbol_path, const char *build_id,
                              const char *link)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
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

Elf *debug_file_open(const Binary *binary, char *const *symbol_path, int *fd)
{
    GElf_Word checksum;
    g_autofree char *build_id = elf_build_id(binary->elf);
    const char *link = binary->elf ? dwelf_elf_gnu_debuglink(binary->elf, &checksum) : NULL;
    g_autoptr(GPtrArray) paths = list_places(binary, symbol_path, build_id, link);
    for (guint i = 0; i < paths->len; i++) {
        *fd = g_str_equal(paths->pdata[i], binary->path)
                  ? -1
                  : open(paths->pdata[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (*fd < 0)
            continue;
        Elf *elf = elf_begin(*fd, ELF_C_READ, NULL);
        if (elf && belongs(elf, build_id, link ? &checksum : NULL))
            return elf;
        elf_end(elf);
        close(*fd);
    }
    *fd = -1;
    return NULL;
}
