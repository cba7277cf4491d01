/*
 * SVG elements, appended to a string. All numbers are integers, which no locale changes, and any
 * bytes are safe as text.
 */
#pragma once

#include <glib.h>

#define SVG_INK "#1f2630"
#define SVG_FAINT "#5d6877"

enum { SVG_FONT_SIZE = 12 };

typedef struct {
    int x, y, width, height;
} Box;

typedef enum { ALIGN_START, ALIGN_MIDDLE, ALIGN_END } Alignment;

typedef struct {
    const char *colour;
    gboolean is_bold;
    Alignment alignment;
} TextStyle;

/* `tip` may be NULL. */
void svg_rect(GString *svg, Box box, const char *fill, const char *tip);

/* Each is closed by svg_close_group(). `tip` may be NULL. */
void svg_open_group(GString *svg, const char *kind, const char *tip);
void svg_close_group(GString *svg);

/* One line, cut to the box's width. It is left out if too little of it fits. */
void svg_text(GString *svg, Box box, TextStyle style, const char *text);

/* Lines as high as the box, from there down. Returns the height of them all. */
int svg_paragraph(GString *svg, Box box, TextStyle style, const char *text);

/* An estimate that errs on the wide side, since the reader's machine chooses the font. */
int svg_text_width(const char *text);

/* With the digits that tell times `step` apart, in the unit that suits `scale`. Free it. */
char *svg_format_time(gint64 ns, gint64 scale, gint64 step);
char *svg_format_duration(gint64 ns);
