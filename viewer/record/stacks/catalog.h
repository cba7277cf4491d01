/*
 * Gives each module, code location, stack, object and wait site a number, and defines it once in
 * the symbols stream. Every definition is stamped with the recording's start, whenever it is
 * written, so that a reader has them all before their first use. Number 0 is always "none".
 *
 * A ring renews the catalog for each chunk. It then forgets all but the binaries in use, and its
 * numbers start again. So a chunk needs no other, and the catalog is never larger than one.
 */
#pragma once

#include "binaries.h"
#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/record/lttng/apps/registry.h"
#include "viewer/record/stacks/unwind/cfi.h"
#include "viewer/symbols/names.h"

typedef struct {
    Binary *binary; /* NULL in the kernel, and for a note such as "cut" */
    guint64 address;
    gboolean is_return; /* then `address` is one less than the return address: within the call */
    guint32 id;
    Cfi *cfi;
} Location;

typedef struct {
    guint32 stack, kernel_stack, object, operation, value, has_timeout;
    guint32 call_number; /* plus one, where no kernel stack tells the call; otherwise 0 */
} Site;

typedef struct Catalog Catalog;
typedef struct Jits Jits;

Catalog *catalog_new(CtfStream *stream, gint64 start);
void catalog_free(Catalog *catalog);

/* Before the first binary: the helper that reaches what we may not. The catalog borrows it. */
void catalog_set_helper(Catalog *catalog, Helper *helper);
Helper *catalog_helper(const Catalog *catalog);

Binary *catalog_binary(Catalog *catalog, const CodeRegion *region);

const Location *catalog_location(Catalog *catalog, Binary *binary, guint64 address,
                                 gboolean is_return);

/* Says what a label in the text of OpenMP's markers stands for. */
void catalog_define_place(Catalog *catalog, const char *label, Binary *binary, guint64 address,
                          gboolean is_caller);

/* A sentence on the USDT probes of the binaries so far, which the caller frees; or NULL. */
char *catalog_describe_probes(const Catalog *catalog);

/* A location that has only a name, which must outlive the catalog. */
guint32 catalog_named_location(Catalog *catalog, const char *name);

/* The outermost frame of a stack that was cut. `reason` is CUT_AT_END_OF_COPY or its like. */
guint32 catalog_cut_location(Catalog *catalog, int reason);

/* For code without a file. The second gives it a name, and one of the modules for such code. */
guint32 catalog_new_location(Catalog *catalog, guint64 address);
void catalog_name_location(Catalog *catalog, guint32 id, const char *module, guint64 address,
                           const SourceFrame *frame);
Jits *catalog_jits(const Catalog *catalog);

/* `locations` are innermost first. */
guint32 catalog_stack(Catalog *catalog, const guint32 *locations, int count);

guint32 catalog_site(Catalog *catalog, const Site *site, const char *call);

/* `address` is a descriptor's number, for a descriptor. */
guint32 catalog_new_object(Catalog *catalog, gint32 pid, ObjectKind kind, guint64 address);
void catalog_name_object(Catalog *catalog, guint32 object, const char *name, guint64 offset);

/* Has the object named after the variable at `address` of `binary`. */
void catalog_note_global(Catalog *catalog, guint32 object, Binary *binary, guint64 address);

/* The detail of the names that are written while the recording runs. It borrows `search`. */
void catalog_configure(Catalog *catalog, const SymbolSearch *search, NameDetail detail);

/* Who is told what the program's processes map. It is borrowed, and may be NULL. */
void catalog_set_registry(Catalog *catalog, Registry *registry);
Registry *catalog_registry(const Catalog *catalog);

/* Asks for the names of all that is defined by now, and returns a ticket for them. */
guint64 catalog_request_names(Catalog *catalog);

/* Writes the names that have been found, without waiting. Returns the last ticket served. */
guint64 catalog_collect_names(Catalog *catalog);

/* Writes all names, with their lines, and adds a warning for each binary that has gone bad. */
void catalog_finish(Catalog *catalog, GPtrArray *warnings);

/* Those warnings, so far. */
void catalog_add_warnings(const Catalog *catalog, GPtrArray *warnings);

/* Says that the binary is still mapped. A renewal closes those not heard of since the last. */
void catalog_keep_binary(Catalog *catalog, const Binary *binary);

/*
 * Voids every number and Location that it gave out, but for a binary's. New definitions are stamped
 * `start`. The names must have been requested before the writer's cut, and this comes after it.
 */
void catalog_renew(Catalog *catalog, gint64 start);
