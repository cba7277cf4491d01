#include "go-table.h"

#include <string.h>

#include "source-lines.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum { LARGEST_TABLE = 1 << 30, MOST_INLINED = 64 };

typedef struct {
    guint32 magic;
    guint8 padding[2], quantum, pointer_size;
    guint64 function_count, file_count, text;
    guint64 names, units, files, values, functions; /* offsets from this header */
} Header;

/* The offsets of a function's fields. Go 1.20 has one more before the flags. */
enum {
    NAME = 4,
    STACK_SIZES = 16,
    FILES = 20,
    LINES = 24,
    VALUE_TABLES = 28,
    UNIT = 32,
    TAIL = 36
};
enum { FLAG_TOP_FRAME = 1, FLAG_WRITES_STACK_POINTER = 2 };
enum { VALUES_INLINE_INDEX = 2, DATA_INLINE_TREE = 3 };

/* The places of two words in the runtime's description of the binary. */
enum { MODULE_TEXT = 22, MODULE_DATA_1_18 = 38, MODULE_DATA_1_20 = 40, MODULE_WORDS };

struct GoTable {
    const Binary *binary;
    Header header;
    guint64 function_data; /* the address that inline trees are counted from, or 0 */
    guint64 size;
    guint8 bytes[]; /* with a terminator after them */
};

typedef struct {
    guint64 at, entry;
    guint64 tail; /* where its lists of value tables and data begin */
    guint8 flags, data_count;
} Function;

/* A damaged table gives 0 for all that is outside it. */
static guint32 read_word(const GoTable *table, guint64 at)
{
    guint32 word = 0;
    if (at < table->size && table->size - at >= sizeof word)
        memcpy(&word, table->bytes + at, sizeof word);
    return word;
}

static const char *read_text(const GoTable *table, guint64 at)
{
    return (const char *)table->bytes + MIN(at, table->size);
}

static guint32 read_varint(const GoTable *table, guint64 *at)
{
    guint32 value = 0;
    for (int shift = 0; *at < table->size && shift < 32; shift += 7) {
        guint8 byte = table->bytes[(*at)++];
        value |= (guint32)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

/* That description begins with the table's address, and then that of the names in it. */
static void read_module(GoTable *table, guint64 address)
{
    const GArray *loads = table->binary->loads;
    for (guint i = 0; i < loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(loads, GElf_Phdr, i);
        gsize count = load->p_flags & PF_W ? MIN(load->p_filesz, LARGEST_TABLE) / 8 : 0;
        g_autofree guint64 *words = g_new(guint64, count);
        if (!count || !binary_read(table->binary, load->p_vaddr, words, count * 8))
            continue;
        for (gsize j = 0; j + MODULE_WORDS <= count; j++) {
            if (words[j] != address || words[j + 1] != address + table->header.names)
                continue;
            table->header.text = words[j + MODULE_TEXT];
            table->function_data =
                words[j +
                      (table->header.magic == MAGIC_1_18 ? MODULE_DATA_1_18 : MODULE_DATA_1_20)];
            return;
        }
    }
}

GoTable *go_table_new(const Binary *binary)
{
    GElf_Shdr section;
    if ((!elf_find_section(binary->elf, ".gopclntab", &section) &&
         !elf_find_section(binary->elf, ".data.rel.ro.gopclntab", &section)) ||
        section.sh_size < sizeof(Header) ||
        section.sh_size > (guint64)MIN(LARGEST_TABLE, binary->opened.st_size))
        return NULL;
    g_autofree GoTable *table = g_malloc0(sizeof *table + section.sh_size + 1);
    table->binary = binary;
    table->size = section.sh_size;
    if (!binary_read(binary, section.sh_addr, table->bytes, table->size))
        return NULL;
    const Header *header = memcpy(&table->header, table->bytes, sizeof table->header);
    if ((header->magic != MAGIC_1_18 && header->magic != MAGIC_1_20) || header->pointer_size != 8 ||
        header->function_count > table->size / 8)
        return NULL;
    read_module(table, section.sh_addr);
    return header->text ? g_steal_pointer(&table) : NULL;
}

void go_table_free(GoTable *table)
{
    g_free(table);
}

/* The index has an entry point and an offset for each function, and then the end of the last. */
static gboolean find_function(const GoTable *table, guint64 address, Function *function)
{
    if (!table)
        return FALSE;
    const Header *header = &table->header;
    guint64 offset = address - header->text, low = 0, high = header->function_count + 1;
    while (low < high) {
        guint64 middle = low + (high - low) / 2;
        if (read_word(table, header->functions + middle * 8) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || low > header->function_count)
        return FALSE;
    guint64 row = header->functions + (low - 1) * 8;
    function->entry = header->text + read_word(table, row);
    function->at = header->functions + read_word(table, row + 4);
    function->tail = function->at + TAIL + (header->magic == MAGIC_1_18 ? 4 : 8);
    guint32 last = read_word(table, function->tail - 4);
    function->flags = last >> 8;
    function->data_count = last >> 24;
    return TRUE;
}

void go_table_add_functions(const GoTable *table, SymbolTable *symbols)
{
    for (guint64 i = 0; table && i < table->header.function_count; i++) {
        const Header *header = &table->header;
        guint64 row = header->functions + i * 8, at = header->functions + read_word(table, row + 4);
        guint32 from = read_word(table, row), to = read_word(table, row + 8);
        if (from < to)
            symbol_table_add_function(
                symbols, header->text + from, to - from,
                read_text(table, header->names + read_word(table, at + NAME)));
    }
}

/*
 * `field` has the offset of pairs: a change of the value, and how far it then holds. -1 for none.
 */
static gint32 find_value(const GoTable *table, const Function *function, guint64 field,
                         guint64 address)
{
    guint64 at = table->header.values + read_word(table, field), end = function->entry;
    guint32 value = -1;
    for (gboolean is_first = TRUE; read_word(table, field) && at < table->size; is_first = FALSE) {
        guint32 change = read_varint(table, &at);
        if (change == 0 && !is_first)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += (guint64)read_varint(table, &at) * table->header.quantum;
        if (address < end)
            return (gint32)value;
    }
    return -1;
}

gboolean go_table_find_rule(const GoTable *table, guint64 address, FrameRule *rule)
{
    Function function;
    if (!find_function(table, address, &function))
        return FALSE;
    gint64 size = find_value(table, &function, function.at + STACK_SIZES, address);
    frame_rule_init(rule, function.flags & FLAG_TOP_FRAME              ? RULE_OUTERMOST
                          : function.flags & FLAG_WRITES_STACK_POINTER ? RULE_OTHER_STACK
                                                                       : RULE_CERTAIN);
    int sp = arch.stack_pointer, link = arch.link_register;
    rule->keeps_frame_pointer = size > 0;
    rule->registers[sp] = (Term){sp, 0, {link ? size : size + 8}};
    rule->registers[arch.program_counter] =
        link && size == 0 ? (Term){.base = link} : (Term){sp, 1, {link ? 0 : size}};
    if (size > 0)
        rule->registers[arch.frame_pointer] = (Term){sp, 1, {link ? -8 : size - 8}};
    return size >= 0;
}

static SourceFrame describe(const GoTable *table, const Function *function, guint32 name,
                            guint64 address)
{
    const Header *header = &table->header;
    gint32 file = find_value(table, function, function->at + FILES, address);
    guint64 unit = read_word(table, function->at + UNIT);
    const char *path =
        file < 0
            ? ""
            : read_text(table, header->files + read_word(table, header->units + (unit + file) * 4));
    gint32 line = find_value(table, function, function->at + LINES, address);
    return (SourceFrame){read_text(table, header->names + name), *path ? g_strdup(path) : NULL,
                         MAX(line, 0)};
}

/*
 * If `address` is in an inlined call: the callee's name, and an address that has the call's line.
 */
static gboolean find_inlined(const GoTable *table, const Function *function, guint64 *address,
                             guint32 *name)
{
    guint64 tables = read_word(table, function->at + VALUE_TABLES);
    if (!table->function_data || tables <= VALUES_INLINE_INDEX ||
        function->data_count <= DATA_INLINE_TREE)
        return FALSE;
    gint64 index =
        find_value(table, function, function->tail + (guint64)VALUES_INLINE_INDEX * 4, *address);
    guint32 tree = read_word(table, function->tail + (tables + DATA_INLINE_TREE) * 4), call[5];
    gboolean is_old = table->header.magic == MAGIC_1_18;
    gsize size = is_old ? 20 : 16;
    if (index < 0 || tree == G_MAXUINT32 ||
        !binary_read(table->binary, table->function_data + tree + index * size, call, size))
        return FALSE;
    *name = call[is_old ? 3 : 1];
    *address = function->entry + call[is_old ? 4 : 2];
    /* A later Go may keep the trees elsewhere, and this would then point into a name. */
    return *name == 0 || *read_text(table, table->header.names + *name - 1) == '\0';
}

GArray *go_table_find_frames(const GoTable *table, guint64 address)
{
    Function function;
    if (!find_function(table, address, &function))
        return NULL;
    GArray *frames = source_frames_new();
    guint32 name;
    for (guint64 call = address;
         frames->len < MOST_INLINED && find_inlined(table, &function, &call, &name);
         address = call) {
        SourceFrame frame = describe(table, &function, name, address);
        g_array_append_val(frames, frame);
    }
    SourceFrame frame = describe(table, &function, read_word(table, function.at + NAME), address);
    return g_array_append_val(frames, frame);
}
