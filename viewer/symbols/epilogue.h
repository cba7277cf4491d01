/*
 * Finds a frame's rule in code without tables, such as assembly and musl: it follows the
 * instructions from an address to a return, and keeps track of the registers. On x86-64 alone.
 */
#pragma once

#include "binary.h"
#include "frame-rule.h"

/* `address` begins an instruction. Returns FALSE if no way to a return can be followed. */
gboolean epilogue_find_rule(const Binary *binary, guint64 address, gboolean is_return,
                            FrameRule *rule);
