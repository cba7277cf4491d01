/* What each file of targets/ defines. It aborts if the product breaks a promise. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
