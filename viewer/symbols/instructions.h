/* A function's instructions, as far as its flow of control goes. On x86-64 alone. */
#pragma once

#include "binary.h"

typedef enum {
    OP_PLAIN,
    OP_AWKWARD, /* a plain one that a uprobe would be refused at, or would run wrongly */
    OP_CALL,
    OP_RETURN,
    OP_JUMP,
    OP_BRANCH,        /* a conditional jump */
    OP_INDIRECT_JUMP, /* but not one that is known to be a switch's */
} InstructionKind;

typedef struct {
    guint64 address;
    guint64 target; /* of a direct call, jump or branch; otherwise 0 */
    InstructionKind kind;
} Instruction;

/*
 * The Instructions of `size` bytes, or for 0, up to where no way leads further. NULL if those bytes
 * are not all instructions, since a probe within data or an instruction would corrupt the program.
 */
GArray *instructions_read(const Binary *binary, guint64 address, guint64 size);

/* FALSE if the function is known to have a frame there, so that a jump cannot be a tail call. */
gboolean instructions_may_leave(Binary *binary, const SymbolSearch *search, guint64 address);

/* The addresses of what looks like a direct call of one of `targets`, which is a set. */
GArray *instructions_guess_calls(const Binary *binary, GHashTable *targets);
