/* The names that the eBPF programs have sent, by their files' identities. */
#pragma once

#include <glib.h>

typedef struct FileNames FileNames;

FileNames *file_names_new(void);
void file_names_free(FileNames *names);

/* Takes `name`, which may be NULL. It is kept for a second at least, and is sent again in time. */
void file_names_add(FileNames *names, guint64 identity, char *name, gint64 time);

/* NULL if it is not known. */
const char *file_names_find(const FileNames *names, guint64 identity);
