#include "function-sites.h"

#include <string.h>

#include "viewer/symbols/go-table.h"
#include "viewer/symbols/instructions.h"

enum { MOST_PIECES = 32, MOST_LANDINGS = 256 };

/* Some code from which the function can return: itself, a part that was split off, or a callee. */
typedef struct {
    guint64 from, to;
    GArray *steps;
    gboolean is_callee;
} Piece;

typedef struct {
    const ProgramFiles *files;
    const Names *file;
    Fetch fetch;
    guint64 entry, first_probed;
    GArray *pieces;
    GArray *sites[2]; /* the function's own, and its callees' */
    gboolean loops, has_blind_jump;
} Search;

static void piece_clear(void *piece)
{
    g_array_unref(((Piece *)piece)->steps);
}

static Fetch choose_fetch(const Binary *binary, guint64 address)
{
    g_autoptr(GArray) frames = go_table_find_frames(binary->go_table, address);
    return frames ? FETCH_GO_FRAME : FETCH_FRAME;
}

/* An awkward instruction neither jumps nor moves the stack, so the next one does as well. Or 0. */
static guint64 find_probed(const GArray *steps, guint index)
{
    while (index < steps->len && g_array_index(steps, Instruction, index).kind == OP_AWKWARD)
        index++;
    return index < steps->len ? g_array_index(steps, Instruction, index).address : 0;
}

static void add_site(Search *search, gboolean is_callees, const Binary *binary, guint64 address,
                     SiteRole role)
{
    g_array_append_vals(
        search->sites[is_callees],
        &(ProbeSite){.binary = binary, .address = address, .fetch = search->fetch, .roles = role},
        1);
}

static gboolean add_piece(Search *search, guint64 address, guint64 size, gboolean is_callee)
{
    GArray *steps = instructions_read(search->file->binary, address, size);
    if (steps)
        g_array_append_vals(search->pieces,
                            &(Piece){address,
                                     g_array_index(steps, Instruction, steps->len - 1).address + 1,
                                     steps, is_callee},
                            1);
    return steps != NULL;
}

static const Piece *find_piece(const Search *search, guint64 address)
{
    for (guint i = 0; i < search->pieces->len; i++) {
        const Piece *piece = &g_array_index(search->pieces, Piece, i);
        if (address >= piece->from && address < piece->to)
            return piece;
    }
    return NULL;
}

/* A library's function is not followed: one such as free() is called from everywhere. */
static void follow(Search *search, const Instruction *jump, gboolean is_in_callee)
{
    Binary *binary = search->file->binary;
    const Symbol *symbol =
        jump->target ? symbol_table_find(&search->file->symbols, jump->target) : NULL;
    gboolean is_tail_call = !(symbol && strstr(symbol->name, ".cold")) &&
                            instructions_may_leave(binary, search->files->search, jump->address);
    gboolean is_followed =
        jump->target && (find_piece(search, jump->target) ||
                         (search->pieces->len < MOST_PIECES &&
                          (symbol || !names_find_import(search->file, jump->target)) &&
                          add_piece(search, symbol ? symbol->address : jump->target,
                                    symbol ? symbol->size : 0, is_in_callee || is_tail_call)));
    search->has_blind_jump |= is_tail_call && !is_followed;
    if (is_tail_call && !(is_followed && is_in_callee))
        add_site(search, is_in_callee, binary, jump->address,
                 is_followed ? SITE_FOLLOWED_JUMP : SITE_JUMP);
}

/*
 * Go jumps back to a function's start once it has grown the stack, and makes no indirect tail call.
 */
static void search_piece(Search *search, Piece piece)
{
    for (guint i = 0; i < piece.steps->len; i++) {
        const Instruction *step = &g_array_index(piece.steps, Instruction, i);
        gboolean is_direct = step->kind == OP_JUMP || step->kind == OP_BRANCH;
        const Piece *known = is_direct ? find_piece(search, step->target) : NULL;
        search->loops |=
            is_direct && step->target >= search->entry && step->target <= search->first_probed;
        if (step->kind == OP_RETURN)
            add_site(search, piece.is_callee, search->file->binary, step->address, SITE_RETURN);
        else if (is_direct ? !known || known->is_callee > piece.is_callee
                           : step->kind == OP_INDIRECT_JUMP && search->fetch != FETCH_GO_FRAME)
            follow(search, step, piece.is_callee);
    }
}

static void add_stubs(GHashTable *targets, const Names *file, const char *name)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
    enum { LEAST_STUB = 8 };
    GElf_Shdr header;
    for (gsize i = 0; name && i < G_N_ELEMENTS(sections); i++)
        for (guint64 at = 0;
             elf_find_section(file->elf, sections[i], &header) && at < header.sh_size;
             at += LEAST_STUB)
            if (g_strcmp0(names_find_import(file, header.sh_addr + at), name) == 0)
                g_hash_table_add(targets, GSIZE_TO_POINTER(header.sh_addr + at));
}

/* A guess holds only if the function around it, read from its start, has a call there. */
static void add_landing(Search *search, const Names *file, guint64 call)
{
    const Symbol *caller = symbol_table_find(&file->symbols, call);
    g_autoptr(GArray) steps = caller && !caller->is_data
                                  ? instructions_read(file->binary, caller->address, caller->size)
                                  : NULL;
    for (guint i = 0; steps && i < steps->len; i++) {
        const Instruction *step = &g_array_index(steps, Instruction, i);
        if (step->address == call && step->kind == OP_CALL && find_probed(steps, i + 1))
            add_site(search, TRUE, file->binary, find_probed(steps, i + 1), SITE_LANDING);
    }
}

/* Where a tail call cannot be followed, its end still shows in the callers that can be found. */
static void add_landings(Search *search)
{
    const Symbol *own = symbol_table_find(&search->file->symbols, search->entry);
    for (guint i = 0; i < search->files->all->len; i++) {
        const Names *file = search->files->all->pdata[i];
        if (file != search->file && program_file_is_system_library(file))
            continue;
        g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
        if (file == search->file)
            g_hash_table_add(targets, GSIZE_TO_POINTER(search->entry));
        else
            add_stubs(targets, file, own ? own->name : NULL);
        g_autoptr(GArray) calls =
            g_hash_table_size(targets) ? instructions_guess_calls(file->binary, targets) : NULL;
        for (guint j = 0; calls && j < MIN(calls->len, MOST_LANDINGS); j++)
            add_landing(search, file, g_array_index(calls, guint64, j));
    }
}

static void add_group(ProbePlan *plan, ProbeGroup *group, Subject *subject, const GArray *sites)
{
    for (guint i = 0; i < sites->len; i++) {
        ProbeSite site = g_array_index(sites, ProbeSite, i);
        site.group = group;
        site.subject = subject;
        probe_plan_add_site(plan, site);
    }
}

gboolean function_sites_add(ProbePlan *plan, const ProgramFiles *files, const Names *file,
                            const Symbol *function)
{
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(ProbeSite));
    g_autoptr(GArray) callees = g_array_new(FALSE, FALSE, sizeof(ProbeSite));
    g_array_set_clear_func(pieces, piece_clear);
    Search search = {files,
                     file,
                     choose_fetch(file->binary, function->address),
                     function->address,
                     .pieces = pieces,
                     .sites = {own, callees}};
    if (!add_piece(&search, function->address, function->size, FALSE) ||
        !(search.first_probed = find_probed(g_array_index(pieces, Piece, 0).steps, 0)))
        return FALSE;
    add_site(&search, FALSE, file->binary, search.first_probed, SITE_ENTER);
    for (guint i = 0; i < pieces->len; i++)
        search_piece(&search, g_array_index(pieces, Piece, i));
    if (search.has_blind_jump)
        add_landings(&search);

    Subject *subject = probe_plan_add_subject(plan, g_strdup(function->name), TRUE);
    subject->loops = search.loops;
    add_group(plan, probe_plan_add_group(plan, subject), subject, own);
    subject->callees = callees->len > 0 ? probe_plan_add_group(plan, NULL) : NULL;
    add_group(plan, subject->callees, subject, callees);
    return TRUE;
}

static SiteRole find_unwinding_role(const char *name)
{
    if (g_str_equal(name, "__cxa_begin_catch") || strstr(name, "3std9panicking3try7cleanup") ||
        strstr(name, "3std9panicking12catch_unwind7cleanup"))
        return SITE_CATCH;
    return g_str_equal(name, "runtime.gopanic") || g_str_equal(name, "longjmp") ||
                   g_str_equal(name, "__longjmp_chk")
               ? SITE_LONG_JUMP
               : 0;
}

void function_sites_add_unwinding(ProbePlan *plan, const ProgramFiles *files)
{
    ProbeGroup *group = probe_plan_add_group(plan, NULL);
    for (guint i = 0; i < files->all->len; i++) {
        const Names *file = files->all->pdata[i];
        const Binary *binary = file->binary;
        for (guint j = 0; j < file->symbols.symbols->len; j++) {
            const Symbol *symbol = &g_array_index(file->symbols.symbols, Symbol, j);
            SiteRole role = symbol->is_data ? 0 : find_unwinding_role(symbol->name);
            if (role)
                probe_plan_add_site(plan, (ProbeSite){group, NULL, binary, symbol->address, 0,
                                                      choose_fetch(binary, symbol->address), role});
        }
    }
}
