/*
 * Gives each module, code location, stack, object and wait site a number, and defines it once in
 * the symbols stream. Every definition is stamped with the recording's start, whenever it is
 * written, so that a reader has them all before their first use. Number 0 is always "none".
 */
#pragma once

#include "binary.h"
#include "rules.h"
#include "viewer/record/ctf-writer.h"

typedef struct {
    Binary *binary; /* NULL in the kernel, and for a note such as "cut" */
    guint64 address;
    gboolean is_return; /* then `address` is one less than the return address: within the call */
    guint32 id;
    Rules *rules;
    gboolean spins; /* it is in a loop around a pause; known only at the end */
} Location;

typedef struct {
    guint32 stack, kernel_stack, object, operation, value, has_timeout;
} Site;

typedef struct Catalog Catalog;

Catalog *catalog_new(CtfStream *stream, gint64 start);
void catalog_free(Catalog *catalog);

Binary *catalog_binary(Catalog *catalog, const char *path, gint32 pid, guint64 inode);
const Location *catalog_location(Catalog *catalog, Binary *binary, guint64 address,
                                 gboolean is_return);

/* A location that has only a name, which must outlive the catalog. */
guint32 catalog_named_location(Catalog *catalog, const char *name);

/* `locations` are innermost first. */
guint32 catalog_stack(Catalog *catalog, const guint32 *locations, int count);

guint32 catalog_site(Catalog *catalog, const Site *site, const char *call);

/* `address` is a descriptor's number, for a descriptor. */
guint32 catalog_new_object(Catalog *catalog, gint32 pid, ObjectKind kind, guint64 address);
void catalog_name_object(Catalog *catalog, guint32 object, const char *name, guint64 offset);

/* Has the object named after the variable at `address` of `binary`. */
void catalog_note_global(Catalog *catalog, guint32 object, Binary *binary, guint64 address);

/* Writes the names of all locations and globals, and adds a warning for each binary that has gone
 * bad. */
void catalog_finish(Catalog *catalog, char *const *symbol_path, GPtrArray *warnings);
