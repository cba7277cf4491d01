/*
 * Where the file lies decides whether a confined browser can read it. Snaps and flatpaks have a
 * /tmp of their own, and see little of XDG_RUNTIME_DIR. A snap may read what the user owns in the
 * home directory, except below its hidden entries. A flatpak's browser is usually given the
 * download folder alone, and its desktop entry forwards any other file. So the download folder
 * suits both, and the home directory comes next.
 */
#include "browser.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "viewer/format/error.h"

struct Redirect {
    char *path;
};

void redirect_free(Redirect *redirect)
{
    if (!redirect)
        return;
    unlink(redirect->path);
    g_free(redirect->path);
    g_free(redirect);
}

/* NULL unless it is a visible folder in the home directory, with its links resolved. */
static char *find_downloads(void)
{
    const char *named = g_get_user_special_dir(G_USER_DIRECTORY_DOWNLOAD);
    g_autofree char *folder = named ? realpath(named, NULL) : NULL;
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    if (!folder || !home)
        return NULL;
    g_autofree char *inside = g_strconcat(home, "/", NULL), *hidden = g_strconcat(home, "/.", NULL);
    return g_str_has_prefix(folder, inside) && !g_str_has_prefix(folder, hidden)
               ? g_steal_pointer(&folder)
               : NULL;
}

static gboolean write_page(int fd, const char *path, const char *url, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || (status.st_mode & (S_IRWXG | S_IRWXO)))
        return fail(error, "the file system does not keep %s private", path);
    g_autofree char *page =
        g_markup_printf_escaped("<!doctype html>\n<meta charset=\"utf-8\">\n"
                                "<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n"
                                "<title>cvviz</title>\n<a href=\"%s\">Open the viewer</a>\n",
                                url, url);
    return dprintf(fd, "%s", page) >= 0 || fail_errno(error, "cannot write %s", path);
}

static Redirect *redirect_new(const char *directory, const char *url, GError **error)
{
    g_autofree char *path = g_build_filename(directory, "cvviz-open-XXXXXX.html", NULL);
    int fd = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0) {
        fail_errno(error, "cannot create a file for the browser in %s", directory);
        return NULL;
    }
    Redirect *redirect = g_new(Redirect, 1);
    redirect->path = g_canonicalize_filename(path, NULL);
    if (!write_page(fd, path, url, error))
        g_clear_pointer(&redirect, redirect_free);
    close(fd);
    return redirect;
}

/* The browser must outlive our Ctrl-C, and not inherit our blocked signals. */
static void set_up_browser(G_GNUC_UNUSED void *data)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
}

static gboolean start_browser(const char *uri, GError **error)
{
    const char *openers[] = {g_getenv("BROWSER"), "xdg-open", "x-www-browser"};
    for (gsize i = 0; i < G_N_ELEMENTS(openers); i++) {
        const char *argv[] = {openers[i], uri, NULL};
        if (openers[i] && g_spawn_async(NULL, (char **)argv, NULL,
                                        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                                            G_SPAWN_STDERR_TO_DEV_NULL,
                                        set_up_browser, NULL, NULL, NULL))
            return TRUE;
    }
    return fail(error, "no browser was found. Set BROWSER, or install xdg-open.");
}

Redirect *browser_open(const char *url, GError **error)
{
    g_autofree char *downloads = find_downloads();
    g_autoptr(Redirect) redirect = downloads ? redirect_new(downloads, url, NULL) : NULL;
    if (!redirect)
        redirect = redirect_new(g_get_home_dir(), url, error);
    g_autofree char *uri = redirect ? g_filename_to_uri(redirect->path, NULL, error) : NULL;
    return uri && start_browser(uri, error) ? g_steal_pointer(&redirect) : NULL;
}
