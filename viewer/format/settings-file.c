/*
 * Reads Visual Studio's XML settings file as a provider file.
 *
 * Names match in any letter case and under any namespace prefix. The rules that come out must
 * survive the canonical form, because that is what a recorded program reads.
 */
#include "provider-file.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "libcvmarkers/providers/ini.h"
#include "libcvmarkers/providers/keywords.h"

/* expat 2.9 brought these, and deprecated the shorter names. */
#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#define XML_GetCurrentColumnNumber64 XML_GetCurrentColumnNumber
#endif

#define BLANKS " \t\n"

enum { MAX_WARNINGS = 50, MAX_DEPTH = 1000 };

/* What the element at depth 2 is. */
typedef enum { GROUP_MARKERS, GROUP_FILTER, GROUP_OTHER } Group;

typedef struct {
    XML_Parser expat;
    const char *path;
    guint skipped_lines;
    Providers *providers;
    GPtrArray *warnings;
    guint ignored; /* how many settings do not apply */
    guint depth;
    guint ignored_depth; /* of the element that we are passing over, or 0 */
    Group group;
    GError *error;
} Reader;

static guint current_line(const Reader *reader)
{
    return reader->skipped_lines + (guint)XML_GetCurrentLineNumber64(reader->expat);
}

static gboolean G_GNUC_PRINTF(2, 3) reject(Reader *reader, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    if (!reader->error)
        fail(&reader->error, "%s:%u: %s", reader->path, current_line(reader), message);
    XML_StopParser(reader->expat, XML_FALSE);
    return FALSE;
}

static const char *without_prefix(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static gboolean is_named(const char *name, const char *wanted)
{
    return g_ascii_strcasecmp(without_prefix(name), wanted) == 0;
}

static const char *advice_for(const char *setting)
{
    static const struct {
        const char *part, *advice;
    } table[] = {
        {"symbolpath", "Use cvviz record --symbol-path"},
        {"tracelocation", "Use cvviz record -o"},
        {"mycode", "Use cvviz report --my-code"},
        {"sample", "Use cvviz record --frequency"},
        {"buffer", "Use cvviz record --buffer-size"},
        {"fileio", "Disk I/O is recorded along with the scheduler's events"},
        {"clr", "cvviz records no events of .NET"},
        {"gpu", "cvviz records no events of the GPU"},
    };
    g_autofree char *lower = g_ascii_strdown(setting, -1);
    for (gsize i = 0; i < G_N_ELEMENTS(table); i++)
        if (strstr(lower, table[i].part))
            return table[i].advice;
    return "Only the MarkerProvider elements in Markers do";
}

/* `advice` lacks its full stop. `words` are what the setting may be a near miss of. */
static void warn_of(Reader *reader, const char *setting, const char *advice,
                    const char *const *words)
{
    if (++reader->ignored > MAX_WARNINGS)
        return;
    struct cv_hint hint = cv_keyword_hint(without_prefix(setting), words);
    g_ptr_array_add(reader->warnings,
                    g_strdup_printf("%s:%u: %.60s does not apply. %s%s", reader->path,
                                    current_line(reader), without_prefix(setting), advice,
                                    *hint.text ? hint.text : "."));
}

static gboolean survives_as_section(const char *name)
{
    g_autofree char *written = g_strdup_printf("[%s]", name);
    g_autofree char *read = cv_ini_decode(written, strlen(written));
    if (!read || strchr(read, '\n'))
        return FALSE;
    struct cv_ini_line line = cv_ini_split(read);
    return line.kind == CV_INI_SECTION && strcmp(line.name, name) == 0;
}

static gboolean set_name(Reader *reader, struct cv_rule *rule, const char *value)
{
    if (strlen(value) > CV_NAME_MAX || !survives_as_section(value))
        return reject(reader,
                      "expected a Name of one line and %d bytes at most, with no # or ; after a ], "
                      "found \"%.60s\"",
                      CV_NAME_MAX, value);
    rule->name = *value ? strdup(value) : NULL;
    return TRUE;
}

static gboolean set_guid(Reader *reader, struct cv_rule *rule, const char *value)
{
    return cv_guid_parse(&rule->guid, value) ||
           reject(reader, "expected a Guid such as %s, found \"%.60s\"", CV_DEFAULT_PROVIDER_GUID,
                  value);
}

static gboolean set_level(Reader *reader, struct cv_rule *rule, const char *value)
{
    /* Each word's index is its importance, and Everything keeps what Low does. */
    static const char *const levels[] = {"Everything", "Low", "Normal", "High", "Critical", NULL};
    int found = cv_keyword_find(value, levels);
    rule->importance = MAX(found, CV_IMPORTANCE_LOW);
    return found >= 0 ||
           reject(reader,
                  "expected Level to be Low, Normal, High, Critical or Everything, found "
                  "\"%.60s\"%s",
                  value, cv_keyword_hint(value, levels).text);
}

static gboolean set_categories(Reader *reader, struct cv_rule *rule, const char *value)
{
    char problem[256];
    return !*value || cv_categories_parse(&rule->categories, value, problem, sizeof problem) ||
           reject(reader, "%s", problem);
}

static gboolean set_enabled(Reader *reader, struct cv_rule *rule, const char *value)
{
    int found = cv_keyword_find(value, cv_switch_words);
    rule->enabled = found % 2;
    return found >= 0 || reject(reader, "expected IsEnabled to be true or false, found \"%.60s\"%s",
                                value, cv_keyword_hint(value, cv_switch_words).text);
}

static gboolean read_attributes(Reader *reader, struct cv_rule *rule, const char **pairs)
{
    static const char *const names[] = {"Name", "Guid", "Level", "Categories", "IsEnabled", NULL};
    static gboolean (*const setters[])(Reader *, struct cv_rule *, const char *) = {
        set_name, set_guid, set_level, set_categories, set_enabled};
    for (guint seen = 0; *pairs; pairs += 2) {
        if (g_str_has_prefix(pairs[0], "xmlns"))
            continue;
        int i = cv_keyword_find(without_prefix(pairs[0]), names);
        if (i < 0) {
            warn_of(reader, pairs[0],
                    "A MarkerProvider takes Name, Guid, Level, Categories and IsEnabled", names);
            continue;
        }
        if (seen & 1U << i)
            return reject(reader, "%s is set twice: expected it once in a MarkerProvider",
                          names[i]);
        seen |= 1U << i;
        g_autofree char *value = g_strstrip(g_strdup(pairs[1]));
        if (!setters[i](reader, rule, value))
            return FALSE;
    }
    return TRUE;
}

/* Sections need names that differ, but here a name is a mere label, and the GUID the identity. */
static gboolean settle_identity(Reader *reader, struct cv_rule *rule)
{
    const char *guid = rule->guid.text;
    if (!rule->name && !*guid)
        return reject(reader, "expected a Guid or a Name attribute in this MarkerProvider");
    gboolean needs_name = !rule->name || (*guid && !cv_rule_names_provider(rule));
    for (const struct cv_rule *other = reader->providers->rules; other < rule; other++) {
        gboolean has_name = g_strcmp0(other->name, rule->name) == 0;
        if (*guid ? strcmp(other->guid.text, guid) == 0 || strcmp(other->name, guid) == 0
                  : has_name)
            return reject(reader,
                          "\"%.60s\" on line %u has this %s too: expected one MarkerProvider for a "
                          "provider",
                          other->name, other->line, *guid ? "Guid" : "Name");
        needs_name |= has_name;
    }
    if (needs_name) {
        free(rule->name);
        rule->name = strdup(guid);
    }
    return TRUE;
}

static gboolean read_provider(Reader *reader, const char **pairs)
{
    Providers *providers = reader->providers;
    if (providers->count == CV_PROVIDERS_MAX_SECTIONS)
        return reject(reader, "expected %d MarkerProvider elements at most",
                      CV_PROVIDERS_MAX_SECTIONS);
    providers->rules = g_renew(struct cv_rule, providers->rules, providers->count + 1);
    struct cv_rule *rule = &providers->rules[providers->count++];
    *rule = (struct cv_rule){
        .enabled = true, .importance = CV_IMPORTANCE_LOW, .line = current_line(reader)};
    return read_attributes(reader, rule, pairs) && settle_identity(reader, rule);
}

static void check_root(Reader *reader, const char *name)
{
    static const char *const roots[] = {"LocalConfig", "Config", NULL};
    if (cv_keyword_find(name, roots) < 0)
        reject(reader, "expected the root element to be LocalConfig or Config, found %.60s%s", name,
               cv_keyword_hint(name, roots).text);
}

static void start_element(void *data, const char *name, const char **pairs)
{
    Reader *reader = data;
    guint depth = ++reader->depth;
    if (reader->error)
        return;
    if (depth == 2)
        reader->group = is_named(name, "Markers")        ? GROUP_MARKERS
                        : is_named(name, "FilterConfig") ? GROUP_FILTER
                                                         : GROUP_OTHER;
    gboolean in_markers = reader->group == GROUP_MARKERS;
    if (depth > MAX_DEPTH) {
        reject(reader, "expected elements nested %d deep at most", MAX_DEPTH);
    } else if (depth == 1) {
        check_root(reader, without_prefix(name));
    } else if (is_named(name, "MarkerProvider")) {
        if (depth == 3 && in_markers)
            read_provider(reader, pairs);
        else
            reject(reader, "expected each MarkerProvider directly in the root's Markers element");
    } else if (!reader->ignored_depth && (depth > 2 || reader->group == GROUP_OTHER)) {
        reader->ignored_depth = depth;
        warn_of(reader, name,
                in_markers && depth > 3 ? "A MarkerProvider takes attributes, not elements"
                                        : advice_for(name),
                (const char *[]){depth == 2 ? "Markers" : "MarkerProvider", NULL});
    }
}

static void end_element(void *data, G_GNUC_UNUSED const char *name)
{
    Reader *reader = data;
    if (reader->depth-- == reader->ignored_depth)
        reader->ignored_depth = 0;
}

/* Entities and attributes' defaults could make a small file huge, or name other files. */
static void start_doctype(void *data, G_GNUC_UNUSED const char *name, const char *system_id,
                          G_GNUC_UNUSED const char *public_id, int has_declarations)
{
    if (system_id || has_declarations)
        reject(data, "a DOCTYPE and its entities are not read: remove it, and write values out");
}

static const char *remedy_for(enum XML_Error code)
{
    switch (code) {
    case XML_ERROR_TAG_MISMATCH:
        return "expected an end tag or /> for each element, in the same letter case";
    case XML_ERROR_NO_ELEMENTS:
    case XML_ERROR_UNCLOSED_TOKEN:
        return "the file ends too early: expected the rest, up to the root's end tag";
    case XML_ERROR_DUPLICATE_ATTRIBUTE:
        return "expected each attribute once";
    case XML_ERROR_MISPLACED_XML_PI:
        return "expected <?xml ...?> before all else, comments too";
    case XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
        return "expected everything inside one root element";
    default:
        return "expected UTF-8 or UTF-16, values in quotes, and &amp; and &lt; for & and <";
    }
}

/*
 * An editor that saves as UTF-8 leaves the declared encoding as it was, so that is used only for a
 * text that is not valid UTF-8.
 */
static char *to_utf8(const char *text)
{
    if (g_utf8_validate(text, -1, NULL))
        return g_strdup(text);
    g_autoptr(GRegex) declaration =
        g_regex_new("^<\\?xml[^>]*encoding\\s*=\\s*[\"']([-\\w]+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *encoding =
        g_regex_match(declaration, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    char *converted = encoding && g_ascii_strncasecmp(encoding, "utf", 3) != 0
                          ? g_convert(text, -1, "UTF-8", encoding, NULL, NULL, NULL)
                          : NULL;
    return converted ? converted : g_strdup(text);
}

static void read_document(Reader *reader, const char *text)
{
    /* XML allows nothing before its declaration, but pasting often leaves blank lines there. */
    for (; *text && strchr(BLANKS, *text); text++)
        reader->skipped_lines += *text == '\n';
    g_autofree char *utf8 = to_utf8(text);
    XML_SetUserData(reader->expat, reader);
    XML_SetElementHandler(reader->expat, start_element, end_element);
    XML_SetStartDoctypeDeclHandler(reader->expat, start_doctype);
    if (XML_Parse(reader->expat, utf8, (int)strlen(utf8), XML_TRUE) != XML_STATUS_OK) {
        enum XML_Error code = XML_GetErrorCode(reader->expat);
        reject(reader, "bad XML in column %u, %s: %s",
               (guint)XML_GetCurrentColumnNumber64(reader->expat) + 1, XML_ErrorString(code),
               remedy_for(code));
    }
}

gboolean settings_file_is_xml(const char *text)
{
    return text[strspn(text, BLANKS)] == '<';
}

Providers *settings_file_parse(const char *text, const char *path, GPtrArray *warnings,
                               GError **error)
{
    /* GLib allocates with malloc(), so cv_providers_free() can free this. */
    g_autoptr(Providers) providers = g_new0(Providers, 1);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    Reader reader = {XML_ParserCreate("UTF-8"), path, .providers = providers, .warnings = found};
    if (!reader.expat) {
        fail(error, "%s: out of memory", path);
        return NULL;
    }
    read_document(&reader, text);
    XML_ParserFree(reader.expat);
    if (reader.error) {
        g_propagate_error(error, reader.error);
        return NULL;
    }
    if (reader.ignored > MAX_WARNINGS)
        g_ptr_array_add(found, g_strdup_printf("%s: %u more settings do not apply.", path,
                                               reader.ignored - MAX_WARNINGS));
    if (providers->count == 0)
        g_ptr_array_add(
            found, g_strdup_printf("%s has no MarkerProvider, so it keeps all markers.", path));
    if (warnings)
        g_ptr_array_extend_and_steal(warnings, g_steal_pointer(&found));
    return g_steal_pointer(&providers);
}
