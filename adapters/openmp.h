/* The spans of OpenMP's constructs, whichever runtime runs them. */
#pragma once

#include <cvmarkers.h>

#include "adapters.h"

/* A construct in the program's code. It lasts for ever. */
struct place;

/* `inside` is any address in the runtime. */
void openmp_start(const void *inside);

/*
 * Each gives NULL if the construct is to have no spans this time. A call that returns into the
 * runtime was the last thing that a region's body did, and so gets the place of `region`.
 */
struct place *openmp_find_body(const void *function);
struct place *openmp_find_call(const void *return_address, struct place *region);

/* No span for NULL. */
cv_span openmp_enter(const struct place *place, enum openmp_kind kind);

/* For a critical section, in this order. */
void openmp_await_critical(struct place *place);
void openmp_enter_critical(void);
void openmp_leave_critical(void);
