/* Which functions --span-function means. */
#include <string.h>

#include "function-sites.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/pattern.h"
#include "viewer/symbols/short-names.h"

enum { MOST_FUNCTIONS = 200, MOST_NAMED = 3 };

#define KEEP_A_COPY "Mark it noinline and rebuild, or name its caller."

typedef struct {
    Names *file;
    guint64 address, size;
    char *name; /* readable */
} Function;

static void function_clear(void *function)
{
    g_free(((Function *)function)->name);
}

/* "int a::B<int>::run(int) const" becomes "a::B::run". Go's parentheses hold the receiver. */
static char *strip_types(const char *name)
{
    GString *bare = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (depth == 0 && g_str_has_prefix(at, "operator") &&
            !g_ascii_isalnum(at[strlen("operator")])) {
            const char *sign = at + strlen("operator");
            gsize length = sign - at + (*sign == '(' ? 2 : strcspn(sign, "("));
            g_string_append_len(bare, at, (gssize)length);
            at += length - 1;
        } else if (strchr("<([", *at) && !(at > name && at[-1] == '.')) {
            depth++;
        } else if (depth > 0) {
            depth -= strchr(">)]", *at) != NULL;
        } else if (*at == ' ' && at > name && at[-1] == ')') {
            at += strspn(at + 1, "abcdefghijklmnopqrstuvwxyz&");
        } else if (*at == ' ') {
            g_string_truncate(bare, 0);
        } else {
            g_string_append_c(bare, *at);
        }
    }
    return g_string_free(bare, FALSE);
}

/* A pattern may leave out the types, and any leading namespaces, classes or folders. */
static gboolean matches(const char *symbol, const void *pattern)
{
    g_autofree char *full = symbol_readable_name(symbol), *bare = strip_types(full);
    if (strstr(full, "thunk to "))
        return FALSE;
    for (const char *part = bare; *part; part++)
        if ((part == bare || part[-1] == '/' || (part[-1] == ':' && *part != ':')) &&
            pattern_matches(pattern, part))
            return TRUE;
    /* The types would give a wildcard too much to match. */
    return g_str_equal(pattern, symbol) ||
           (strpbrk(pattern, "(<") && pattern_matches(pattern, full));
}

/* The compiler has split these off a function, and no call begins there. */
static gboolean is_fragment(const char *symbol)
{
    return g_str_has_suffix(symbol, ".cold") || strstr(symbol, ".cold.") ||
           strstr(symbol, ".part.") || strstr(symbol, "._omp_fn.") ||
           strstr(symbol, ".omp_outlined");
}

static gboolean is_listed(const GArray *functions, const Names *file, guint64 address)
{
    for (guint i = 0; i < functions->len; i++)
        if (g_array_index(functions, Function, i).file == file &&
            g_array_index(functions, Function, i).address == address)
            return TRUE;
    return FALSE;
}

/* The file's sorted table has only one of an address's names. Returns whether any matched. */
static gboolean add_matches(GArray *functions, Names *file, const char *pattern)
{
    SymbolTable all;
    symbol_table_init(&all);
    symbol_table_add_elf(&all, file->elf);
    symbol_table_add_elf(&all, file->debug_file.elf);
    g_array_append_vals(all.symbols, file->symbols.symbols->data, file->symbols.symbols->len);
    gboolean has_any = FALSE;
    for (guint i = 0; i < all.symbols->len && functions->len <= MOST_FUNCTIONS; i++) {
        const Symbol *symbol = &g_array_index(all.symbols, Symbol, i);
        if (symbol->is_data || is_fragment(symbol->name) || !matches(symbol->name, pattern))
            continue;
        has_any = TRUE;
        if (!is_listed(functions, file, symbol->address))
            g_array_append_vals(functions,
                                &(Function){file, symbol->address, symbol->size,
                                            symbol_readable_name(symbol->name)},
                                1);
    }
    symbol_table_clear(&all);
    return has_any;
}

static char *list_names(GHashTable *names)
{
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
    GString *list = g_string_new(NULL);
    guint count = 0;
    for (const GList *link = sorted; link && count < MOST_NAMED; link = link->next)
        g_string_append_printf(list, "%s%s", count++ ? ", " : "", (const char *)link->data);
    if (g_hash_table_size(names) > count)
        g_string_append_printf(list, " and %u more", g_hash_table_size(names) - count);
    return g_string_free(list, FALSE);
}

/* The system's libraries count only if the program's own files have no such function. */
static gboolean find_functions(GArray *functions, ProgramFiles *files, const char *pattern,
                               GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) chosen = program_files_choose(files, &pattern, error);
    g_autoptr(GHashTable) inlined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!chosen)
        return FALSE;
    gboolean has_any = FALSE;
    for (int pass = 0; pass < 2 && !has_any && g_hash_table_size(inlined) == 0; pass++) {
        for (guint i = 0; i < chosen->len; i++) {
            Names *file = chosen->pdata[i];
            if (program_file_is_system_library(file) != pass)
                continue;
            has_any |= add_matches(functions, file, pattern);
            if (pass == 0 && functions->len <= MOST_FUNCTIONS) {
                names_load(file, files->search, NAME_LINES);
                source_lines_find_inlined(file->lines, matches, pattern, inlined);
            }
        }
    }
    g_autofree char *names = list_names(inlined);
    if (functions->len > MOST_FUNCTIONS)
        return fail(error,
                    "--span-function takes up to %d functions, and \"%s\" makes them more. "
                    "Narrow it.",
                    MOST_FUNCTIONS, pattern);
    if (!has_any && *names)
        return fail(
            error, "%s is inlined wherever it is called, so it has no calls to probe. " KEEP_A_COPY,
            names);
    if (!has_any)
        return fail(
            error,
            "no function matches \"%s\" in the program or its libraries. It may be inlined, "
            "or its file stripped. For a file that is loaded or run later, write PATH:%s.",
            pattern, pattern);
    if (*names)
        g_ptr_array_add(
            warnings,
            g_strdup_printf(
                "%s is inlined in some places, and those calls are no spans. " KEEP_A_COPY, names));
    return TRUE;
}

/* A compiler's copies of one function share a name. */
static GHashTable *shorten_names(const GArray *functions)
{
    g_autoptr(GPtrArray) full = g_ptr_array_new();
    for (guint i = 0; i < functions->len; i++) {
        char *name = g_array_index(functions, Function, i).name;
        if (!g_ptr_array_find_with_equal_func(full, name, g_str_equal, NULL))
            g_ptr_array_add(full, name);
    }
    g_autoptr(GPtrArray) brief = short_names_make(full);
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < full->len; i++)
        g_hash_table_insert(names, full->pdata[i], g_strdup(brief->pdata[i]));
    return names;
}

gboolean probe_plan_add_functions(ProbePlan *plan, ProgramFiles *files, char *const *requests,
                                  GPtrArray *warnings, GError **error)
{
#ifndef __x86_64__
    return fail(error, "--span-function works on x86-64 alone. Use --span-probe or markers.");
#endif
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(Function));
    g_array_set_clear_func(functions, function_clear);
    for (; *requests; requests++)
        if (!find_functions(functions, files, *requests, warnings, error))
            return FALSE;
    g_autoptr(GHashTable) names = shorten_names(functions);
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = &g_array_index(functions, Function, i);
        const char *name = g_hash_table_lookup(names, function->name);
        if (!function_sites_add(plan, files, function->file,
                                &(Symbol){function->address, function->size, name, FALSE}))
            g_ptr_array_add(warnings,
                            g_strdup_printf("%s in %s has no spans: its code cannot be "
                                            "probed safely.",
                                            name, path_last_part(function->file->binary->path)));
    }
    function_sites_add_unwinding(plan, files);
    return TRUE;
}
