/* How to get from a frame to its caller's, for code that has no call frame information. */
#pragma once

#include <glib.h>

#include "arch.h"

enum { TERM_MOST_LOADS = 2, TERM_UNKNOWN = -1 };

/* A register plus offsets[0]. Each load then reads the word there, and adds the next offset. */
typedef struct {
    int base, loads;
    gint64 offsets[TERM_MOST_LOADS + 1];
} Term;

typedef enum {
    RULE_CERTAIN,
    RULE_INFERRED, /* from the instructions, so its return address must be checked */
    RULE_DOUBTFUL, /* the same, and past a call that may never return */
    RULE_OUTERMOST,
    RULE_OTHER_STACK, /* the callers are on another stack, and only frame pointers lead there */
} RuleKind;

typedef struct {
    RuleKind kind;
    gboolean keeps_frame_pointer;
    Term registers[ARCH_MAX_REGISTERS]; /* the caller's, with its program counter */
} FrameRule;

/* Every register is unchanged. */
static inline void frame_rule_init(FrameRule *rule, RuleKind kind)
{
    *rule = (FrameRule){.kind = kind};
    for (int i = 0; i < ARCH_MAX_REGISTERS; i++)
        rule->registers[i].base = i;
}
