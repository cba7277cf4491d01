#include "cfi.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPERATIONS = 160, MAX_DEPTH = 16 };

typedef struct {
    guint8 atom, reg;
    gint64 number;
} Operation;

typedef struct {
    guint8 target, first, count;
} Expression;

struct Cfi {
    RuleKind kind;
    gboolean is_signal, has_caller, keeps_frame_pointer;
    int return_register;
    int count;
    Expression
        expressions[1 + ARCH_MAX_REGISTERS]; /* the frame's address, then changed registers */
    Operation operations[];
};

gboolean machine_read(const Machine *machine, guint64 address, void *bytes, gsize size)
{
    guint64 offset = address - machine->stack_base;
    if (offset > machine->stack_size || size > machine->stack_size - offset)
        return FALSE;
    memcpy(bytes, machine->stack + offset, size);
    return TRUE;
}

/* Folds the numbered forms of an operation into its general one. */
static Operation simplify(const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return (Operation){DW_OP_constu, 0, op->atom - DW_OP_lit0};
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return (Operation){DW_OP_constu, 0, (gint64)op->number};
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return (Operation){DW_OP_bregx, op->atom - DW_OP_breg0, (gint64)op->number};
    if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
        return (Operation){op->atom, MIN(op->number, G_MAXUINT8), (gint64)op->number2};
    return (Operation){op->atom, 0, (gint64)op->number};
}

static int add_expression(Cfi *cfi, int used, int target, const Dwarf_Op *ops, size_t count)
{
    count = count <= (size_t)(MAX_OPERATIONS - used) ? count : 0;
    cfi->expressions[cfi->count++] = (Expression){target, used, count};
    for (size_t i = 0; i < count; i++)
        cfi->operations[used++] = simplify(&ops[i]);
    return used;
}

/* The index of the expression that restores the register, or 0 if it is unchanged. */
static int find_expression(const Cfi *cfi, int target)
{
    for (int i = 1; i < cfi->count; i++)
        if (cfi->expressions[i].target == target)
            return i;
    return 0;
}

Cfi *cfi_new(Dwarf_Frame *frame)
{
    Cfi *cfi = g_malloc0(sizeof *cfi + MAX_OPERATIONS * sizeof(Operation));
    bool is_signal = false;
    cfi->return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    cfi->is_signal = is_signal;

    Dwarf_Op storage[3], *ops = NULL;
    size_t count = 0;
    dwarf_frame_cfa(frame, &ops, &count);
    int used = add_expression(cfi, 0, 0, ops, count);
    for (int reg = 0; reg < arch.register_count; reg++) {
        if (dwarf_frame_register(frame, reg, storage, &ops, &count) != 0)
            continue;
        /* No operations means "unchanged" with NULL, and otherwise "undefined". */
        if (reg == cfi->return_register)
            cfi->has_caller = count > 0 || !ops;
        if (count > 0)
            used = add_expression(cfi, used, reg, ops, count);
    }
    free(frame);
    cfi->keeps_frame_pointer =
        arch.link_register
            ? find_expression(cfi, arch.frame_pointer) != 0
            : cfi->expressions[0].count > 0 && cfi->operations[0].reg == arch.frame_pointer;
    return g_realloc(cfi, sizeof *cfi + used * sizeof(Operation));
}

/* A register that is not known becomes 0. */
static int add_term(Cfi *cfi, int used, int target, const Term *term)
{
    Dwarf_Op ops[2 + 2 * TERM_MOST_LOADS] = {{.atom = DW_OP_lit0}};
    size_t count = 1;
    if (term->base != TERM_UNKNOWN)
        ops[0] = (Dwarf_Op){DW_OP_bregx, term->base, term->offsets[0], 0};
    for (int i = 1; i <= term->loads; i++) {
        ops[count++] = (Dwarf_Op){.atom = DW_OP_deref};
        ops[count++] = (Dwarf_Op){.atom = DW_OP_plus_uconst, .number = term->offsets[i]};
    }
    ops[count++] = (Dwarf_Op){.atom = DW_OP_stack_value};
    return add_expression(cfi, used, target, ops, count);
}

Cfi *cfi_from_rule(const FrameRule *rule)
{
    Cfi *cfi = g_malloc0(sizeof *cfi + MAX_OPERATIONS * sizeof(Operation));
    cfi->kind = rule->kind;
    cfi->has_caller = rule->kind != RULE_OUTERMOST;
    cfi->keeps_frame_pointer = rule->keeps_frame_pointer;
    cfi->return_register = arch.program_counter;
    int used = add_term(cfi, 0, 0, &rule->registers[arch.stack_pointer]);
    for (int reg = 0; reg < arch.register_count; reg++) {
        const Term *term = &rule->registers[reg];
        if (reg != arch.stack_pointer && (term->base != reg || term->loads || term->offsets[0]))
            used = add_term(cfi, used, reg, term);
    }
    return g_realloc(cfi, sizeof *cfi + used * sizeof(Operation));
}

RuleKind cfi_kind(const Cfi *cfi)
{
    return cfi->kind;
}

gboolean cfi_keeps_frame_pointer(const Cfi *cfi)
{
    return cfi->keeps_frame_pointer;
}

gboolean cfi_is_for_signal(const Cfi *cfi)
{
    return cfi->is_signal;
}

static gboolean combine(guint8 atom, guint64 *left, guint64 right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return TRUE;
    case DW_OP_minus:
        *left -= right;
        return TRUE;
    case DW_OP_mul:
        *left *= right;
        return TRUE;
    case DW_OP_and:
        *left &= right;
        return TRUE;
    case DW_OP_shl:
        *left <<= right & 63;
        return TRUE;
    case DW_OP_ge:
        *left = (gint64)*left >= (gint64)right;
        return TRUE;
    default:
        return FALSE;
    }
}

typedef struct {
    guint64 values[MAX_DEPTH];
    int depth;
    gboolean is_value; /* the result is the register's value, and not its address */
} Evaluation;

static gboolean apply(const Operation *op, const Machine *machine, guint64 frame_address,
                      Evaluation *state)
{
    guint64 *next = &state->values[state->depth];
    switch (op->atom) {
    case DW_OP_regx:
    case DW_OP_bregx:
        state->is_value |= op->atom == DW_OP_regx;
        *next = op->reg < arch.register_count ? machine->registers[op->reg] + op->number : 0;
        return ++state->depth < MAX_DEPTH && op->reg < arch.register_count;
    case DW_OP_constu:
    case DW_OP_call_frame_cfa:
        *next = op->atom == DW_OP_constu ? (guint64)op->number : frame_address;
        return ++state->depth < MAX_DEPTH;
    case DW_OP_stack_value:
        state->is_value = TRUE;
        return TRUE;
    case DW_OP_plus_uconst:
        return state->depth > 0 && combine(DW_OP_plus, next - 1, op->number);
    case DW_OP_deref:
        return state->depth > 0 && machine_read(machine, next[-1], next - 1, sizeof *next);
    default:
        return state->depth-- > 1 && combine(op->atom, next - 2, next[-1]);
    }
}

static gboolean evaluate(const Cfi *cfi, int index, const Machine *machine, guint64 frame_address,
                         guint64 *result)
{
    const Expression *expression = &cfi->expressions[index];
    Evaluation state = {.is_value = index == 0};
    for (int i = 0; i < expression->count; i++)
        if (!apply(&cfi->operations[expression->first + i], machine, frame_address, &state))
            return FALSE;
    if (state.depth == 0)
        return FALSE;
    if (!state.is_value)
        return machine_read(machine, state.values[state.depth - 1], result, sizeof *result);
    *result = state.values[state.depth - 1];
    return TRUE;
}

gboolean cfi_lacks_return_address(const Cfi *cfi, const Machine *machine)
{
    return arch.link_register && cfi->has_caller && !machine->registers[arch.link_register] &&
           !find_expression(cfi, cfi->return_register);
}

gboolean cfi_find_frame_address(const Cfi *cfi, const Machine *machine, guint64 *address)
{
    return evaluate(cfi, 0, machine, 0, address);
}

gboolean cfi_find_stack_pointer(const Cfi *cfi, Machine *machine)
{
    int index = find_expression(cfi, arch.frame_pointer);
    const Operation *slot = &cfi->operations[cfi->expressions[index].first];
    guint64 frame_pointer = machine->registers[arch.frame_pointer], frame_address;
    /* The frame pointer points at its caller's, which lies at an offset from the frame's address.
     */
    machine->registers[arch.stack_pointer] = frame_pointer;
    if (!index || cfi->expressions[index].count != 2 || slot[0].atom != DW_OP_call_frame_cfa ||
        slot[1].atom != DW_OP_plus_uconst || !evaluate(cfi, 0, machine, 0, &frame_address))
        return FALSE;
    machine->registers[arch.stack_pointer] -= frame_address + slot[1].number - frame_pointer;
    return TRUE;
}

/* A register plus an offset, or the word that lies there. */
typedef struct {
    int base;
    gint64 offset;
    gboolean is_loaded;
} Linear;

static gboolean reduce(const Cfi *cfi, int index, Linear top, Linear *result)
{
    const Expression *expression = &cfi->expressions[index];
    gboolean is_value = index == 0;
    for (int i = 0; i < expression->count; i++) {
        const Operation *op = &cfi->operations[expression->first + i];
        if (i == 0 && (op->atom == DW_OP_bregx || op->atom == DW_OP_call_frame_cfa))
            *result = op->atom == DW_OP_bregx ? (Linear){op->reg, op->number, FALSE} : top;
        else if (i > 0 && op->atom == DW_OP_plus_uconst && (!result->is_loaded || !op->number))
            result->offset += op->number;
        else if (i > 0 && op->atom == DW_OP_deref && !result->is_loaded)
            result->is_loaded = TRUE;
        else if (i > 0 && op->atom == DW_OP_stack_value)
            is_value = TRUE;
        else
            return FALSE;
    }
    if (expression->count == 0 || (!is_value && result->is_loaded))
        return FALSE;
    result->is_loaded |= !is_value;
    return result->offset % (gint64)sizeof(guint64) == 0;
}

/* Where a register is saved, in words from the frame's top; or 0 if it is not so simple. */
static gint16 find_slot(const Cfi *cfi, int index, Linear top)
{
    Linear slot;
    if (!index || !reduce(cfi, index, top, &slot) || !slot.is_loaded || slot.base != top.base)
        return 0;
    gint64 words = (slot.offset - top.offset) / (gint64)sizeof(guint64);
    return (gint16)(words >= G_MININT16 && words <= G_MAXINT16 ? words : 0);
}

WalkRule cfi_simplify(const Cfi *cfi)
{
    Linear top, stack_pointer;
    int of_stack = find_expression(cfi, arch.stack_pointer),
        of_frame = find_expression(cfi, arch.frame_pointer);
    if (!cfi->has_caller)
        return (WalkRule){.label = RULE_ENDS};
    if (cfi->is_signal || !reduce(cfi, 0, (Linear){.base = -1}, &top) || top.is_loaded ||
        (top.base != arch.stack_pointer && top.base != arch.frame_pointer) || top.offset <= 0 ||
        top.offset / sizeof(guint64) > G_MAXUINT16 ||
        (of_stack && (!reduce(cfi, of_stack, top, &stack_pointer) || stack_pointer.is_loaded ||
                      stack_pointer.base != top.base || stack_pointer.offset != top.offset)))
        return (WalkRule){.bits = 0};
    WalkRule rule = {.label = top.base == arch.stack_pointer ? RULE_BY_STACK_POINTER
                                                             : RULE_BY_FRAME_POINTER,
                     .top = top.offset / sizeof(guint64),
                     .return_slot = find_slot(cfi, find_expression(cfi, cfi->return_register), top),
                     .frame_pointer_slot = find_slot(cfi, of_frame, top)};
    return rule.return_slot && (rule.frame_pointer_slot || !of_frame) ? rule
                                                                      : (WalkRule){.bits = 0};
}

Step cfi_step(const Cfi *cfi, Machine *machine)
{
    guint64 frame_address;
    if (!cfi->has_caller)
        return STEP_OUTERMOST;
    if (cfi_lacks_return_address(cfi, machine) || !evaluate(cfi, 0, machine, 0, &frame_address))
        return STEP_FAILED;

    Machine caller = *machine;
    caller.registers[arch.stack_pointer] = frame_address;
    /* In an epilogue, a register that is already restored may be said to lie below the copy. */
    for (int i = 1; i < cfi->count; i++) {
        int target = cfi->expressions[i].target;
        if (!evaluate(cfi, i, machine, frame_address, &caller.registers[target]) &&
            target == cfi->return_register)
            return STEP_FAILED;
    }
    guint64 address = arch_strip_signature(caller.registers[cfi->return_register]);
    if (address == machine->registers[arch.program_counter] &&
        frame_address == machine->registers[arch.stack_pointer])
        return STEP_FAILED;
    caller.registers[arch.program_counter] = address;
    *machine = caller;
    return address ? STEP_TAKEN : STEP_OUTERMOST;
}
