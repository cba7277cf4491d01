/* The part of the merge that follows disk requests, from the thread that wants one to its end. */
#pragma once

#include "merge.h"

Disks *disks_new(Merge *merge);
void disks_free(Disks *disks);

void disks_name_device(Disks *disks, const DefinitionEvent *event);
void disks_add(Disks *disks, EventType type, const BlockEvent *event);
