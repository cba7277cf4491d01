#include "categories.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cvmarkers.h"
#include "ini.h"
#include "keywords.h"

#define BLANKS " \t"
#define SEPARATORS ",;" BLANKS
#define EN_DASH "\xe2\x80\x93"

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool skip_word(const char **cursor, const char *word)
{
    if (!cv_ini_starts_with(*cursor, word))
        return false;
    *cursor += strlen(word);
    return true;
}

static bool read_category(const char **cursor, int *category)
{
    if (skip_word(cursor, "alerts") || skip_word(cursor, "alert")) {
        *category = CV_CATEGORY_ALERT;
        return true;
    }
    if (!is_digit((*cursor)[**cursor == '-']))
        return false;
    char *end;
    long long value = strtoll(*cursor, &end, 10);
    if (value < INT_MIN || value > INT_MAX)
        return false;
    *category = (int)value;
    *cursor = end;
    return true;
}

static bool read_range(const char **cursor, struct cv_category_range *range)
{
    if (!read_category(cursor, &range->first))
        return false;
    range->last = range->first;

    const char *next = *cursor + strspn(*cursor, BLANKS);
    if (skip_word(&next, "-") || skip_word(&next, EN_DASH)) {
        *cursor = next + strspn(next, BLANKS);
        if (!read_category(cursor, &range->last))
            return false;
    }
    return strchr(SEPARATORS, **cursor) != NULL;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct cv_category_range *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static void merge_ranges(struct cv_categories *list)
{
    qsort(list->ranges, list->count, sizeof *list->ranges, compare_ranges);
    struct cv_category_range *kept = list->ranges;
    for (size_t i = 1; i < list->count; i++) {
        if (list->ranges[i].first > (long long)kept->last + 1)
            *++kept = list->ranges[i];
        else if (list->ranges[i].last > kept->last)
            kept->last = list->ranges[i].last;
    }
    list->count = (size_t)(kept - list->ranges) + 1;
}

static bool reject_item(const char *start, char *problem, size_t size)
{
    char item[41];
    snprintf(item, sizeof item, "%.*s", (int)strcspn(start, ",;"), start);
    if (cv_ini_is_word(item, "all"))
        snprintf(problem, size, "expected either all or a list of categories, found both");
    else
        snprintf(problem, size,
                 "expected categories such as 0,1,100-200 or alert or all, found \"%s\"%s", item,
                 cv_keyword_hint(item, (const char *[]){"alert", "all", NULL}).text);
    return false;
}

bool cv_categories_parse(struct cv_categories *list, const char *text, char *problem, size_t size)
{
    if (cv_ini_is_word(text, "all") || cv_ini_is_word(text, "*"))
        return true;

    /* An item and its separator take two characters at least. */
    list->ranges = calloc(strlen(text) / 2 + 1, sizeof *list->ranges);
    if (!list->ranges) {
        snprintf(problem, size, "out of memory");
        return false;
    }
    const char *cursor = text + strspn(text, SEPARATORS);
    do {
        const char *item = cursor;
        struct cv_category_range range;
        if (!read_range(&cursor, &range))
            return reject_item(item, problem, size);
        if (range.first > range.last) {
            snprintf(problem, size, "the range %d-%d is reversed: expected %d-%d", range.first,
                     range.last, range.last, range.first);
            return false;
        }
        list->ranges[list->count++] = range;
        cursor += strspn(cursor, SEPARATORS);
    } while (*cursor);
    merge_ranges(list);
    return true;
}

void cv_categories_clear(struct cv_categories *list)
{
    free(list->ranges);
    *list = (struct cv_categories){0};
}

bool cv_categories_hold(const struct cv_categories *list, int category)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (category < list->ranges[middle].first)
            high = middle;
        else if (category > list->ranges[middle].last)
            low = middle + 1;
        else
            return true;
    }
    return list->count == 0;
}

static bool begins_with_item(const char *text)
{
    struct cv_category_range range;
    text += strspn(text, BLANKS);
    return read_range(&text, &range);
}

/*
 * A typing mistake in a list such as 0;1;2 must give an error, and not be read as a comment that
 * drops the rest.
 */
char *cv_categories_find_comment(char *text)
{
    for (char *mark = strchr(text, ';'); mark; mark = strchr(mark + 1, ';')) {
        bool is_slip = mark > text && !strchr(BLANKS, mark[-1]) && is_digit(mark[1]);
        if (!is_slip && !begins_with_item(mark + 1))
            return mark;
    }
    return NULL;
}

void cv_categories_write(const struct cv_categories *list, FILE *out)
{
    if (list->count == 0)
        fputs("all", out);
    for (size_t i = 0; i < list->count; i++) {
        struct cv_category_range range = list->ranges[i];
        fputs(i ? "," : "", out);
        /* "-1,0-5" reads better than "-1-5". */
        if (range.first == CV_CATEGORY_ALERT && range.last > range.first)
            fprintf(out, "%d,", range.first++);
        fprintf(out, "%d", range.first);
        if (range.last > range.first)
            fprintf(out, "-%d", range.last);
    }
}
