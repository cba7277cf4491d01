#include "epilogue.h"

#ifdef __x86_64__

#include <Zydis/Zydis.h>
#include <string.h>

enum { MOST_INSTRUCTIONS = 4000, MOST_STORES = 12, WINDOW_SIZE = 1024, WORD = 8 };

/* DWARF's numbers. ALIGNED stands for the stack pointer after it has been rounded down. */
enum { RBX = 3, RBP = 6, RSP = 7, R12 = 12, REGISTERS = 16, ALIGNED = 64 };

static const Term unknown = {.base = TERM_UNKNOWN};

/* One way through the code. Its terms are of the registers at the start. */
typedef struct {
    guint64 address;
    Term registers[REGISTERS];
    struct {
        Term address, value;
    } stores[MOST_STORES];
    int store_count;
    Term stack_at_call; /* the highest of its calls' */
} Way;

typedef struct {
    const Binary *binary;
    ZydisDecoder decoder;
    guint64 window_address, window_size;
    guint8 window[WINDOW_SIZE];
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    GArray *branches; /* the Ways that are still to be tried */
    GHashTable *visited;
} Search;

typedef enum { WAY_GOES_ON, WAY_ENDS, WAY_RETURNS } Outcome;

static gboolean decode(Search *search, guint64 address)
{
    guint64 at = address - search->window_address;
    if (at >= search->window_size || search->window_size - at < ZYDIS_MAX_INSTRUCTION_LENGTH) {
        search->window_address = address;
        search->window_size = WINDOW_SIZE;
        while (search->window_size &&
               !binary_read(search->binary, address, search->window, search->window_size))
            search->window_size /= 2;
        at = 0;
    }
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&search->decoder, search->window + at,
                                               search->window_size - at, &search->instruction,
                                               search->operands));
}

/* -1 for any but a general register. */
static int number_of(ZydisRegister name)
{
    static const int numbers[REGISTERS] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? numbers[whole - ZYDIS_REGISTER_RAX]
               : -1;
}

static Term plus(Term term, gint64 offset)
{
    term.offsets[term.loads] += offset;
    return term.base == TERM_UNKNOWN ? unknown : term;
}

static gboolean are_equal(Term one, Term other)
{
    return one.base != TERM_UNKNOWN && memcmp(&one, &other, sizeof one) == 0;
}

static Term load(const Way *way, Term address)
{
    for (int i = way->store_count; i-- > 0;)
        if (are_equal(way->stores[i].address, address))
            return way->stores[i].value;
    address.loads++;
    return address.base == TERM_UNKNOWN || address.loads > TERM_MOST_LOADS ? unknown : address;
}

/* Returns FALSE if there is no room to remember it. */
static gboolean store(Way *way, Term address, Term value)
{
    int slot = 0;
    while (slot < way->store_count && !are_equal(way->stores[slot].address, address))
        slot++;
    if (slot == MOST_STORES)
        return FALSE;
    way->stores[slot].address = address;
    way->stores[slot].value = value;
    way->store_count = MAX(way->store_count, slot + 1);
    return TRUE;
}

static Term address_of(const Way *way, const ZydisDecodedOperand *operand)
{
    int base = number_of(operand->mem.base);
    return base < 0 || operand->mem.index != ZYDIS_REGISTER_NONE
               ? unknown
               : plus(way->registers[base], operand->mem.disp.value);
}

/* NULL unless the operand is a whole general register. */
static Term *register_of(Way *way, const ZydisDecodedOperand *operand)
{
    int number = operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 64
                     ? number_of(operand->reg.value)
                     : -1;
    return number < 0 ? NULL : &way->registers[number];
}

static Term value_of(Way *way, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 64)
        return load(way, address_of(way, operand));
    return register_of(way, operand) ? *register_of(way, operand) : unknown;
}

static Term pop(Way *way)
{
    Term value = load(way, way->registers[RSP]);
    way->registers[RSP] = plus(way->registers[RSP], WORD);
    return value;
}

static gboolean is_kept_by_calls(int number)
{
    return number == RBX || number == RBP || number == RSP || number >= R12;
}

/* Returns FALSE for an instruction whose results are not followed. */
static gboolean move(const Search *search, Way *way)
{
    const ZydisDecodedOperand *first = &search->operands[0], *second = &search->operands[1];
    ZydisMnemonic mnemonic = search->instruction.mnemonic;
    Term *target = search->instruction.operand_count > 0 ? register_of(way, first) : NULL;
    gboolean has_constant =
        search->instruction.operand_count > 1 && second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        Term value = value_of(way, first);
        way->registers[RSP] = plus(way->registers[RSP], -WORD);
        return store(way, way->registers[RSP], value);
    }
    if (mnemonic == ZYDIS_MNEMONIC_MOV && first->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        Term value = value_of(way, second);
        gboolean is_saved = value.base == RSP || (value.base >= 0 && is_kept_by_calls(value.base));
        return is_saved && value.loads == 0 && number_of(first->mem.base) == RSP &&
               store(way, address_of(way, first), value);
    }
    if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        way->registers[RSP] = way->registers[RBP];
        way->registers[RBP] = pop(way);
    } else if (target && mnemonic == ZYDIS_MNEMONIC_POP) {
        Term value = pop(way);
        *target = value;
    } else if (target && mnemonic == ZYDIS_MNEMONIC_MOV) {
        *target = value_of(way, second);
    } else if (target && mnemonic == ZYDIS_MNEMONIC_LEA) {
        *target = address_of(way, second);
    } else if (target && has_constant &&
               (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB)) {
        *target = plus(*target, (gint32)second->imm.value.s *
                                    (gint64)(mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1));
    } else if (target == &way->registers[RSP] && mnemonic == ZYDIS_MNEMONIC_AND) {
        *target = (Term){.base = ALIGNED};
    } else {
        return FALSE;
    }
    return TRUE;
}

static void forget_results(const Search *search, Way *way)
{
    for (int i = 0; i < search->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &search->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            number_of(operand->reg.value) >= 0)
            way->registers[number_of(operand->reg.value)] = unknown;
    }
}

/* A branch forwards is taken first, since it leaves loops and is nearer to the return. */
static Outcome branch(Search *search, Way *way)
{
    const ZydisDecodedOperand *operand = &search->operands[0];
    /* A jump through a slot is a tail call, and any other indirect one a switch. */
    if (operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP
                   ? WAY_RETURNS
                   : WAY_ENDS;
    guint64 next = way->address, target = next + operand->imm.value.u;
    if (search->instruction.meta.category == ZYDIS_CATEGORY_COND_BR) {
        way->address = MIN(next, target);
        g_array_append_vals(search->branches, way, 1);
        target = MAX(next, target);
    }
    way->address = target;
    return WAY_GOES_ON;
}

static void note_call(Way *way)
{
    Term now = way->registers[RSP], before = way->stack_at_call;
    if (before.base != RSP || before.loads ||
        (now.base == RSP && !now.loads && now.offsets[0] > before.offsets[0]))
        way->stack_at_call = now;
    for (int i = 0; i < REGISTERS; i++)
        way->registers[i] = is_kept_by_calls(i) ? way->registers[i] : unknown;
}

static Outcome execute(Search *search, Way *way)
{
    if (!g_hash_table_add(search->visited, GSIZE_TO_POINTER(way->address)) ||
        !decode(search, way->address))
        return WAY_ENDS;
    way->address += search->instruction.length;
    ZydisMnemonic mnemonic = search->instruction.mnemonic;
    switch (search->instruction.meta.category) {
    case ZYDIS_CATEGORY_RET:
        return WAY_RETURNS;
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
        return branch(search, way);
    case ZYDIS_CATEGORY_CALL:
        note_call(way);
        return WAY_GOES_ON;
    default:
        if (!move(search, way))
            forget_results(search, way);
        return mnemonic == ZYDIS_MNEMONIC_HLT || mnemonic == ZYDIS_MNEMONIC_UD2 ||
                       mnemonic == ZYDIS_MNEMONIC_INT3
                   ? WAY_ENDS
                   : WAY_GOES_ON;
    }
}

static Term settle(Term term)
{
    return term.base == ALIGNED ? unknown : term;
}

/*
 * What follows a call that never returns is the next function. Its return then has the stack
 * pointer of that call, which compiled code never has.
 */
static gboolean make_rule(Way *way, FrameRule *rule)
{
    Term call = way->stack_at_call, top = way->registers[RSP];
    gboolean has_left_frame = call.base != top.base || call.loads != top.loads ||
                              top.offsets[top.loads] > call.offsets[call.loads];
    RuleKind kind = has_left_frame ? RULE_INFERRED : RULE_DOUBTFUL;
    Term return_address = settle(pop(way));
    if (return_address.base == TERM_UNKNOWN || settle(way->registers[RSP]).base == TERM_UNKNOWN)
        return FALSE;
    frame_rule_init(rule, kind);
    rule->keeps_frame_pointer = way->registers[RSP].base == RBP;
    rule->registers[arch.program_counter] = return_address;
    for (int i = 0; i < REGISTERS; i++)
        if (is_kept_by_calls(i))
            rule->registers[i] = settle(way->registers[i]);
    return TRUE;
}

gboolean epilogue_find_rule(const Binary *binary, guint64 address, gboolean is_return,
                            FrameRule *rule)
{
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(Way));
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    Search search = {.binary = binary, .branches = branches, .visited = visited};
    ZydisDecoderInit(&search.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    Way way = {.address = address, .stack_at_call = is_return ? (Term){.base = RSP} : unknown};
    for (int i = 0; i < REGISTERS; i++)
        way.registers[i].base = i;

    gboolean has_rule = FALSE;
    for (int count = 0; count < MOST_INSTRUCTIONS; count++) {
        Outcome outcome = execute(&search, &way);
        if (outcome == WAY_GOES_ON)
            continue;
        FrameRule found;
        if (outcome == WAY_RETURNS && make_rule(&way, &found) &&
            (!has_rule || found.kind == RULE_INFERRED)) {
            *rule = found;
            has_rule = TRUE;
        }
        if ((has_rule && rule->kind == RULE_INFERRED) || branches->len == 0)
            break;
        way = g_array_index(branches, Way, branches->len - 1);
        g_array_set_size(branches, branches->len - 1);
    }
    return has_rule;
}

#else

gboolean epilogue_find_rule(G_GNUC_UNUSED const Binary *binary, G_GNUC_UNUSED guint64 address,
                            G_GNUC_UNUSED gboolean is_return, G_GNUC_UNUSED FrameRule *rule)
{
    return FALSE;
}

#endif
