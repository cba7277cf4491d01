/* Who holds the locks that the program's threads are blocked on. */
#pragma once

#include "ctf-writer.h"
#include "helper.h"
#include "program.h"

/* Of the program's memory, only a number that is the id of one of its threads is kept. */
void owners_write(const Program *program, Helper *helper, CtfStream *stream);
