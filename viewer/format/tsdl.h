/*
 * The part of CTF 1.8's metadata language that our recorder and LTTng-UST write. Whatever else it
 * meets is an error, so a Schema never describes a trace wrongly.
 */
#pragma once

#include <glib.h>

/* Metadata that begins with this is CTF 2's JSON, and no TSDL. */
#define CTF_2_SEPARATOR '\x1e'

typedef enum {
    TSDL_INTEGER,
    TSDL_REAL,
    TSDL_STRING,
    TSDL_ARRAY,
    TSDL_SEQUENCE,
    TSDL_STRUCT,
    TSDL_VARIANT,
} TsdlKind;

typedef struct TsdlType TsdlType;

/* A field of a structure or a variant, a label of an enumeration, or an entry of a block. */
typedef struct {
    const char *name;
    const TsdlType *type;
    const char *value; /* of an entry without a type, or a label's first; without quotes */
} TsdlMember;

struct TsdlType {
    TsdlKind kind;
    guint64 bits, alignment; /* the alignment is in bits too */
    gboolean is_signed, is_text;
    const TsdlType *element;
    guint64 length;       /* of an array */
    const char *selector; /* the field that has a sequence's length, or a variant's choice */
    GArray *members;      /* of TsdlMember */
};

typedef struct {
    GArray *blocks; /* of TsdlMember: "trace", "event" and the like, each as a structure */
    GPtrArray *types;
    GStringChunk *words;
} Schema;

Schema *schema_parse(const char *text, GError **error);
void schema_free(Schema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schema, schema_free)

/*
 * The value of an entry in the first block with that name, such as "offset" in "clock"; or NULL.
 * The text after that block is not read, so it may be cut or unknown. The caller frees the value.
 */
char *tsdl_read_value(const char *text, const char *block, const char *name);

static inline const TsdlMember *tsdl_member(const TsdlType *type, guint index)
{
    return &g_array_index(type->members, TsdlMember, index);
}

/* These take NULL for `type`, and give NULL if there is no such member. */
const TsdlType *tsdl_find_type(const TsdlType *type, const char *name);
const char *tsdl_find_value(const TsdlType *type, const char *name);

/* 1, 2, 4 or 8; or 0 for any other. LTTng aligns fields on all processors but x86 and PowerPC. */
gsize tsdl_byte_alignment(const TsdlType *type);

static inline gsize tsdl_align(gsize offset, gsize alignment)
{
    return (offset + alignment - 1) & ~(alignment - 1);
}

/* `absent` if there is none, and G_MAXUINT64 if it is no number. */
guint64 tsdl_find_number(const TsdlType *type, const char *name, guint64 absent);
