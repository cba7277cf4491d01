/* Who holds the locks that the program's threads are blocked on. */
#pragma once

#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/record/perf/helper.h"
#include "viewer/record/program/program.h"

/* Of the program's memory, only a number that is the id of one of its threads is kept. */
void lock_owners_write(const Program *program, Helper *helper, CtfStream *stream);
