#include "file-names.h"

#include "viewer/record/clock.h"

struct FileNames {
    GHashTable *recent, *older;
    gint64 since; /* of the first */
};

FileNames *file_names_new(void)
{
    FileNames *names = g_new(FileNames, 1);
    *names = (FileNames){g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         g_hash_table_new_full(NULL, NULL, NULL, g_free), 0};
    return names;
}

void file_names_free(FileNames *names)
{
    g_hash_table_unref(names->recent);
    g_hash_table_unref(names->older);
    g_free(names);
}

void file_names_add(FileNames *names, guint64 identity, char *name, gint64 time)
{
    if (time - names->since > SECOND) {
        g_hash_table_remove_all(names->older);
        *names = (FileNames){names->older, names->recent, time};
    }
    g_hash_table_insert(names->recent, GSIZE_TO_POINTER(identity), name);
}

const char *file_names_find(const FileNames *names, guint64 identity)
{
    const char *name = g_hash_table_lookup(names->recent, GSIZE_TO_POINTER(identity));
    return name ? name : g_hash_table_lookup(names->older, GSIZE_TO_POINTER(identity));
}
