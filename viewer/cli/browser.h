/*
 * Opens a secret URL in the user's browser. Any user can read a program's arguments, so the browser
 * is given a private file that redirects to the URL.
 */
#pragma once

#include <glib.h>

typedef struct Redirect Redirect;

/* Free the result once the browser has come to the URL. That removes the file. */
Redirect *browser_open(const char *url, GError **error);
void redirect_free(Redirect *redirect);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Redirect, redirect_free)
