/*
 * Loads the LTTng module, on request only. Linking liblttng-ust would cost every program threads,
 * start-up time and hazards around fork() and close(). A running daemon is no request: Debian
 * starts one at install.
 */
#include "tracer.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "libcvmarkers/providers/ini.h"

#define QUOTE(name) #name
#define NAME_OF(macro) QUOTE(macro)

#define SHARED_COPY "libcvmarkers.so.1"

static const int never;

int cv_loaded;
const int *cv_is_listening_hint = &never;
_Atomic(const struct cv_module *) cv_tracer_module;
_Atomic ptrdiff_t cv_tracer_batch_offset;

/*
 * A fully static program has no dlopen() to look up, and so runs as if disabled: LTTng would bring
 * it a second libc. Calling dlopen() by name would also make its linker warn.
 */
static void *open_library(const char *path, int flags)
{
    void *(*open)(const char *, int) = (void *(*)(const char *, int))dlsym(RTLD_DEFAULT, "dlopen");
    return open ? open(path, RTLD_NOW | RTLD_LOCAL | flags) : NULL;
}

static void *find_symbol(void *library, const char *name)
{
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol)
        dlerror(); /* Our failure must not show up as the host's. */
    return symbol;
}

static const struct cv_module *open_module(const char *path)
{
    return path && *path ? find_symbol(open_library(path, 0), NAME_OF(CV_MODULE_SYMBOL)) : NULL;
}

struct search {
    const char *file;
    char *path;
};

static int take_if_named(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    const char *slash = strrchr(object->dlpi_name, '/');
    if (slash && strcmp(slash + 1, search->file) == 0)
        search->path = strdup(object->dlpi_name);
    return search->path != NULL;
}

/* The path of a loaded library, which the caller frees, or NULL. It makes no system call. */
static char *find_loaded(const char *file)
{
    struct search search = {file, NULL};
    dl_iterate_phdr(take_if_named, &search);
    return search.path;
}

/* Another copy of the library may have found another file. Two would record each marker twice. */
static const struct cv_module *open_loaded_module(void)
{
    char *path = find_loaded(CV_MODULE_FILE);
    const struct cv_module *module = open_module(path);
    free(path);
    return module;
}

/* The file that holds this code. For a program, the linker's name is only its argv[0]. */
static char *find_own_file(void)
{
    Dl_info symbol;
    struct link_map *self;
    if (getauxval(AT_SECURE) ||
        !dladdr1(&cv_tracer_module, &symbol, (void **)&self, RTLD_DL_LINKMAP))
        return NULL;
    return self->l_name[0] ? strdup(self->l_name) : realpath("/proc/self/exe", NULL);
}

/* Looks relative to our own file, so that a moved or uninstalled tree works. */
static const struct cv_module *open_module_nearby(const char *relative)
{
    char *self = find_own_file(), *path;
    const char *slash = self ? strrchr(self, '/') : NULL;
    if (!slash || asprintf(&path, "%.*s/%s", (int)(slash - self), self, relative) < 0)
        path = NULL;
    const struct cv_module *module = open_module(path);
    free(path);
    free(self);
    return module;
}

static const struct cv_module *find_module(void)
{
    const struct cv_module *module = open_module_nearby("cvmarkers/" CV_MODULE_FILE);
    if (!module)
        module = open_module_nearby(CV_MODULE_FILE);
    if (!module)
        module = open_module(secure_getenv("CVMARKERS_MODULE"));
    return module ? module : open_module(PKGLIBDIR "/" CV_MODULE_FILE);
}

/* It takes no lock, which would deadlock with a constructor: racing threads get the same module. */
static bool load(bool is_asked)
{
    const struct cv_module *module = open_loaded_module();
    if (!module && is_asked)
        module = find_module();
    if (module) {
        atomic_store_explicit(&cv_tracer_module, module, memory_order_release);
        atomic_store_explicit(&cv_tracer_batch_offset, *module->batch_offset, memory_order_relaxed);
        __atomic_store_n(&cv_loaded, 1, __ATOMIC_RELAXED);
    }
    return module != NULL;
}

static void enable_shared_copy(void)
{
    char *path = find_loaded(SHARED_COPY);
    void *library = path ? open_library(path, RTLD_NOLOAD) : NULL;
    free(path);
    if (!library)
        return;
    bool (*enable)(void) = (bool (*)(void))find_symbol(library, "cv_enable");
    if (enable)
        enable();
    dlclose(library);
}

bool cv_enable(void)
{
    int saved_errno = errno;
    if (!cv_tracer() && load(true))
        enable_shared_copy();
    errno = saved_errno;
    return cv_tracer() != NULL;
}

bool cv_is_listening(void)
{
    const int *word = __atomic_load_n(&cv_is_listening_hint, __ATOMIC_ACQUIRE);
    if (cv_tracepoint_is_on(word))
        return true;

    const struct cv_module *module = cv_tracer();
    for (int i = 0; module && i < CV_KINDS * CV_IMPORTANCES; i++) {
        word = module->enabled[i / CV_IMPORTANCES][i % CV_IMPORTANCES];
        if (cv_tracepoint_is_on(word)) {
            __atomic_store_n(&cv_is_listening_hint, word, __ATOMIC_RELEASE);
            return true;
        }
    }
    return false;
}

static bool is_asked_by_environment(void)
{
    static const char *const words[] = {"on", "1", "yes", "true"};
    const char *value = secure_getenv("CVMARKERS");
    for (size_t i = 0; value && i < sizeof words / sizeof *words; i++)
        if (cv_ini_is_word(value, words[i]))
            return true;
    return false;
}

/*
 * The priority puts this before the host's constructors when we are linked statically. It does not
 * call cv_enable(), which may be another copy's.
 */
__attribute__((constructor(101))) static void enable_if_asked(void)
{
    int saved_errno = errno;
    load(is_asked_by_environment());
    errno = saved_errno;
}
