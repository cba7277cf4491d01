/* Gives up, for good, the capabilities that the helper does not need. */
#pragma once

#include <stdbool.h>

/* Each sets errno when it fails. The second keeps less than the first. */
bool capabilities_keep_for_events(void);
bool capabilities_keep_for_task_files(void);
bool capabilities_keep_none(void);
