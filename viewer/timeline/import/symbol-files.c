#include "symbol-files.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "viewer/format/directory.h"

#define BINARIES_DIRECTORY "binaries"

struct SymbolFiles {
    char *directory;
    char *kallsyms; /* its path, once a chain has come and if there is one */
    SymbolTable kernel;
    guint64 chains, named_chains;
    GPtrArray *binaries, *names, *missing;
};

SymbolFiles *symbol_files_new(const char *directory)
{
    SymbolFiles *files = g_new(SymbolFiles, 1);
    *files = (SymbolFiles){.directory = directory ? g_canonicalize_filename(directory, NULL) : NULL,
                           .binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_unref),
                           .names = g_ptr_array_new_with_free_func((GDestroyNotify)names_free),
                           .missing = g_ptr_array_new_with_free_func(g_free)};
    symbol_table_init(&files->kernel);
    return files;
}

void symbol_files_free(SymbolFiles *files)
{
    if (!files)
        return;
    g_ptr_array_unref(files->missing);
    g_ptr_array_unref(files->names);
    g_ptr_array_unref(files->binaries);
    symbol_table_clear(&files->kernel);
    g_free(files->kallsyms);
    g_free(files->directory);
    g_free(files);
}

static char *find_kallsyms(const char *directory)
{
    static const char *const endings[] = {"/kallsyms", "/kallsyms.gz", ".kallsyms", ".kallsyms.gz"};
    for (gsize i = 0; directory && i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *path = g_strconcat(directory, endings[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

GPtrArray *symbol_files_list(const char *directory)
{
    g_autofree char *binaries = g_build_filename(directory, BINARIES_DIRECTORY, NULL);
    GPtrArray *paths = directory_list(binaries);
    char *kallsyms = find_kallsyms(directory);
    if (kallsyms)
        g_ptr_array_add(paths, kallsyms);
    return paths;
}

/* A descriptor of the file's text, whether it is compressed or not. */
static int open_unpacked(const char *path)
{
    gzFile packed = gzopen(path, "rbe");
    int fd = packed ? memfd_create("kallsyms", MFD_CLOEXEC) : -1;
    char block[1 << 16];
    for (int size; fd >= 0 && (size = gzread(packed, block, sizeof block)) > 0;)
        if (write(fd, block, size) != size)
            break;
    if (fd >= 0)
        lseek(fd, 0, SEEK_SET);
    gzclose(packed);
    return fd;
}

static void load_kernel(SymbolFiles *files)
{
    files->kallsyms = find_kallsyms(files->directory);
    if (files->kallsyms)
        symbol_table_add_kernel(&files->kernel, open_unpacked(files->kallsyms));
    symbol_table_sort(&files->kernel);
}

/*
 * The kernel's addresses change at each boot. If the symbols are of the traced boot, every switch's
 * stack has a function of the scheduler.
 */
static gboolean is_in_scheduler(const Chain *chain)
{
    for (int i = 0; i < chain->count; i++)
        if (g_str_equal(chain->names[i], "__schedule"))
            return TRUE;
    return FALSE;
}

void symbol_files_name_chain(SymbolFiles *files, const Addresses *addresses, Chain *chain)
{
    if (files->chains++ == 0)
        load_kernel(files);
    chain_resolve(chain, &files->kernel, addresses->at, addresses->count);
    if (is_in_scheduler(chain))
        files->named_chains++;
    else
        chain->count = 0;
}

static Binary *open_if_same(const char *path, const char *build_id)
{
    int fd = binary_open_file(path);
    if (fd < 0)
        return NULL;
    Binary *binary = binary_from_file(path, fd);
    if (binary->elf && g_str_equal(binary->build_id, build_id))
        return binary;
    binary_unref(binary);
    return NULL;
}

const Names *symbol_files_open(SymbolFiles *files, const char *path, const char *build_id)
{
    g_autofree char *binaries =
        files->directory ? g_build_filename(files->directory, BINARIES_DIRECTORY, NULL) : NULL;
    g_autofree char *copy =
        binaries ? g_build_filename(binaries, path_last_part(path), NULL) : NULL;
    Binary *binary = copy ? open_if_same(copy, build_id) : NULL;
    /* Without a build id, nothing says that the file at that path is still the same. */
    if (!binary && *build_id)
        binary = open_if_same(path, build_id);
    if (!binary) {
        g_ptr_array_add(files->missing, g_strdup(path));
        return NULL;
    }
    Names *names = names_new(binary);
    names_load(names, &(SymbolSearch){(char *[]){binaries, NULL}, FALSE}, NAME_LINES);
    g_ptr_array_add(files->binaries, binary);
    g_ptr_array_add(files->names, names);
    return names;
}

static char *describe_missing(const GPtrArray *missing)
{
    enum { MOST_LISTED = 3 };
    GString *text = g_string_new("Frames show as offsets in ");
    for (guint i = 0; i < MIN(missing->len, MOST_LISTED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)missing->pdata[i]);
    if (missing->len > MOST_LISTED)
        g_string_append_printf(text, " and %u more", missing->len - MOST_LISTED);
    g_string_append(text, ". For names, copy the files that ran into " BINARIES_DIRECTORY
                          "/ in the trace's directory.");
    return g_string_free(text, FALSE);
}

GPtrArray *symbol_files_warnings(const SymbolFiles *files)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    if (files->chains > 0 && files->named_chains == 0)
        g_ptr_array_add(
            warnings,
            g_strdup_printf(
                "The kernel's call stacks are not used, since %s %s. As root, and before "
                "the traced machine restarts, copy its /proc/kallsyms into the trace's directory.",
                files->kallsyms ? path_last_part(files->kallsyms) : "nothing",
                files->kallsyms ? "does not fit them" : "names them"));
    if (files->missing->len > 0)
        g_ptr_array_add(warnings, describe_missing(files->missing));
    return warnings;
}
