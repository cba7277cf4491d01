#include "tsdl.h"

#include <string.h>

#include "error.h"

enum { MOST_DEPTH = 8, MOST_NAME_WORDS = 4 };

/* After a mistake every token is "", which ends each loop. */
typedef struct {
    Schema *schema;
    const char *token, *rest;
    const char *mistake; /* the token that was not expected */
    GHashTable *named;   /* aliases by their names, and structures by "struct NAME" */
    int depth;
} Parser;

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n");
        const char *end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        if (!end)
            return at;
        at = end + 2;
    }
}

static gboolean is_in_word(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_' || letter == '.' || letter == '-';
}

static const char *end_of_token(const char *at)
{
    if (*at == '"') {
        for (at++; *at && *at != '"'; at++)
            at += at[0] == '\\' && at[1];
        return at + (*at != '\0');
    }
    if (!is_in_word(*at))
        return at + (at[0] == ':' && at[1] == '=') + (*at != '\0');
    while (is_in_word(*at))
        at++;
    return at;
}

/* Returns the token that it leaves behind. */
static const char *advance(Parser *parser)
{
    const char *passed = parser->token, *start = skip_blanks(parser->rest);
    parser->rest = end_of_token(start);
    parser->token = g_string_chunk_insert_len(parser->schema->words, start, parser->rest - start);
    return passed;
}

static void give_up(Parser *parser, const char *token)
{
    if (!parser->mistake)
        parser->mistake = token;
    parser->token = parser->rest = "";
}

static gboolean accept(Parser *parser, const char *token)
{
    return g_str_equal(parser->token, token) && advance(parser);
}

static void expect(Parser *parser, const char *token)
{
    if (!accept(parser, token))
        give_up(parser, parser->token);
}

/* Passes the closing brace if it is next. */
static gboolean is_in_braces(Parser *parser)
{
    if (!*parser->token)
        give_up(parser, "");
    return !parser->mistake && !accept(parser, "}");
}

static const char *take_value(Parser *parser)
{
    const char *token = advance(parser);
    gsize length = strlen(token);
    if (*token == '"' && length >= 2)
        return g_string_chunk_insert_len(parser->schema->words, token + 1, (gssize)length - 2);
    if (!is_in_word(*token))
        give_up(parser, token);
    return token;
}

/* One underscore before a field's name keeps it apart from the keywords, and is no part of it. */
static const char *take_field_name(Parser *parser)
{
    const char *name = take_value(parser);
    return name + (*name == '_');
}

static guint64 to_number(const char *text)
{
    char *end;
    guint64 number = g_ascii_strtoull(text, &end, 0);
    return g_ascii_isdigit(*text) && !*end ? number : G_MAXUINT64;
}

static void type_free(void *type)
{
    g_array_unref(((TsdlType *)type)->members);
    g_free(type);
}

static TsdlType *type_new(Parser *parser, TsdlKind kind)
{
    TsdlType *type = g_new(TsdlType, 1);
    *type = (TsdlType){
        .kind = kind, .alignment = 1, .members = g_array_new(FALSE, FALSE, sizeof(TsdlMember))};
    g_ptr_array_add(parser->schema->types, type);
    return type;
}

static const TsdlType *parse_type(Parser *parser);

/* { name = value; name := type; } */
static TsdlType *parse_entries(Parser *parser, TsdlKind kind)
{
    TsdlType *type = type_new(parser, kind);
    expect(parser, "{");
    while (is_in_braces(parser)) {
        TsdlMember entry = {.name = take_value(parser)};
        if (accept(parser, "=")) {
            entry.value = take_value(parser);
        } else {
            expect(parser, ":=");
            entry.type = parse_type(parser);
        }
        expect(parser, ";");
        g_array_append_val(type->members, entry);
    }
    return type;
}

static gboolean has_value_other_than(const TsdlType *type, const char *name, const char *one,
                                     const char *other)
{
    const char *value = tsdl_find_value(type, name);
    return value && g_ascii_strcasecmp(value, one) != 0 && g_ascii_strcasecmp(value, other) != 0;
}

static const TsdlType *parse_number_type(Parser *parser, TsdlKind kind)
{
    TsdlType *type = parse_entries(parser, kind);
    type->bits = kind == TSDL_INTEGER
                     ? tsdl_find_number(type, "size", 0)
                     : tsdl_find_number(type, "exp_dig", 0) + tsdl_find_number(type, "mant_dig", 0);
    type->alignment = tsdl_find_number(type, "align", type->bits % 8 ? 1 : 8);
    type->is_signed = has_value_other_than(type, "signed", "0", "false");
    type->is_text = has_value_other_than(type, "encoding", "none", "none");
    if (has_value_other_than(type, "byte_order", "native", "le"))
        give_up(parser, "byte_order");
    if (type->bits < 1 || type->bits > 64)
        give_up(parser, "size");
    g_array_set_size(type->members, 0);
    return type;
}

/* Since 2.14, LTTng may give an encoding, which makes no difference to the bytes. */
static const TsdlType *parse_string(Parser *parser)
{
    if (accept(parser, "{"))
        while (is_in_braces(parser))
            advance(parser);
    return type_new(parser, TSDL_STRING);
}

/* An integer whose members are its labels. */
static const TsdlType *parse_enumeration(Parser *parser)
{
    expect(parser, ":");
    const TsdlType *base = parse_type(parser);
    TsdlType *type = type_new(parser, TSDL_INTEGER);
    type->bits = base->bits;
    type->alignment = base->alignment;
    type->is_signed = base->is_signed;
    if (base->kind != TSDL_INTEGER)
        give_up(parser, "enum");
    expect(parser, "{");
    while (is_in_braces(parser)) {
        TsdlMember label = {.name = take_value(parser)};
        expect(parser, "=");
        label.value = take_value(parser);
        if (accept(parser, "..."))
            take_value(parser);
        accept(parser, ",");
        g_array_append_val(type->members, label);
    }
    return type;
}

/* What follows the opening bracket after a field's name. */
static const TsdlType *parse_length(Parser *parser, const TsdlType *element)
{
    TsdlType *type = type_new(parser, g_ascii_isdigit(*parser->token) ? TSDL_ARRAY : TSDL_SEQUENCE);
    type->element = element;
    type->alignment = element->alignment;
    type->selector = take_field_name(parser);
    type->length = to_number(type->selector);
    expect(parser, "]");
    return type;
}

static TsdlType *parse_fields(Parser *parser, TsdlKind kind)
{
    TsdlType *type = type_new(parser, kind);
    expect(parser, "{");
    while (is_in_braces(parser)) {
        TsdlMember field = {.type = parse_type(parser)};
        field.name = take_field_name(parser);
        if (accept(parser, "["))
            field.type = parse_length(parser, field.type);
        expect(parser, ";");
        type->alignment = MAX(type->alignment, field.type->alignment);
        g_array_append_val(type->members, field);
    }
    return type;
}

static const TsdlType *look_up(Parser *parser, const char *name)
{
    const TsdlType *type = g_hash_table_lookup(parser->named, name);
    if (type)
        return type;
    give_up(parser, g_string_chunk_insert(parser->schema->words, name));
    return type_new(parser, TSDL_STRUCT);
}

static const TsdlType *parse_structure(Parser *parser)
{
    g_autofree char *name =
        is_in_word(*parser->token) ? g_strconcat("struct ", advance(parser), NULL) : NULL;
    if (name && *parser->token != '{')
        return look_up(parser, name);
    TsdlType *type = parse_fields(parser, TSDL_STRUCT);
    if (accept(parser, "align")) {
        expect(parser, "(");
        guint64 alignment = to_number(take_value(parser));
        type->alignment = MAX(type->alignment, alignment);
        expect(parser, ")");
    }
    if (name)
        g_hash_table_insert(parser->named, g_steal_pointer(&name), type);
    return type;
}

static const TsdlType *parse_variant(Parser *parser)
{
    expect(parser, "<");
    const char *selector = take_field_name(parser);
    expect(parser, ">");
    TsdlType *type = parse_fields(parser, TSDL_VARIANT);
    type->selector = selector;
    type->alignment = 1; /* Each choice has its own. */
    return type;
}

/* Its name may have several words, as "unsigned long". It ends as soon as it is known. */
static char *take_alias_name(Parser *parser)
{
    GString *name = g_string_new(take_value(parser));
    for (int words = 1; words < MOST_NAME_WORDS && is_in_word(*parser->token) &&
                        !g_hash_table_contains(parser->named, name->str);
         words++)
        g_string_append_printf(name, " %s", advance(parser));
    return g_string_free(name, FALSE);
}

static const TsdlType *parse_any_type(Parser *parser)
{
    if (accept(parser, "integer"))
        return parse_number_type(parser, TSDL_INTEGER);
    if (accept(parser, "floating_point"))
        return parse_number_type(parser, TSDL_REAL);
    if (accept(parser, "string"))
        return parse_string(parser);
    if (accept(parser, "enum"))
        return parse_enumeration(parser);
    if (accept(parser, "struct"))
        return parse_structure(parser);
    if (accept(parser, "variant"))
        return parse_variant(parser);
    g_autofree char *name = take_alias_name(parser);
    return look_up(parser, name);
}

static const TsdlType *parse_type(Parser *parser)
{
    if (++parser->depth > MOST_DEPTH)
        give_up(parser, parser->token);
    const TsdlType *type = parse_any_type(parser);
    parser->depth--;
    return type;
}

static void parse_declaration(Parser *parser)
{
    if (accept(parser, "typealias")) {
        const TsdlType *type = parse_type(parser);
        expect(parser, ":=");
        g_hash_table_insert(parser->named, take_alias_name(parser), (void *)type);
    } else if (accept(parser, "struct")) {
        parse_structure(parser);
    } else {
        TsdlMember block = {.name = take_value(parser)};
        block.type = parse_entries(parser, TSDL_STRUCT);
        g_array_append_val(parser->schema->blocks, block);
    }
    expect(parser, ";");
}

/* Stops after the first block named `last`, unless that is NULL. */
static Schema *parse_until(const char *text, const char *last, GError **error)
{
    g_autoptr(Schema) schema = g_new(Schema, 1);
    *schema = (Schema){g_array_new(FALSE, FALSE, sizeof(TsdlMember)),
                       g_ptr_array_new_with_free_func(type_free), g_string_chunk_new(1 << 14)};
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Parser parser = {.schema = schema, .rest = text, .named = named};
    gboolean is_done = FALSE;
    for (advance(&parser); *parser.token && !is_done;) {
        is_done = g_strcmp0(parser.token, last) == 0;
        parse_declaration(&parser);
    }
    if (!parser.mistake)
        return g_steal_pointer(&schema);
    fail(error, "its metadata has an unexpected \"%.40s\"", parser.mistake);
    return NULL;
}

Schema *schema_parse(const char *text, GError **error)
{
    return parse_until(text, NULL, error);
}

char *tsdl_read_value(const char *text, const char *block, const char *name)
{
    g_autoptr(Schema) schema = parse_until(text, block, NULL);
    if (!schema || schema->blocks->len == 0)
        return NULL;
    const TsdlMember *last = &g_array_index(schema->blocks, TsdlMember, schema->blocks->len - 1);
    return g_str_equal(last->name, block) ? g_strdup(tsdl_find_value(last->type, name)) : NULL;
}

void schema_free(Schema *schema)
{
    if (!schema)
        return;
    g_array_unref(schema->blocks);
    g_ptr_array_unref(schema->types);
    g_string_chunk_free(schema->words);
    g_free(schema);
}

static TsdlMember find_member(const TsdlType *type, const char *name)
{
    for (guint i = 0; type && i < type->members->len; i++)
        if (g_str_equal(tsdl_member(type, i)->name, name))
            return *tsdl_member(type, i);
    return (TsdlMember){0};
}

const TsdlType *tsdl_find_type(const TsdlType *type, const char *name)
{
    return find_member(type, name).type;
}

const char *tsdl_find_value(const TsdlType *type, const char *name)
{
    return find_member(type, name).value;
}

gsize tsdl_byte_alignment(const TsdlType *type)
{
    if (type->alignment > 64 || (type->alignment & (type->alignment - 1)))
        return 0;
    return MAX(type->alignment / 8, 1);
}

guint64 tsdl_find_number(const TsdlType *type, const char *name, guint64 absent)
{
    const char *value = tsdl_find_value(type, name);
    return value ? to_number(value) : absent;
}
