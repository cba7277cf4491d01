#include "source-lines.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "debug-files.h"
#include "symbol-table.h"

typedef struct {
    guint64 from, to;
    Dwarf_Die die;
} Range;

struct SourceLines {
    Dwarf *dwarf;
    GArray *units;         /* of Range: clang leaves out the section that would index them */
    GHashTable *functions; /* an array of Range for each unit that was asked for */
    GHashTable *lambdas;   /* their names, by the address of their declaration */
    GSList *buffers;
};

static int add_ranges(Dwarf_Die *die, void *ranges)
{
    Dwarf_Addr base, from, to;
    /* The linker moves what it has discarded to address 0. */
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &from, &to)) > 0;)
        if (from != 0 && from < to)
            g_array_append_vals(ranges, &(Range){from, to, *die}, 1);
    return DWARF_CB_OK;
}

static int compare_ranges(const void *a, const void *b)
{
    const Range *left = a, *right = b;
    return (left->from > right->from) - (left->from < right->from);
}

static int compare_with_address(const void *address, const void *element)
{
    const Range *range = element;
    return (*(const guint64 *)address >= range->to) - (*(const guint64 *)address < range->from);
}

static Dwarf_Die *find_range(const GArray *ranges, guint64 address)
{
    Range *range = ranges->len ? bsearch(&address, ranges->data, ranges->len, sizeof(Range),
                                         compare_with_address)
                               : NULL;
    return range ? &range->die : NULL;
}

SourceLines *source_lines_new(Elf *elf)
{
    GSList *buffers = NULL;
    Dwarf *dwarf = debug_file_read_dwarf(elf, &buffers);
    SourceLines *lines = g_new(SourceLines, 1);
    *lines = (SourceLines){dwarf, g_array_new(FALSE, FALSE, sizeof(Range)),
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                           g_hash_table_new_full(NULL, NULL, NULL, g_free), buffers};
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_ranges(&die, lines->units);
    g_array_sort(lines->units, compare_ranges);
    if (lines->units->len == 0)
        g_clear_pointer(&lines, source_lines_free);
    return lines;
}

void source_lines_free(SourceLines *lines)
{
    if (!lines)
        return;
    g_hash_table_unref(lines->functions);
    g_array_unref(lines->units);
    g_hash_table_unref(lines->lambdas);
    dwarf_end(lines->dwarf);
    g_slist_free_full(lines->buffers, g_free);
    g_free(lines);
}

static Dwarf_Die *find_function(SourceLines *lines, Dwarf_Die *unit, guint64 address)
{
    GArray *functions = g_hash_table_lookup(lines->functions, unit->cu);
    if (!functions) {
        functions = g_array_new(FALSE, FALSE, sizeof(Range));
        dwarf_getfuncs(unit, add_ranges, functions, 0);
        g_array_sort(functions, compare_ranges);
        g_hash_table_insert(lines->functions, unit->cu, functions);
    }
    return find_range(functions, address);
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *plain_name_of(Dwarf_Die *function)
{
    const char *mangled = text_of(function, DW_AT_linkage_name);
    return mangled && (g_str_has_prefix(mangled, "_Z") || g_str_has_prefix(mangled, "_R"))
               ? mangled
               : text_of(function, DW_AT_name);
}

typedef struct {
    gboolean (*is_wanted)(const char *name, const void *data);
    const void *data;
    GHashTable *found;
} InlineSearch;

static int stop_at_first(G_GNUC_UNUSED Dwarf_Die *instance, void *was_found)
{
    *(gboolean *)was_found = TRUE;
    return DWARF_CB_ABORT;
}

/* A function that the compiler has only copied is marked as inline too. */
static int note_if_inlined(Dwarf_Die *function, void *data)
{
    const InlineSearch *search = data;
    const char *name = dwarf_func_inline(function) > 0 ? plain_name_of(function) : NULL;
    gboolean was_found = FALSE;
    if (name && search->is_wanted(name, search->data))
        dwarf_func_inline_instances(function, stop_at_first, &was_found);
    if (was_found)
        g_hash_table_add(search->found, symbol_readable_name(name));
    return DWARF_CB_OK;
}

void source_lines_find_inlined(SourceLines *lines,
                               gboolean (*is_wanted)(const char *name, const void *data),
                               const void *data, GHashTable *found)
{
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         lines && dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        dwarf_getfuncs(&die, note_if_inlined, &(InlineSearch){is_wanted, data, found}, 0);
}

static Dwarf_Die find_declaration(Dwarf_Die die)
{
    enum { MOST_STEPS = 4 };
    Dwarf_Attribute attribute;
    for (int i = 0; i < MOST_STEPS && (dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
                                       dwarf_attr(&die, DW_AT_specification, &attribute));
         i++)
        dwarf_formref_die(&attribute, &die);
    return die;
}

/* The call operator is named after its class, or for a lambda's, after the function around it. */
static char *name_call_operator(Dwarf_Die *declaration)
{
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes_die(declaration, &scopes);
    const char *class = count > 1 ? dwarf_diename(&scopes[1]) : NULL, *holder = NULL;
    gboolean is_lambda = !class || strchr("<.", *class);
    for (int i = 2; is_lambda && !holder && i < count; i++)
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram &&
            g_strcmp0(plain_name_of(&scopes[i]), "operator()") != 0)
            holder = plain_name_of(&scopes[i]);
    free(scopes);
    if (!is_lambda)
        return g_strconcat(class, "::operator()", NULL);
    g_autofree char *readable = symbol_readable_name(holder ? holder : "");
    return g_strconcat(readable, holder ? "::" : "", "{lambda}::operator()", NULL);
}

/* GCC gives no linkage name to what is local to a file. */
static const char *name_of(SourceLines *lines, Dwarf_Die *function)
{
    const char *name = plain_name_of(function);
    if (!name || !g_str_has_prefix(name, "operator()"))
        return name;
    Dwarf_Die declaration = find_declaration(*function);
    char *known = g_hash_table_lookup(lines->lambdas, declaration.addr);
    if (!known)
        g_hash_table_insert(lines->lambdas, declaration.addr,
                            known = name_call_operator(&declaration));
    return known;
}

static char *full_path(Dwarf_Die *unit, const char *file)
{
    const char *directory = text_of(unit, DW_AT_comp_dir);
    if (file && directory && g_path_is_absolute(directory))
        return g_canonicalize_filename(file, directory);
    return g_strdup(file);
}

static void set_call_site(SourceFrame *caller, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        caller->file = full_path(unit, dwarf_filesrc(files, file, NULL, NULL));
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0)
        caller->line = (int)line;
}

/* Adds a frame in front for each inlined call in `scope` that holds the address. */
static void descend(SourceLines *lines, GArray *frames, Dwarf_Die *unit, Dwarf_Die *scope,
                    guint64 address)
{
    Dwarf_Die child;
    for (int status = dwarf_child(scope, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) <= 0)
            continue;
        if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
            set_call_site(&g_array_index(frames, SourceFrame, 0), unit, &child);
            g_array_prepend_vals(frames, &(SourceFrame){.function = name_of(lines, &child)}, 1);
        }
        descend(lines, frames, unit, &child, address);
        return;
    }
}

static void clear_frame(void *frame)
{
    g_free(((SourceFrame *)frame)->file);
}

GArray *source_frames_new(void)
{
    GArray *frames = g_array_new(FALSE, TRUE, sizeof(SourceFrame));
    g_array_set_clear_func(frames, clear_frame);
    return frames;
}

GArray *source_lines_find(SourceLines *lines, guint64 address)
{
    GArray *frames = g_array_set_size(source_frames_new(), 1);
    Dwarf_Die *unit = lines ? find_range(lines->units, address) : NULL;
    if (!unit)
        return frames;

    /* With -gsplit-dwarf, the functions are in a file of their own. */
    uint8_t type;
    Dwarf_Die split, *tree = unit;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.addr)
        tree = &split;
    Dwarf_Die *function = find_function(lines, tree, address);
    if (function) {
        g_array_index(frames, SourceFrame, 0).function = name_of(lines, function);
        descend(lines, frames, unit, function, address);
    }
    SourceFrame *innermost = &g_array_index(frames, SourceFrame, 0);
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    if (line && dwarf_lineno(line, &innermost->line) == 0)
        innermost->file = full_path(unit, dwarf_linesrc(line, NULL, NULL));
    return frames;
}
