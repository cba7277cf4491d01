#pragma once

#include "viewer/format/provider-file.h"

/* Aborts unless the canonical form, which is what a recorded program reads, has the same rules. */
void assert_round_trip(const Providers *providers);
