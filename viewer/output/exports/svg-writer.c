#include "svg-writer.h"

#include <string.h>

#include "viewer/output/output.h"

#define ELLIPSIS "\xe2\x80\xa6"

enum { TIP_WIDTH = 1000, FEWEST_LETTERS = 2 };

static int character_width(gunichar character)
{
    if (character >= 0x80)
        return g_unichar_iswide(character) ? 15 : 12;
    if (strchr(" !'(),-./:;I[\\]fijlrt|", (int)character))
        return 5;
    if (strchr("%@MWmw", (int)character))
        return 12;
    if (strchr("acekosvxyz", (int)character))
        return 7;
    return g_ascii_islower(character) || g_ascii_isdigit(character) ? 8 : 9;
}

static int shown_width(const char *shown)
{
    int width = 0;
    for (; *shown; shown = g_utf8_next_char(shown))
        width += character_width(g_utf8_get_char(shown));
    return width;
}

int svg_text_width(const char *text)
{
    g_autofree char *shown = output_escape(text);
    return shown_width(shown);
}

/* The end of what fits in `width`. */
static const char *fit(const char *shown, int width)
{
    while (*shown && (width -= character_width(g_utf8_get_char(shown))) >= 0)
        shown = g_utf8_next_char(shown);
    return shown;
}

/* NULL if too little fits. */
static char *cut(const char *text, int width)
{
    g_autofree char *shown = output_escape(text);
    if (!*fit(shown, width))
        return g_steal_pointer(&shown);
    const char *end = fit(shown, width - shown_width(ELLIPSIS));
    if (g_utf8_pointer_to_offset(shown, end) < FEWEST_LETTERS)
        return NULL;
    return g_strdup_printf("%.*s" ELLIPSIS, (int)(end - shown), shown);
}

/* After output_escape(), U+FFFE and U+FFFF are all that XML has no way to write. */
static void append_content(GString *svg, const char *shown)
{
    for (; *shown; shown = g_utf8_next_char(shown)) {
        gunichar character = g_utf8_get_char(shown);
        if (character == 0xfffe || character == 0xffff)
            g_string_append_printf(svg, "\\u%04x", character);
        else if (character == '<' || character == '>' || character == '&')
            g_string_append_printf(svg, "&#%u;", character);
        else
            g_string_append_unichar(svg, character);
    }
}

static void append_tip(GString *svg, const char *tip)
{
    g_autofree char *shown = cut(tip, TIP_WIDTH);
    g_string_append(svg, "<title>");
    append_content(svg, shown);
    g_string_append(svg, "</title>");
}

void svg_rect(GString *svg, Box box, const char *fill, const char *tip)
{
    g_string_append_printf(svg, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"%s",
                           box.x, box.y, box.width, box.height, fill, tip ? ">" : "/>\n");
    if (tip) {
        append_tip(svg, tip);
        g_string_append(svg, "</rect>\n");
    }
}

void svg_open_group(GString *svg, const char *kind, const char *tip)
{
    g_string_append_printf(svg, "<g class=\"%s\">", kind);
    if (tip)
        append_tip(svg, tip);
}

void svg_close_group(GString *svg)
{
    g_string_append(svg, "</g>\n");
}

static void append_line(GString *svg, Box box, TextStyle style, const char *shown)
{
    static const char *const anchors[] = {"", " text-anchor=\"middle\"", " text-anchor=\"end\""};
    g_string_append_printf(svg, "<text x=\"%d\" y=\"%d\" fill=\"%s\"%s%s>",
                           box.x + box.width * (int)style.alignment / ALIGN_END,
                           box.y + box.height / 2 + SVG_FONT_SIZE / 3, style.colour,
                           anchors[style.alignment], style.is_bold ? " font-weight=\"bold\"" : "");
    append_content(svg, shown);
    g_string_append(svg, "</text>\n");
}

static int usable_width(Box box, TextStyle style)
{
    return style.is_bold ? box.width * 9 / 10 : box.width;
}

void svg_text(GString *svg, Box box, TextStyle style, const char *text)
{
    g_autofree char *shown = cut(text, usable_width(box, style));
    if (shown && *shown)
        append_line(svg, box, style, shown);
}

int svg_paragraph(GString *svg, Box box, TextStyle style, const char *text)
{
    g_autofree char *shown = output_escape(text);
    int top = box.y;
    for (const char *rest = shown; *rest; box.y += box.height) {
        const char *end = MAX(fit(rest, usable_width(box, style)), g_utf8_next_char(rest));
        const char *space = *end ? memrchr(rest, ' ', end - rest) : NULL;
        g_autofree char *line = g_strndup(rest, (space ? space : end) - rest);
        append_line(svg, box, style, line);
        rest = space ? space + 1 : end;
    }
    return box.y - top;
}

char *svg_format_time(gint64 ns, gint64 scale, gint64 step)
{
    static const char *const names[] = {"ns", "us", "ms", "s"};
    gsize name = 0;
    gint64 unit = 1;
    for (; name + 1 < G_N_ELEMENTS(names) && scale >= unit * 1000; name++)
        unit *= 1000;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GINT64_FORMAT "%s", ns / unit, unit > MAX(step, 1) ? "." : "");
    for (; unit > MAX(step, 1); unit /= 10)
        g_string_append_c(text, (char)('0' + ns % unit / (unit / 10)));
    g_string_append_printf(text, " %s", names[name]);
    return g_string_free(text, FALSE);
}

char *svg_format_duration(gint64 ns)
{
    return svg_format_time(ns, ns, ns / 100);
}
