/*
 * What the names of runtimes and libraries mean. The merge asks once for each name, and stores the
 * answer in the Frame, WaitSite or WaitObject, so no later stage matches names.
 */
#pragma once

#include "viewer/timeline/model.h"

typedef enum {
    NAME_MODULE,   /* a binary's path */
    NAME_SOURCE,   /* a source file's path */
    NAME_FUNCTION, /* in any module, since a runtime may be linked statically */
    NAME_BARE,     /* a function whose source file is not known */
    NAME_GO,       /* a function whose source file is Go's */
    NAME_WORD,     /* one word of a function's name, in lower case; NAME_FUNCTION includes these */
    NAME_CALL,     /* a system call, or a function that is known to be libc's */
    NAME_OBJECT,   /* the variable or the file that a thread waits for */
    NAME_THREAD,
    NAME_KINDS
} NameKind;

/* Of two that apply, the later one counts. */
typedef enum {
    MODULE_USERS,
    MODULE_SYSTEMS,    /* where packages install: its libraries are a system program's own code */
    MODULE_GENERAL,    /* a library that all kinds of programs use, and so never that */
    MODULE_INTERPRETER /* runs the user's code, whoever has built it */
} ModuleKind;

/* All zero for a name that no row matches. */
typedef struct {
    guint32 traits, acts;
    FrameOrigin origin;
    LockKind lock_kind;
    ApiKind api_kind;
    ModuleKind module_kind;
    gboolean is_housekeeper;
} Meaning;

Meaning runtimes_look_up(NameKind kind, const char *name);

/* Traits add up, the higher origin wins, and a kind that `meaning` already has stays. */
void meaning_add(Meaning *meaning, const Meaning *more);

/*
 * Without leading underscores, glibc's "GI_" or a sanitizer's "interceptor_". Points into `name`.
 */
const char *runtimes_strip_prefixes(const char *name);

/* Whether libc has a function of this name. For a static program, where no module tells. */
gboolean runtimes_is_libcs(const char *function);

/* A list of patterns, in which '*' stands for any text. */
#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

gboolean patterns_match(const char *const *patterns, const char *name);
