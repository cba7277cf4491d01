#include "units.h"

#include <string.h>

#include "error.h"

typedef struct {
    const char *name;
    gint64 scale;
} Unit;

static const Unit time_units[] = {
    {"ns", 1},
    {"us", 1000},
    {"\xc2\xb5s", 1000},
    {"ms", 1000000},
    {"s", 1000000000},
    {"m", 60000000000},
    {"min", 60000000000},
    {"h", 3600000000000},
    {0},
};

static const Unit size_units[] = {
    {"", 1},          {"B", 1},        {"K", 1 << 10},   {"KB", 1 << 10},
    {"KiB", 1 << 10}, {"M", 1 << 20},  {"MB", 1 << 20},  {"MiB", 1 << 20},
    {"G", 1 << 30},   {"GB", 1 << 30}, {"GiB", 1 << 30}, {0},
};

/* In integers, so that a time copied from a report means exactly that nanosecond. */
static gboolean parse_quantity(const char *text, const Unit *unit, gint64 *result)
{
    gsize whole = strspn(text, "0123456789");
    const char *fraction = text + whole + (text[whole] == '.');
    gsize decimals = strspn(fraction, "0123456789");
    const char *suffix = fraction + decimals + strspn(fraction + decimals, " ");
    while (unit->name && g_ascii_strcasecmp(unit->name, suffix) != 0)
        unit++;
    if (!unit->name || whole + decimals == 0 || whole > 18 ||
        __builtin_mul_overflow(g_ascii_strtoll(text, NULL, 10), unit->scale, result) ||
        *result > G_MAXINT64 / 4)
        return FALSE;
    gint64 part = 0;
    while (decimals-- > 0)
        part = (part + (fraction[decimals] - '0') * unit->scale) / 10;
    *result += part;
    return TRUE;
}

gboolean units_parse_time(const char *option, const char *text, gint64 *ns, GError **error)
{
    return parse_quantity(g_str_equal(text, "0") ? "0s" : text, time_units, ns) ||
           fail_usage(error, "%s expects a time with a unit, such as 1.5s or 20ms, not \"%s\"",
                      option, text);
}

gboolean units_parse_size(const char *option, const char *text, guint64 *bytes, GError **error)
{
    gint64 value;
    if (!parse_quantity(text, size_units, &value) || value < 1 || value > 1 << 30)
        return fail_usage(error, "%s expects a size of up to 1G, such as 512K or 32M, not \"%s\"",
                          option, text);
    *bytes = value;
    return TRUE;
}

/* `value` has `decimals` digits after the point. */
static gsize put_decimal(char *text, gboolean is_negative, guint64 value, int decimals)
{
    char reversed[UNITS_NUMBER_SIZE], *at = text;
    int count = 0;
    for (; value > 0 || count <= decimals; value /= 10)
        reversed[count++] = (char)('0' + value % 10);
    if (is_negative)
        *at++ = '-';
    while (count-- > 0) {
        *at++ = reversed[count];
        if (count == decimals && decimals > 0)
            *at++ = '.';
    }
    *at = '\0';
    return at - text;
}

gsize units_put_integer(char text[UNITS_NUMBER_SIZE], gint64 value)
{
    return put_decimal(text, value < 0, value < 0 ? -(guint64)value : (guint64)value, 0);
}

static inline gsize put_in_unit(char *text, gint64 ns, guint64 step, int decimals, const char *unit)
{
    guint64 size = ns < 0 ? -(guint64)ns : (guint64)ns;
    gsize length = put_decimal(text, ns < 0, (size + step / 2) / step, decimals);
    return g_stpcpy(text + length, unit) - text;
}

gsize units_put_time(char text[UNITS_NUMBER_SIZE], gint64 ns)
{
    if (ns > -1000 && ns < 1000)
        return put_in_unit(text, ns, 1, 0, " ns");
    if (ns > -1000000 && ns < 1000000)
        return put_in_unit(text, ns, 100, 1, " us");
    return ns > -1000000000 && ns < 1000000000 ? put_in_unit(text, ns, 10000, 2, " ms")
                                               : put_in_unit(text, ns, 1000000, 3, " s");
}

char *units_format_time(gint64 ns)
{
    char text[UNITS_NUMBER_SIZE];
    return g_strndup(text, units_put_time(text, ns));
}

const char *units_format_real(char text[G_ASCII_DTOSTR_BUF_SIZE], double value)
{
    g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", value);
    return g_ascii_strtod(text, NULL) == value
               ? text
               : g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, "%.17g", value);
}
