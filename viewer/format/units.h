/* Times and sizes as people write them. */
#pragma once

#include <glib.h>

/* "1.5s", "20ms", "3us", "7ns", "2m" or "1h", in nanoseconds. `option` is for the message. */
gboolean units_parse_time(const char *option, const char *text, gint64 *ns, GError **error);

/* "512K", "8M", "1GiB" or plain bytes. */
gboolean units_parse_size(const char *option, const char *text, guint64 *bytes, GError **error);

/* With a unit that suits it, as "1.25 ms". */
char *units_format_time(gint64 ns);

enum { UNITS_NUMBER_SIZE = 32 };

/* For tables of millions of rows. Each writes a string, and returns its length. */
gsize units_put_time(char text[UNITS_NUMBER_SIZE], gint64 ns);
gsize units_put_integer(char text[UNITS_NUMBER_SIZE], gint64 value);

/* The shortest text that reads back as the same number, whatever the locale. */
const char *units_format_real(char text[G_ASCII_DTOSTR_BUF_SIZE], double value);

/* Sums of times over many threads are too large to multiply as integers. */
static inline gboolean reaches_percent(gint64 part, gint64 whole, double percent)
{
    return (double)part * 100 >= (double)whole * percent;
}
