#include "short-names.h"

#include <string.h>

enum { MOST_NESTING = 64 };

/* What a name keeps. */
typedef struct {
    gboolean has_scopes; /* all of its parts, and the numbers of lambdas */
    gboolean has_parameters;
    int depth; /* of template arguments */
} Detail;

/* In the order in which they are tried. The full name is the last resort. */
static const Detail details[] = {{FALSE, FALSE, 0}, {TRUE, FALSE, 0},  {FALSE, TRUE, 0},
                                 {FALSE, FALSE, 1}, {FALSE, FALSE, 2}, {TRUE, TRUE, 1},
                                 {FALSE, FALSE, 3}, {TRUE, TRUE, 3}};

typedef struct {
    const char *from, *to;
} Slice;

static gboolean begins_with(Slice text, const char *prefix)
{
    return (gsize)(text.to - text.from) >= strlen(prefix) && g_str_has_prefix(text.from, prefix);
}

static gboolean is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '$';
}

/* The length of "operator<<", "operator()" or their like at the start of `text`, or 0. */
static gsize measure_operator(Slice text)
{
    const char *at = text.from + strlen("operator");
    if (!begins_with(text, "operator") || (at < text.to && is_word_character(*at)))
        return 0;
    if (begins_with((Slice){at, text.to}, "()") || begins_with((Slice){at, text.to}, "[]"))
        return at + 2 - text.from;
    /* A blank may stand before template arguments, or begin "new" or a conversion's type. */
    const char *symbols = at < text.to && *at == ' ' ? "" : "+-*/%^&|~!=<>,";
    while (at < text.to && (*symbols ? strchr(symbols, *at) != NULL : !strchr("(<", *at)))
        at++;
    return at + (*symbols && at < text.to && *at == ' ') - text.from;
}

/* The end of the word, operator, character or bracketed group at the start of `text`. */
static const char *skip_token(Slice text)
{
    const char *at = text.from;
    int nesting = 0;
    do {
        gsize length = measure_operator((Slice){at, text.to});
        if (length || begins_with((Slice){at, text.to}, "->")) {
            at += length ? length : 2;
        } else if (is_word_character(*at)) {
            while (at < text.to && is_word_character(*at))
                at++;
        } else {
            nesting += strchr("<([{", *at) ? 1 : strchr(">)]}", *at) ? -1 : 0;
            at++;
        }
    } while (nesting > 0 && at < text.to);
    return at;
}

/* Where `separator` next stands outside all brackets, or the end. */
static const char *find_outside(Slice text, const char *separator)
{
    while (text.from < text.to && !begins_with(text, separator))
        text.from = skip_token(text);
    return text.from;
}

/* Types lose their namespaces, and their template arguments below `depth`. */
static void append_types(GString *out, Slice text, Detail detail, int nesting)
{
    gsize name_start = out->len;
    for (const char *end; text.from < text.to; text.from = end) {
        end = skip_token(text);
        char first = *text.from;
        if (first == '<' && detail.depth == 0) {
            g_string_append(out, "<…>");
        } else if ((first == '<' || first == '(') && end - text.from >= 2 &&
                   nesting < MOST_NESTING) {
            Detail inner = {detail.has_scopes, detail.has_parameters,
                            detail.depth - (first == '<')};
            g_string_append_c(out, first);
            append_types(out, (Slice){text.from + 1, end - 1}, inner, nesting + 1);
            g_string_truncate(out, out->len - (out->str[out->len - 1] == ' '));
            g_string_append_c(out, end[-1]);
        } else if (begins_with(text, "::") && !detail.has_scopes) {
            g_string_truncate(out, name_start);
            end++;
        } else if (!begins_with(text, "[abi:")) {
            g_string_append_len(out, text.from, end - text.from);
            name_start = strchr(" ,&*", first) ? out->len : name_start;
        }
    }
}

/* A lambda, a closure or an OpenMP body is a part in braces, which follows its function. */
static char *name_closure(Slice part, Detail detail)
{
    while (part.from < part.to && *part.from == '{')
        part.from++;
    const char *number = memrchr(part.from, '#', part.to - part.from);
    int length = number && detail.has_scopes ? (int)strspn(number, "#0123456789") : 0;
    return g_strdup_printf("{%.*s%.*s}", (int)(skip_token(part) - part.from), part.from, length,
                           number ? number : "");
}

static char *name_part(Slice part, Detail detail)
{
    if (begins_with(part, "{") && part.to - part.from > 2)
        return name_closure(part, detail);
    if (begins_with(part, "$_") || begins_with(part, "'lambda"))
        return g_strdup_printf(
            "{lambda%.*s}", detail.has_scopes ? (int)(skip_token(part) - part.from) : 0, part.from);
    GString *out = g_string_new(NULL);
    /* Rust writes a method as "<Type as Trait>::method". */
    if (begins_with(part, "<") && part.to - part.from > 2) {
        Slice inside = {part.from + 1, part.to - 1};
        if (!detail.has_scopes)
            inside.to = find_outside(inside, " as ");
        append_types(out, detail.has_scopes ? part : inside,
                     (Detail){.depth = detail.depth + detail.has_scopes}, 0);
        return g_string_free(out, FALSE);
    }
    const char *parameters = find_outside(part, "(");
    append_types(out, (Slice){part.from, detail.has_parameters ? part.to : parameters}, detail, 0);
    return g_string_free(out, FALSE);
}

/* A function template's name begins with its return type. */
static Slice drop_return_type(Slice name)
{
    for (const char *at = name.from; at < name.to; at = skip_token((Slice){at, name.to})) {
        if (*at == '(' && !begins_with((Slice){at, name.to}, "(anonymous") &&
            (at == name.from || at[-1] != ' '))
            break;
        if (*at == ' ' && at + 1 < name.to && at[1] != '(')
            name.from = at + 1;
    }
    return name;
}

/* Takes the name of an OpenMP body off its parent's, and returns the part for it, or NULL. */
static char *cut_region(Slice *name, Detail detail)
{
    static const char *const marks[] = {" [clone ._omp_fn.", "._omp_fn.", " [clone .omp_outlined",
                                        ".omp_outlined"};
    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++) {
        const char *mark = strstr(name->from, marks[i]);
        if (!mark)
            continue;
        name->to = mark;
        const char *number = mark + strlen(marks[i]) + (mark[strlen(marks[i])] == '.');
        int length = detail.has_scopes ? (int)strspn(number, "0123456789") : 0;
        return g_strdup_printf("{omp%s%.*s}", length ? "#" : "", length, number);
    }
    return NULL;
}

static GPtrArray *split(Slice name, const char *separator, Detail detail)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    for (const char *end; name.from < name.to; name.from = MIN(end + strlen(separator), name.to)) {
        Slice part = {name.from, end = find_outside(name, separator)};
        const char *last = parts->len ? parts->pdata[parts->len - 1] : "";
        gboolean is_call_of_closure = *last == '{' && begins_with(part, "operator()");
        /* Rust's "::<T>" gives a function its arguments. */
        gboolean is_arguments =
            *last && begins_with(part, "<") && !begins_with(part, "<impl") && *separator == ':';
        if (!begins_with(part, "(anonymous") &&
            (!is_call_of_closure || (detail.has_scopes && detail.has_parameters)) &&
            (!is_arguments || detail.depth > 0))
            g_ptr_array_add(parts, name_part(part, detail));
    }
    return parts;
}

/* Java calls a lambda of `main` "lambda$main$0". */
static void rename_java_lambda(GPtrArray *parts, Detail detail)
{
    char **last = (char **)&parts->pdata[parts->len - 1];
    if (!g_str_has_prefix(*last, "lambda$") || strrchr(*last, '$') == strchr(*last, '$'))
        return;
    g_autofree char *old = *last;
    const char *holder = old + strlen("lambda$"), *number = strrchr(old, '$');
    *last = g_strndup(holder, number - holder);
    g_ptr_array_add(parts, g_strdup_printf("{lambda%s}", detail.has_scopes ? number : ""));
}

static char *shorten(const char *full, Detail detail)
{
    Slice name = {full, full + strlen(full)};
    g_autofree char *region = cut_region(&name, detail);
    const char *parameters = find_outside(name, "(");
    gboolean has_scopes = find_outside(name, "::") < name.to;
    gboolean is_java = !has_scopes && parameters < name.to && parameters > full &&
                       name.to[-1] == ')' && memchr(full, '.', parameters - full);
    /* Go names a package by its path. C's, Python's and JavaScript's names are short already. */
    if (!has_scopes && !is_java && !region &&
        (parameters == name.to || parameters == full || name.to[-1] != ')')) {
        const char *slash = memrchr(full, '/', strcspn(full, "[( "));
        return g_strdup(slash && !detail.has_scopes ? slash + 1 : full);
    }
    const char *separator = is_java ? "." : "::";
    g_autoptr(GPtrArray) parts = split(drop_return_type(name), separator, detail);
    if (parts->len == 0)
        return g_strdup(full);
    if (is_java)
        rename_java_lambda(parts, detail);
    if (region)
        g_ptr_array_add(parts, g_steal_pointer(&region));
    guint first = parts->len;
    for (int named = 0; first > 0 && (named < 2 || detail.has_scopes);)
        named += *(char *)parts->pdata[--first] != '{';
    g_ptr_array_add(parts, NULL);
    return g_strjoinv(separator, (char **)parts->pdata + first);
}

/* Gives a name to each that has none yet, if `detail` tells it from all of the others. */
static void try_detail(const GPtrArray *names, Detail detail, GPtrArray *results, GHashTable *taken)
{
    g_autoptr(GHashTable) holders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < names->len; i++) {
        if (results->pdata[i])
            continue;
        char *name = shorten(names->pdata[i], detail);
        gboolean is_shared = g_hash_table_contains(holders, name);
        g_hash_table_insert(holders, name, GUINT_TO_POINTER(is_shared ? 0 : i + 1));
    }
    GHashTableIter all;
    g_hash_table_iter_init(&all, holders);
    for (void *name, *holder; g_hash_table_iter_next(&all, &name, &holder);) {
        guint index = GPOINTER_TO_UINT(holder) - 1;
        if (holder && *(char *)name &&
            (!g_hash_table_contains(taken, name) || g_str_equal(name, names->pdata[index])))
            g_hash_table_add(taken, results->pdata[index] = g_strdup(name));
    }
}

GPtrArray *short_names_make(const GPtrArray *names)
{
    GPtrArray *results = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(results, (int)names->len);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < names->len; i++)
        g_hash_table_add(taken, names->pdata[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(details); i++)
        try_detail(names, details[i], results, taken);
    for (guint i = 0; i < names->len; i++)
        if (!results->pdata[i])
            results->pdata[i] = g_strdup(names->pdata[i]);
    return results;
}
