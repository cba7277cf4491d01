/*
 * The probes that see each call of a function begin and end.
 *
 * A return probe replaces the return address, which kills a program that unwinds through it or
 * moves its stack. So each return instruction has a plain probe, and so have the ways to leave
 * without one: tail calls, catching an exception, longjmp() and Go's panic.
 */
#pragma once

#include "probe-plan.h"

/* `function` has the text for its spans as its name. Returns FALSE if it cannot be probed. */
gboolean function_sites_add(ProbePlan *plan, const ProgramFiles *files, const Names *file,
                            const Symbol *function);

void function_sites_add_unwinding(ProbePlan *plan, const ProgramFiles *files);
