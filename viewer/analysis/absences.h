/*
 * What a recording never captured, so that an empty report is not taken for "there is none". Each
 * gives a sentence for the table's caveat, or NULL.
 */
#pragma once

#include "recording.h"

const char *absence_of_scheduler(const Recording *recording);
const char *absence_of_samples(const Recording *recording);
const char *absence_of_disks(const Recording *recording);
const char *absence_of_locks(const Recording *recording);
const char *absence_of_others(const Recording *recording);
