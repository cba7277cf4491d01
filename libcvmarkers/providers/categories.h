/* A provider file's list of categories, such as "0,1,100-200". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct cv_category_range {
    int first, last;
};

/* Sorted ranges that neither touch nor overlap. With none, it holds every category. */
struct cv_categories {
    struct cv_category_range *ranges;
    size_t count;
};

/* On failure, writes what was expected to `problem`. Clear the list either way. */
bool cv_categories_parse(struct cv_categories *list, const char *text, char *problem, size_t size);
void cv_categories_clear(struct cv_categories *list);

bool cv_categories_hold(const struct cv_categories *list, int category);

/* The first ';' of `text` that does not separate two items, or NULL. */
char *cv_categories_find_comment(char *text);

void cv_categories_write(const struct cv_categories *list, FILE *out);
