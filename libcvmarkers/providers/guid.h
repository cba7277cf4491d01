/* Provider GUIDs, kept as canonical text: lower case, 8-4-4-4-12, no braces. */
#pragma once

#include <stdbool.h>

enum { CV_GUID_LENGTH = 36 };

struct cv_guid {
    char text[CV_GUID_LENGTH + 1];
};

/* Takes either letter case, with or without braces. */
bool cv_guid_parse(struct cv_guid *guid, const char *text);

/* The UUIDv5 of `name`, with the default provider's GUID as the namespace. */
void cv_guid_from_name(struct cv_guid *guid, const char *name);
