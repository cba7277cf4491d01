#include "runtimes.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

#include "adapters/adapters.h"
#include "viewer/format/directory.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/format/pattern.h"

/*
 * Every row that matches counts. Only where two give a lock_kind or an api_kind does order matter:
 * the first wins. A function or a call matches with or without the prefixes that
 * runtimes_strip_prefixes() removes. A function has no parameter list here. A module's pattern is
 * for its file name, unless it has a '/'.
 */
/* clang-format off */
static const struct {
    NameKind kind;
    Meaning meaning;
    const char *const *patterns;
} rows[] = {
    /* The recorder's remarks in a stack */
    {NAME_FUNCTION, {.traits = TRAIT_PAGE_FAULT}, PATTERNS(FRAME_FAULT)},
    {NAME_FUNCTION, {.traits = TRAIT_STACK_CUT}, PATTERNS(FRAME_CUT)},
    {NAME_MODULE, {.traits = TRAIT_JIT, .module_kind = MODULE_INTERPRETER}, PATTERNS(MODULE_JIT)},
    {NAME_MODULE, {.traits = TRAIT_JIT, .origin = ORIGIN_LANGUAGE},
        PATTERNS(MODULE_JIT_STUB, MODULE_ANONYMOUS)},

    /* Linux */
    {NAME_MODULE, {.origin = ORIGIN_RUNTIME}, PATTERNS("[vdso]")},
    {NAME_MODULE, {.origin = ORIGIN_LIBRARY}, PATTERNS("/usr/lib*.so*", "/lib*.so*")},
    {NAME_MODULE, {.module_kind = MODULE_SYSTEMS},
        PATTERNS("/usr/bin/*", "/usr/sbin/*", "/usr/lib*", "/usr/games/*", "/bin/*", "/sbin/*", "/lib*/*")},
    {NAME_MODULE, {.module_kind = MODULE_GENERAL},
        PATTERNS("libssl.so*", "libcrypto.so*", "libgnutls.so*", "libpcre*", "libselinux.so*",
            "libsystemd.so*", "libicu*", "libnss_*", "libjemalloc*", "libtcmalloc*", "libffi.so*",
            "libglib-*", "libgobject-*", "libgio-*", "libgdk*", "libgtk-*", "libQt*", "libX*",
            "libxcb*", "libwayland-*", "libSDL*", "libglfw*", "libevent*", "libuv.so*", "liburcu*",
            "libnuma.so*")},
    {NAME_SOURCE, {.origin = ORIGIN_LIBRARY, .traits = TRAIT_THREAD_WRAPPER},
        PATTERNS("/usr/include/*")},
    {NAME_CALL, {.api_kind = API_FUTEX}, PATTERNS("futex")},
    {NAME_CALL, {.api_kind = API_ACCEPT}, PATTERNS("*accept*")},
    {NAME_CALL, {.api_kind = API_EPOLL}, PATTERNS("*epoll*")},
    {NAME_CALL, {.api_kind = API_PEER},
        PATTERNS("*poll*", "*select*", "*connect*", "*recv*", "*send*")},
    {NAME_CALL, {.api_kind = API_SYNC}, PATTERNS("*sync*")},
    {NAME_CALL, {.api_kind = API_PAUSE}, PATTERNS("pause")},
    {NAME_CALL, {.api_kind = API_CHILD_WAIT}, PATTERNS("wait*")},
    {NAME_CALL, {.api_kind = API_CLOCK}, PATTERNS("clock_gettime")},
    {NAME_OBJECT, {.traits = TRAIT_PATH}, PATTERNS("/*")},
    {NAME_OBJECT, {.traits = TRAIT_DEVICE}, PATTERNS("/dev/*")},
    {NAME_OBJECT, {.traits = TRAIT_PIPE}, PATTERNS("pipe:[*")},
    {NAME_OBJECT, {.traits = TRAIT_ENDPOINT},
        PATTERNS("*:[*", "anon_inode*", "/dev/pts*", "/dev/tty*")},

    /* glibc */
    {NAME_MODULE, {.origin = ORIGIN_RUNTIME},
        PATTERNS("libc.so*", "libc-2*.so", "libpthread*.so*", "ld-*.so*")},
    {NAME_MODULE, {.origin = ORIGIN_LANGUAGE}, PATTERNS("libm.so*", "libm-2*.so", "libmvec.so*")},
    {NAME_BARE, {.origin = ORIGIN_LANGUAGE}, PATTERNS("_start")},
    {NAME_FUNCTION, {.traits = TRAIT_THREAD_ENTRY},
        PATTERNS("_start", "__libc_start_*", "start_thread", "clone", "clone3")},
    {NAME_FUNCTION, {.lock_kind = LOCK_MUTEX}, PATTERNS("pthread_mutex_*", "mtx_*")},
    {NAME_FUNCTION, {.lock_kind = LOCK_RWLOCK}, PATTERNS("pthread_rwlock_*")},
    {NAME_FUNCTION, {.lock_kind = LOCK_CONDITION}, PATTERNS("pthread_cond_*", "cnd_*")},
    {NAME_FUNCTION, {.lock_kind = LOCK_SEMAPHORE}, PATTERNS("sem_*")},
    {NAME_FUNCTION, {.lock_kind = LOCK_BARRIER}, PATTERNS("pthread_barrier_*")},
    {NAME_FUNCTION, {.lock_kind = LOCK_ONCE}, PATTERNS("pthread_once*", "call_once")},
    {NAME_FUNCTION, {.api_kind = API_CONDITION_WAIT},
        PATTERNS("pthread_cond_*wait*", "cnd_*wait*")},
    {NAME_FUNCTION, {.api_kind = API_JOIN}, PATTERNS("pthread_*join*", "thrd_join")},
    {NAME_FUNCTION, {.traits = TRAIT_SPIN}, PATTERNS("pthread_spin_lock")},
    {NAME_FUNCTION, {.traits = TRAIT_YIELD}, PATTERNS("sched_yield")},
    {NAME_FUNCTION, {.traits = TRAIT_LIBC_LOCK}, PATTERNS("lll_lock_*")},
    {NAME_FUNCTION, {.traits = TRAIT_OVERHEAD},
        PATTERNS("pthread_mutex_*", "pthread_spin_*", "pthread_cond_*", "pthread_rwlock_*",
            "pthread_barrier_*", "pthread_yield*", "sched_yield*", "thrd_yield*", "sem_wait*",
            "sem_timedwait*", "sem_trywait*", "sem_post*", "new_sem_*", "lll_*", "futex_*")},
    {NAME_CALL, {.api_kind = API_JOIN}, PATTERNS("pthread_*join*", "thrd_join")},
    {NAME_CALL, {.api_kind = API_SYSCALL}, PATTERNS("syscall")},
    {NAME_CALL, {.api_kind = API_ALLOCATOR},
        PATTERNS("malloc", "free", "calloc", "realloc", "posix_memalign", "aligned_alloc")},
    /* "*read*" is for the pthread functions too: pthread_create maps a stack and clones. */
    {NAME_CALL, {.api_kind = API_KERNEL_WORK},
        PATTERNS("*alloc*", "*free*", "*print*", "*put*", "*get*", "*write*", "*read*", "*flush*",
            "*scan*", "*syslog*")},

    /* The compilers' intrinsics */
    {NAME_FUNCTION, {.traits = TRAIT_SPIN}, PATTERNS("_mm_pause", "cpu_relax")},

    /* The C++ libraries. A function template's name begins with its return type. */
    {NAME_MODULE, {.origin = ORIGIN_LANGUAGE, .traits = TRAIT_THREAD_WRAPPER},
        PATTERNS("libstdc++*", "libc++*", "libgcc_s.so*", "libgfortran.so*")},
    {NAME_SOURCE, {.origin = ORIGIN_LANGUAGE, .traits = TRAIT_THREAD_WRAPPER},
        PATTERNS("*/include/c++/*", "*/include/*/c++/*", "*/libstdc++-v3/*", "*/lib/gcc/*/include/*",
            "*/lib/clang/*/include/*")},
    {NAME_BARE, {.origin = ORIGIN_LANGUAGE},
        PATTERNS("std::*", "void std::*", "bool std::*", "auto std::*", "__gnu_cxx::*", "__cxa_*",
            "__cxxabiv1::*", "_Unwind_*", "execute_native_thread_routine")},
    {NAME_FUNCTION, {.traits = TRAIT_THREAD_WRAPPER}, PATTERNS("std::*")},
    {NAME_FUNCTION, {.traits = TRAIT_BROADCAST}, PATTERNS("*notify_all*")},

    /* libgomp, GCC's OpenMP */
    {NAME_MODULE, {.origin = ORIGIN_LANGUAGE, .traits = TRAIT_PARALLEL_RUNTIME | TRAIT_OPENMP},
        PATTERNS("libgomp*", OPENMP_MODULE_FILE)},
    {NAME_BARE, {.origin = ORIGIN_LANGUAGE}, PATTERNS("gomp_*", "GOMP_*")},
    {NAME_FUNCTION, {.traits = TRAIT_OPENMP | TRAIT_OVERHEAD}, PATTERNS("gomp_*")},
    {NAME_FUNCTION, {.traits = TRAIT_OPENMP}, PATTERNS("GOMP_*")},
    {NAME_FUNCTION, {.traits = TRAIT_SPIN}, PATTERNS("do_spin")},
    {NAME_FUNCTION, {.traits = TRAIT_MUTEX, .acts = ACT_TAKES_LOCK},
        PATTERNS("GOMP_critical*", "omp_set_*lock*")},
    {NAME_FUNCTION, {.acts = ACT_HANDS_OUT}, PATTERNS("GOMP_loop_*_next", "GOMP_task", "omp_get_*")},
    {NAME_FUNCTION, {.traits = TRAIT_LOCK},
        PATTERNS("GOMP_atomic*", "GOMP_ordered*", "gomp_ordered*")},

    /* libomp, LLVM's and Intel's OpenMP */
    {NAME_MODULE, {.origin = ORIGIN_LANGUAGE, .traits = TRAIT_PARALLEL_RUNTIME | TRAIT_OPENMP},
        PATTERNS("libomp*", "libiomp*")},
    {NAME_FUNCTION, {.traits = TRAIT_OVERHEAD}, PATTERNS("kmp_*")},
    {NAME_FUNCTION, {.traits = TRAIT_SPIN}, PATTERNS("__kmp_x86_pause")},
    {NAME_FUNCTION, {.traits = TRAIT_LOCK, .acts = ACT_TAKES_LOCK},
        PATTERNS("__kmpc_critical*", "__kmpc_set_*lock*")},
    {NAME_FUNCTION, {.acts = ACT_HANDS_OUT},
        PATTERNS("__kmpc_dispatch_*", "__kmpc_for_static_*", "__kmpc_omp_task", "__kmpc_omp_task_alloc",
            "__kmpc_atomic*", "__kmpc_end_critical")},

    /* Open MPI and MPICH */
    {NAME_MODULE, {.module_kind = MODULE_GENERAL},
        PATTERNS("libmpi*", "libopen-pal*", "mca_*.so", "libucp*", "libuct*", "libfabric*")},
    {NAME_FUNCTION, {.acts = ACT_POLLS},
        PATTERNS("opal_progress", "ompi_request_default_wait*", "MPIDI_*rogress*", "MPID_Progress_*",
            "MPIR_Wait*", "MPI_Barrier", "PMPI_Barrier", "MPI_Wait*", "PMPI_Wait*", "MPI_Probe",
            "PMPI_Probe", "ucp_worker_progress")},

    /* OpenBLAS and its like */
    {NAME_MODULE, {.acts = ACT_HAS_POOL}, PATTERNS("lib*openblas*", "libblis*", "libmkl_*")},
    {NAME_FUNCTION, {.acts = ACT_POLLS}, PATTERNS("exec_blas_async_wait")},

    /* TBB */
    {NAME_MODULE, {.traits = TRAIT_PARALLEL_RUNTIME, .module_kind = MODULE_GENERAL}, PATTERNS("libtbb*")},
    {NAME_FUNCTION, {.traits = TRAIT_SPIN}, PATTERNS("*machine_pause")},

    /* Rust. A method is "<Type as Trait>::name". */
    {NAME_SOURCE, {.origin = ORIGIN_LANGUAGE},
        PATTERNS("/rustc/*", "/rust/deps/*", "*/rustlib/src/*", "/usr/src/rustc-*", "/build/rustc-*",
            "library/std/*", "library/core/*", "library/alloc/*")},
    {NAME_SOURCE, {.origin = ORIGIN_LIBRARY},
        PATTERNS("*/.cargo/registry/*", "*/cargo/registry/*", "*/.cargo/git/*")},
    {NAME_BARE, {.origin = ORIGIN_LANGUAGE},
        PATTERNS("core::*", "alloc::*", "<std::*", "<core::*", "<alloc::*", "__rust*")},
    {NAME_BARE, {.origin = ORIGIN_LIBRARY},
        PATTERNS("tokio::*", "<tokio::*", "rayon*::*", "<rayon*::*", "crossbeam*::*", "parking_lot*::*")},

    {NAME_FUNCTION, {.acts = ACT_PASSES_WORK},
        PATTERNS("*::Condvar*::wait*", "std::sync::mpsc::*", "std::sync::mpmc::*", "crossbeam_channel::*")},
    {NAME_FUNCTION, {.acts = ACT_POLLS},
        PATTERNS("rayon_core::sleep::*", "rayon_core::registry::WorkerThread::steal*",
            "rayon_core::registry::WorkerThread::find_work")},
    {NAME_FUNCTION, {.acts = ACT_RUNS_TASK},
        PATTERNS("*tokio::runtime::*::run_task*", "*tokio::runtime::task::LocalNotified*::run",
            "*async_task::runnable::Runnable*::run")},

    /* Go */
    {NAME_FUNCTION, {.acts = ACT_PASSES_WORK},
        PATTERNS("runtime.chansend*", "runtime.chanrecv*", "runtime.selectgo", "runtime.stopm",
            "runtime.notetsleep*")},
    {NAME_FUNCTION, {.acts = ACT_POLLS}, PATTERNS("runtime.findRunnable", "runtime.findrunnable")},
    {NAME_FUNCTION, {.acts = ACT_AWAITS_COLLECTOR}, PATTERNS("runtime.gcstopm")},
    {NAME_GO, {.origin = ORIGIN_LANGUAGE},
        PATTERNS("runtime.*", "runtime/*", "internal/*", "vendor/*", "syscall.*", "sync.*", "sync/*",
            "archive/*", "bufio.*", "bytes.*", "cmp.*", "compress/*", "container/*", "context.*",
            "crypto.*", "crypto/*", "database/*", "encoding/*", "errors.*", "flag.*", "fmt.*", "go/*",
            "hash/*", "html.*", "html/*", "image.*", "image/*", "io.*", "io/*", "iter.*", "log.*",
            "log/*", "maps.*", "math.*", "math/*", "mime.*", "mime/*", "net.*", "net/*", "os.*", "os/*",
            "path.*", "path/*", "reflect.*", "regexp.*", "regexp/*", "slices.*", "sort.*", "strconv.*",
            "strings.*", "testing.*", "text/*", "time.*", "unicode.*", "unicode/*", "unique.*")},
    {NAME_SOURCE, {.origin = ORIGIN_LANGUAGE}, PATTERNS("*/src/runtime/*.s", "*/src/internal/*.s")},
    {NAME_SOURCE, {.origin = ORIGIN_LIBRARY}, PATTERNS("*/pkg/mod/*@v*", "*/vendor/*.go")},

    /* Java */
    {NAME_MODULE, {.origin = ORIGIN_LANGUAGE, .module_kind = MODULE_INTERPRETER},
        PATTERNS("java", "libjvm.so", "libjli.so", "libjava.so", "libnio.so", "libnet.so", "libzip.so",
            "libjimage.so", "/usr/lib/jvm/*")},
    {NAME_BARE, {.origin = ORIGIN_LANGUAGE},
        PATTERNS("java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*", "kotlin.*", "kotlinx.*", "scala.*")},

    {NAME_THREAD, {.is_housekeeper = TRUE},
        PATTERNS("VM Thread", "VM Periodic Tas*", "C1 CompilerThre*", "C2 CompilerThre*", "G1 *",
            "GC Thread#*", "Common-Cleaner", "Monitor Deflati*", "Service Thread", "Sweeper thread",
            "Reference Handl*", "Finalizer", "Signal Dispatch*", "Notification Th*")},
    {NAME_FUNCTION, {.acts = ACT_TAKES_LOCK},
        PATTERNS("ObjectMonitor::enter*", "ObjectMonitor::EnterI", "java.*QueuedSynchronizer.acquire",
            "java.*QueuedSynchronizer.acquireQueued", "java.*QueuedLongSynchronizer.acquire")},
    {NAME_FUNCTION, {.acts = ACT_RELEASES_LOCK}, PATTERNS("ObjectMonitor::exit*", "ObjectMonitor::ExitEpilog")},
    {NAME_FUNCTION, {.acts = ACT_PASSES_WORK},
        PATTERNS("ObjectMonitor::wait", "java.*ConditionObject.await*", "java.*ConditionNode.block",
            "java.*Queue.take", "java.*Queue.put", "java.*Queue.poll", "java.*Latch.await",
            "java.*.getTask", "java.*ForkJoinPool.awaitWork", "java.*Barrier.dowait")},
    /* A Java condition's waiter is woken from the unlock that follows the signal. */
    {NAME_FUNCTION, {.acts = ACT_PASSES_WORK}, PATTERNS("Unsafe_Unpark")},
    {NAME_FUNCTION, {.acts = ACT_AWAITS_COLLECTOR},
        PATTERNS("SafepointSynchronize::block", "VMThread::wait_until_executed", "VMThread::execute")},
    {NAME_FUNCTION, {.acts = ACT_SLEEPS}, PATTERNS("JVM_Sleep*")},
    {NAME_FUNCTION, {.acts = ACT_RUNS_TASK},
        PATTERNS("io.netty.*.runAllTasks*", "io.netty.*.processSelectedKey*", "io.netty.*.processReady")},

    /* Node */
    {NAME_FUNCTION, {.acts = ACT_RUNS_TASK}, PATTERNS("node::*MakeCallback")},
    {NAME_MODULE, {.origin = ORIGIN_LANGUAGE, .module_kind = MODULE_INTERPRETER},
        PATTERNS("node", "nodejs", "libnode.so*")},
    {NAME_SOURCE, {.origin = ORIGIN_LANGUAGE}, PATTERNS("node:*")},
    {NAME_SOURCE, {.origin = ORIGIN_LIBRARY}, PATTERNS("*/node_modules/*")},

    /* Other interpreters */
    {NAME_MODULE, {.origin = ORIGIN_LANGUAGE, .module_kind = MODULE_INTERPRETER},
        PATTERNS("ruby", "ruby2*", "ruby3*", "libruby*", "perl", "perl5*", "libperl.so*", "php",
            "php7*", "php8*", "php-fpm*", "lua", "lua5*", "luajit*", "beam.smp", "dotnet",
            "libcoreclr.so", "libclrjit.so", "libR.so", "libjulia*")},

    /* CPython */
    {NAME_MODULE, {.origin = ORIGIN_LANGUAGE, .module_kind = MODULE_INTERPRETER},
        PATTERNS("python", "python2*", "python3*", "libpython*.so*", "*/lib-dynload/*")},
    {NAME_MODULE, {.origin = ORIGIN_LIBRARY}, PATTERNS("*/site-packages/*", "*/dist-packages/*")},
    {NAME_SOURCE, {.origin = ORIGIN_LIBRARY}, PATTERNS("*/site-packages/*", "*/dist-packages/*")},
    {NAME_SOURCE, {.origin = ORIGIN_LANGUAGE}, PATTERNS("<frozen *", "*/lib*/python3.*.py")},
    {NAME_FUNCTION, {.traits = TRAIT_GIL},
        PATTERNS("take_gil", "PyEval_RestoreThread", "_PyEval_*")},
    {NAME_OBJECT, {.traits = TRAIT_GIL}, PATTERNS("_PyRuntime*")},
    {NAME_FUNCTION, {.acts = ACT_TAKES_LOCK}, PATTERNS("take_gil", "PyEval_RestoreThread")},
    {NAME_MODULE, {.acts = ACT_RUNS_TASK}, PATTERNS("_asyncio.*.so")},
    {NAME_FUNCTION, {.acts = ACT_RUNS_TASK}, PATTERNS("Handle._run", "task_step_impl")},

    /* PostgreSQL */
    {NAME_FUNCTION, {.acts = ACT_TAKES_LOCK},
        PATTERNS("ProcSleep", "LockAcquire*", "LWLockAcquire*", "XactLockTableWait", "LockTuple")},
    {NAME_FUNCTION, {.acts = ACT_RELEASES_LOCK},
        PATTERNS("LWLockRelease*", "LockRelease*", "ProcLockWakeup", "ProcReleaseLocks")},

    /* X11 and Wayland */
    {NAME_FUNCTION, {.traits = TRAIT_EVENT_LOOP},
        PATTERNS("XNextEvent", "XPeekEvent", "XIfEvent", "XPeekIfEvent", "XMaskEvent",
            "XWindowEvent", "xcb_wait_for_event", "wl_display_dispatch",
            "wl_display_dispatch_queue")},
    {NAME_FUNCTION, {.traits = TRAIT_DISPATCHER}, PATTERNS("ffi_call*")},

    /* GLib and GTK */
    {NAME_MODULE, {.traits = TRAIT_TOOLKIT}, PATTERNS("libgtk-*")},
    {NAME_FUNCTION, {.traits = TRAIT_EVENT_LOOP},
        PATTERNS("gtk_main", "gtk_main_iteration*", "gtk_dialog_run")},
    {NAME_FUNCTION, {.traits = TRAIT_GENERAL_LOOP},
        PATTERNS("g_application_run", "g_main_loop_run", "g_main_context_iteration")},
    {NAME_FUNCTION, {.traits = TRAIT_DISPATCHER}, PATTERNS("g_main_*dispatch*", "g_signal_emit*")},

    /* Qt */
    {NAME_FUNCTION, {.traits = TRAIT_EVENT_LOOP},
        PATTERNS("QEventLoop::exec*", "Q*Application::exec*", "QEventDispatcher*::processEvents*")},
    {NAME_FUNCTION, {.traits = TRAIT_DISPATCHER}, PATTERNS("Q*Application::notify*")},

    /* SDL and GLFW */
    {NAME_FUNCTION, {.traits = TRAIT_EVENT_LOOP}, PATTERNS("SDL_WaitEvent*", "glfwWaitEvents*")},
    {NAME_FUNCTION, {.traits = TRAIT_DISPATCHER}, PATTERNS("_glfwInput*")},

    /* LTTng and libcvmarkers */
    {NAME_MODULE, {.origin = ORIGIN_TRACER},
        PATTERNS("liblttng-ust*.so*", "cvmarkers-lttng.so", "libcvmarkers.so*", NVTX_MODULE_FILE)},

    /*
     * Any program's own primitives, by the words that people name them with. A word that is also
     * part of ordinary words ("second", "block", "lockstep") must match whole.
     */
    {NAME_WORD, {.traits = TRAIT_MUTEX}, PATTERNS("*mutex*", "*rwlock*")},
    {NAME_WORD, {.traits = TRAIT_LOCK},
        PATTERNS("lock", "locks", "locked", "locker", "locking", "*spinlock*", "*acquire*")},
    {NAME_WORD, {.acts = ACT_RELEASES_LOCK}, PATTERNS("unlock")},
    {NAME_WORD, {.traits = TRAIT_CONDITION}, PATTERNS("cond", "condition", "condvar", "condwait")},
    {NAME_WORD, {.traits = TRAIT_BARRIER}, PATTERNS("*barrier*")},
    {NAME_WORD, {.traits = TRAIT_BROADCAST}, PATTERNS("*broadcast*")},
};
/* clang-format on */

static gboolean matches(const char *pattern, const char *name)
{
    /* GLib compiles the pattern at each call, so first rule out names that lack its first part. */
    const char *part = pattern + (*pattern == '*');
    return (part > pattern || *part == *name) &&
           memmem(name, strlen(name), part, strcspn(part, "*")) && pattern_matches(pattern, name);
}

gboolean patterns_match(const char *const *patterns, const char *name)
{
    while (*patterns && !matches(*patterns, name))
        patterns++;
    return *patterns != NULL;
}

static gboolean module_matches(const char *const *patterns, const char *path)
{
    while (*patterns && !matches(*patterns, strchr(*patterns, '/') ? path : path_last_part(path)))
        patterns++;
    return *patterns != NULL;
}

const char *runtimes_strip_prefixes(const char *name)
{
    static const char *const prefixes[] = {"GI_", "interceptor_"};
    name += strspn(name, "_");
    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++)
        name += g_str_has_prefix(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    return name + strspn(name, "_");
}

void meaning_add(Meaning *meaning, const Meaning *more)
{
    meaning->traits |= more->traits;
    meaning->acts |= more->acts;
    meaning->is_housekeeper |= more->is_housekeeper;
    meaning->origin = MAX(meaning->origin, more->origin);
    meaning->module_kind = MAX(meaning->module_kind, more->module_kind);
    meaning->lock_kind = meaning->lock_kind ? meaning->lock_kind : more->lock_kind;
    meaning->api_kind = meaning->api_kind ? meaning->api_kind : more->api_kind;
}

static void add_rows(Meaning *meaning, NameKind kind, const char *name)
{
    const char *stripped =
        kind == NAME_FUNCTION || kind == NAME_CALL ? runtimes_strip_prefixes(name) : name;
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i].kind != kind)
            continue;
        if (kind == NAME_MODULE
                ? module_matches(rows[i].patterns, name)
                : patterns_match(rows[i].patterns, name) ||
                      (stripped != name && patterns_match(rows[i].patterns, stripped)))
            meaning_add(meaning, &rows[i].meaning);
    }
}

/* "RWLock::try_lock" has the words "rw", "lock", "try" and "lock". `word` begins with a letter. */
static gsize measure_word(const char *word)
{
    gsize length = 1;
    while (g_ascii_islower(word[length]) ||
           (g_ascii_isupper(word[length]) && g_ascii_isupper(word[length - 1]) &&
            !g_ascii_islower(word[length + 1])))
        length++;
    return length;
}

static void add_words(Meaning *meaning, const char *function)
{
    for (const char *at = function; *at;) {
        if (!g_ascii_isalpha(*at)) {
            at++;
            continue;
        }
        gsize length = measure_word(at);
        g_autofree char *word = g_ascii_strdown(at, (gssize)length);
        add_rows(meaning, NAME_WORD, word);
        at += length;
    }
}

gboolean runtimes_is_libcs(const char *function)
{
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    gboolean is_exported = libc && dlsym(libc, function);
    if (libc)
        dlclose(libc);
    return is_exported || (*function == '_' && !g_str_equal(function, "_start")) ||
           patterns_match(PATTERNS("start_thread", "clone3", "futex_*", "lll_*", "pthread_*"),
                          function);
}

/* Go has a method's receiver in parentheses, after a dot. */
static gsize measure_without_parameters(const char *name)
{
    gsize length = strcspn(name, "(");
    return length > 0 && name[length - 1] == '.' ? strlen(name) : length;
}

Meaning runtimes_look_up(NameKind kind, const char *name)
{
    Meaning meaning = {0};
    if (kind != NAME_FUNCTION) {
        add_rows(&meaning, kind, name);
        /* Python's packages are installed within its standard library. */
        if (kind == NAME_SOURCE && strstr(name, "-packages/"))
            meaning.origin = MIN(meaning.origin, ORIGIN_LIBRARY);
        return meaning;
    }
    /* The types of a function's parameters do not say what it does. */
    g_autofree char *function = g_strndup(name, measure_without_parameters(name));
    add_rows(&meaning, kind, function);
    add_words(&meaning, function);
    return meaning;
}
