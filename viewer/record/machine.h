/* The cores, and what takes them from every thread. */
#pragma once

#include "allowance.h"
#include "ctf-writer.h"
#include "viewer/format/manifest.h"

void machine_describe(Manifest *manifest, const Allowance *allowance);

/* Writes the running totals of interrupt, stolen, throttled and busy time. */
void machine_write_counters(Allowance *allowance, CtfStream *stream, gint64 time);
