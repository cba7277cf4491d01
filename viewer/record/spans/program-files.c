#include "program-files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/symbols/go-table.h"

void program_files_init(ProgramFiles *files, const SymbolSearch *search)
{
    *files = (ProgramFiles){binaries_new(),
                            g_ptr_array_new_with_free_func((GDestroyNotify)names_free), search};
}

void program_files_clear(ProgramFiles *files)
{
    g_ptr_array_unref(files->all);
    binaries_free(files->binaries);
}

static Names *add_binary(ProgramFiles *files, Binary *binary)
{
    if (!binary->elf || binary->absence || binary->fd < 0)
        return NULL;
    for (guint i = 0; i < files->all->len; i++) {
        const struct stat *known = &((Names *)files->all->pdata[i])->binary->opened;
        if (known->st_ino == binary->opened.st_ino && known->st_dev == binary->opened.st_dev)
            return files->all->pdata[i];
    }
    Names *names = names_new(binary);
    names_load(names, files->search, NAME_FUNCTIONS);
    go_table_add_functions(binary->go_table, &names->symbols);
    symbol_table_sort(&names->symbols);
    g_ptr_array_add(files->all, names);
    return names;
}

static Names *add_path(ProgramFiles *files, const char *path)
{
    Binary *binary = binary_from_file(path, binary_open_file(path));
    Names *names = add_binary(files, binary);
    binary_unref(binary);
    return names;
}

/* ldd has the system's loader find them. A line is "NAME => PATH (ADDRESS)". */
static void add_libraries(ProgramFiles *files, const char *path)
{
    g_autofree char *listing = NULL;
    if (!g_spawn_sync(NULL, (char *[]){"ldd", (char *)path, NULL}, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing, NULL,
                      NULL, NULL))
        return;
    for (char *rest = listing, *line; (line = strsep(&rest, "\n"));) {
        char *arrow = strstr(line, " => "), *end = g_strrstr(line, " (0x");
        if (arrow && end > arrow) {
            *end = '\0';
            add_path(files, arrow + strlen(" => "));
        }
    }
}

/* A script is run by the interpreter in its first line, which may be "env NAME". */
static GStrv read_interpreter(const char *path)
{
    char line[256] = "";
    FILE *file = fopen(path, "re");
    gboolean is_script = file && fgets(line, sizeof line, file) && g_str_has_prefix(line, "#!");
    g_clear_pointer(&file, fclose);
    return g_strsplit_set(is_script ? g_strstrip(line + 2) : "", " \t", -1);
}

static gboolean add_executable(ProgramFiles *files, const char *path)
{
    guint before = files->all->len;
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    gboolean is_binary = real && add_path(files, real);
    if (files->all->len > before)
        add_libraries(files, real);
    return is_binary;
}

void program_files_add_command(ProgramFiles *files, char *const *command)
{
    for (; *command; command++) {
        g_autofree char *path = g_find_program_in_path(*command);
        g_auto(GStrv) words = path && !add_executable(files, path) ? read_interpreter(path) : NULL;
        for (char **word = words; word && *word; word++) {
            g_autofree char *interpreter = g_find_program_in_path(*word);
            add_executable(files, interpreter);
        }
    }
}

void program_files_add_running(ProgramFiles *files, const Program *program, Helper *helper)
{
    g_autoptr(GArray) pids = program_list_processes(program);
    for (guint i = 0; i < pids->len; i++) {
        gint32 pid = g_array_index(pids, gint32, i);
        CodeRegion region = {.pid = pid, .tid = pid, .time = clock_now()};
        FILE *maps = fdopen(helper_open(helper, (TaskQuery){TASK_MAPS, .tid = pid}), "r");
        g_autofree char *line = NULL;
        for (size_t size = 0; maps && getline(&line, &size, maps) > 0;)
            if (region_parse(&region, line) && region.inode)
                add_binary(files, binaries_find(files->binaries, helper, &region));
        g_clear_pointer(&maps, fclose);
    }
}

/* C++ has only pairs of colons. */
static const char *find_single_colon(const char *text)
{
    for (const char *colon = text; (colon = strchr(colon, ':')); colon += 2)
        if (colon[1] != ':')
            return colon;
    return NULL;
}

GPtrArray *program_files_choose(ProgramFiles *files, const char **request, GError **error)
{
    const char *colon = find_single_colon(*request);
    g_autofree char *file = g_strndup(*request, colon ? colon - *request : 0);
    gboolean is_path = strchr(file, '/') != NULL, is_named = is_path || strstr(file, ".so");
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    const Names *named = is_path ? add_path(files, file) : NULL;
    for (guint i = 0; i < files->all->len; i++) {
        Names *names = files->all->pdata[i];
        if (is_path ? names == named
                    : !is_named || g_str_has_prefix(path_last_part(names->binary->path), file))
            g_ptr_array_add(chosen, names);
    }
    *request = is_named ? colon + 1 : *request;
    if (chosen->len > 0 || !is_named)
        return g_steal_pointer(&chosen);
    fail(error,
         is_path ? "%s is no executable or library that can be read"
                 : "the program does not link %s. For one that it loads later, give its path.",
         file);
    return NULL;
}

gboolean program_file_is_system_library(const Names *file)
{
    const char *path = file->binary->path;
    return (g_str_has_prefix(path, "/lib") || g_str_has_prefix(path, "/usr/lib")) &&
           strstr(path_last_part(path), ".so");
}
