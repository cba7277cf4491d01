#include "writer.h"

#include <errno.h>
#include <stdlib.h>

const struct cv_writer cv_default_writer = {{CV_DEFAULT_PROVIDER_GUID}, CV_DEFAULT_PROVIDER_NAME};

cv_writer *cv_writer_create(const char *guid, const char *name)
{
    struct cv_writer value = cv_default_writer;
    if (guid && !cv_guid_parse(&value.guid, guid)) {
        errno = EINVAL;
        return NULL;
    }
    if (!guid && name)
        cv_guid_from_name(&value.guid, name);
    if (guid || name)
        cv_text_copy(value.name, CV_NAME_MAX, name ? name : value.guid.text);

    cv_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = value;
    return writer;
}

void cv_writer_destroy(cv_writer *writer)
{
    free(writer);
}
