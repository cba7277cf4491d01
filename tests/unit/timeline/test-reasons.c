/* The tables of wait reasons, on stacks as "function@module function ...", innermost first. An
 * empty function has no symbol. */
#include "tests/unit/suite.h"
#include "viewer/timeline/states/reasons.h"

#define POLL "poll@/lib/libc.so.6 "
#define POLL_CHAIN "schedule do_sys_poll"

static StringPool strings;
static Stacks stacks;

static guint32 define_stack(const char *text)
{
    g_auto(GStrv) frames = g_strsplit(text, " ", -1);
    gint64 caller = 0;
    for (guint i = g_strv_length(frames); i-- > 0;) {
        g_auto(GStrv) parts = g_strsplit(frames[i], "@", 2);
        gint64 id = stacks.links->len;
        stacks_define(&stacks, EVENT_MODULE,
                      &(DefinitionEvent){id, .name = parts[1] ? parts[1] : "/app"});
        stacks_define(&stacks, EVENT_LOCATION, &(DefinitionEvent){id, .module = id});
        stacks_define(&stacks, EVENT_SYMBOL,
                      &(DefinitionEvent){id, .name = parts[0], .file = "", .callee = ""});
        stacks_define(&stacks, EVENT_STACK,
                      &(DefinitionEvent){id, .caller = caller, .location = id});
        caller = id;
    }
    return stacks_resolve(&stacks, caller);
}

static Reason reason_of(const char *chain, const char *call, guint32 operation, guint32 value,
                        const char *stack)
{
    /* A reason points into them, so they stay until the next. */
    if (stacks.links) {
        stacks_clear(&stacks);
        string_pool_clear(&strings);
    }
    string_pool_init(&strings);
    stacks_init(&stacks, &strings);
    guint32 user = define_stack(stack), kernel = define_stack(chain);
    return reason_find(&(Evidence){&stacks, user, kernel, call, operation, value});
}

static const char *state_of_poll(const char *stack)
{
    return state_names[reason_of(POLL_CHAIN, "poll", 0, 1, stack).state];
}

START_TEST(each_toolkits_event_loop_is_ui)
{
    static const char *const loops[] = {
        POLL "xcb_wait_for_event@/usr/lib/libxcb.so.1 main",
        POLL "wl_display_dispatch_queue@/usr/lib/libwayland-client.so.0 main",
        POLL "g_main_loop_run@/usr/lib/libglib-2.0.so.0 gtk_main@/usr/lib/libgtk-3.so.0 main",
        POLL "g_main_context_iteration@/usr/lib/libglib-2.0.so.0 main x@/usr/lib/libgtk-4.so.1",
        POLL "QEventLoop::exec(QFlags)@/usr/lib/libQt6Core.so.6 main",
        POLL "SDL_WaitEventTimeout@/usr/lib/libSDL2-2.0.so.0 main",
        POLL "waitForAnyEvent glfwWaitEvents main",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(loops); i++)
        ck_assert_msg(g_str_equal(state_of_poll(loops[i]), "ui"), "not ui: %s", loops[i]);
}
END_TEST

START_TEST(a_handlers_wait_and_a_servers_loop_are_not_ui)
{
    ck_assert_str_eq(state_of_poll(POLL "on_click gtk_main@/usr/lib/libgtk-3.so.0 main"), "io");
    ck_assert_str_eq(
        state_of_poll(
            POLL
            "g_main_context_dispatch@/usr/lib/libglib-2.0.so.0 gtk_main@/usr/lib/libgtk-3.so.0"),
        "io");
    ck_assert_str_eq(state_of_poll(POLL "g_main_loop_run@/usr/lib/libglib-2.0.so.0 main"), "io");
}
END_TEST

START_TEST(a_poll_of_nothing_is_sleep)
{
    ck_assert_int_eq(reason_of(POLL_CHAIN, "poll", 0, 0, POLL "main").state, STATE_SLEEP);
}
END_TEST

START_TEST(a_fault_is_memory_even_inside_a_read)
{
    ck_assert_int_eq(reason_of("io_schedule handle_mm_fault vfs_read", "read", 0, 0, "main").state,
                     STATE_MEMORY);
}
END_TEST

START_TEST(a_condition_that_retakes_its_mutex_waits_for_a_mutex)
{
    const char *stack = "pthread_cond_wait@/lib/libc.so.6 main";
    ck_assert_int_eq(reason_of("futex_wait", "futex", 137, 0, stack).lock_kind, LOCK_CONDITION);
    ck_assert_int_eq(reason_of("futex_wait", "futex", 128, 0, stack).lock_kind, LOCK_MUTEX);
}
END_TEST

START_TEST(an_unknown_chain_stays_blocked)
{
    Reason reason = reason_of("schedule some_driver", "", 0, 0, "main");
    ck_assert_int_eq(reason.state, STATE_BLOCKED);
    ck_assert_str_eq(reason.api, "");
}
END_TEST

START_TEST(a_wait_channel_alone_gives_the_state)
{
    static const char *const channels[][2] = {
        {"wait_woken", "io"},
        {"unix_stream_read_generic", "io"},
        {"unix_stream_data_wait", "io"},
        {"__skb_wait_for_more_packets", "io"},
        {"sock_alloc_send_pskb", "io"},
        {"inet_csk_accept", "io"},
        {"do_poll", "io"},
        {"poll_schedule_timeout", "io"},
        {"ep_poll", "io"},
        {"anon_pipe_read", "io"},
        {"eventfd_read", "io"},
        {"do_wait_intr_irq", "io"},
        {"wait_for_partner", "io"},
        {"__iomap_dio_rw", "io"},
        {"folio_wait_bit_common", "io"},
        {"futex_do_wait", "synchronization"},
        {"futex_wait_queue", "synchronization"},
        {"kernel_clone", "synchronization"},
        {"do_wait", "synchronization"},
        {"hrtimer_nanosleep", "sleep"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(channels); i++)
        ck_assert_msg(
            g_str_equal(state_names[reason_of(channels[i][0], "", 0, 0, "").state], channels[i][1]),
            "%s is not %s", channels[i][0], channels[i][1]);
}
END_TEST

START_TEST(a_join_is_found_behind_an_unnamed_frame_of_libc)
{
    static const char *const stacks_of_joins[] = {
        "@/lib/libc.so.6 pthread_join@/usr/lib/libasan.so.8 main",
        "@/lib/libc.so.6 __interceptor_pthread_join@/usr/lib/libasan.so.8 main",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(stacks_of_joins); i++) {
        Reason reason = reason_of("futex_wait", "futex", 265, 77, stacks_of_joins[i]);
        ck_assert_str_eq(reason.api, "pthread_join");
        ck_assert(reason.is_join);
    }
}
END_TEST

START_TEST(only_the_function_that_sleeps_tells_of_a_freezer_or_an_idle_worker)
{
    ck_assert_str_eq(reason_of("__schedule schedule get_signal", "", 0, 0, "main").api,
                     "stopped by freezer");
    ck_assert_int_eq(reason_of("schedule __fput get_signal", "", 0, 0, "main").state, STATE_IO);
    ck_assert_str_eq(reason_of("schedule schedule_timeout io_wq_worker", "", 0, 0, "").api,
                     "io_uring worker");
    ck_assert_int_eq(reason_of("schedule io_schedule io_wq_worker", "", 0, 0, "").state, STATE_IO);
}
END_TEST

static const Frame *frame_of(const char *stack)
{
    reason_of("", "", 0, 0, "");
    return stacks_frame(&stacks, define_stack(stack));
}

START_TEST(a_word_inside_another_word_means_nothing)
{
    static const struct {
        const char *function;
        guint32 traits;
    } cases[] = {
        {"update_second", 0},
        {"check_precondition", 0},
        {"conduct", 0},
        {"read_block", 0},
        {"run_lockstep", 0},
        {"update(Mutex&)", 0},
        {"cond_wait", TRAIT_CONDITION},
        {"absl::CondVar::Wait()", TRAIT_CONDITION},
        {"boost::condition_variable::wait", TRAIT_CONDITION},
        {"RWLock::enter", TRAIT_LOCK},
        {"TAKE_LOCK2", TRAIT_LOCK},
        {"fastmutex_take", TRAIT_MUTEX},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        ck_assert_msg(frame_of(cases[i].function)->traits == cases[i].traits, "%s",
                      cases[i].function);
}
END_TEST

START_TEST(a_runtime_is_known_by_its_file_and_not_by_its_directory)
{
    ck_assert_int_eq(frame_of("f@/opt/ld-linux.so.2")->origin, ORIGIN_RUNTIME);
    ck_assert_int_eq(frame_of("f@/src/ld-test/libmine.so")->origin, ORIGIN_OWN);
    ck_assert_uint_eq(frame_of("f@/src/libstdc++-test/app")->traits, 0);
    ck_assert_uint_eq(frame_of("@/usr/lib/libtbb.so.12")->traits,
                      TRAIT_UNNAMED | TRAIT_PARALLEL_RUNTIME);
}
END_TEST

START_TEST(only_libcs_functions_are_taken_for_system_calls)
{
    ck_assert_int_eq(frame_of("accept4@/lib/libc.so.6")->api_kind, API_ACCEPT);
    ck_assert_int_eq(frame_of("accept_offer")->api_kind, API_OTHER);
}
END_TEST

START_TEST(glibcs_internal_alias_is_the_same_function)
{
    Reason reason =
        reason_of("futex_wait", "futex", 128, 0, "__GI___pthread_mutex_lock@/lib/libc.so.6 main");
    ck_assert_str_eq(reason.api, "pthread_mutex_lock");
    ck_assert_int_eq(reason.lock_kind, LOCK_MUTEX);
}
END_TEST

TESTS(a_word_inside_another_word_means_nothing,
      a_runtime_is_known_by_its_file_and_not_by_its_directory,
      only_libcs_functions_are_taken_for_system_calls, glibcs_internal_alias_is_the_same_function,
      a_join_is_found_behind_an_unnamed_frame_of_libc,
      only_the_function_that_sleeps_tells_of_a_freezer_or_an_idle_worker,
      a_wait_channel_alone_gives_the_state, each_toolkits_event_loop_is_ui,
      a_handlers_wait_and_a_servers_loop_are_not_ui, a_poll_of_nothing_is_sleep,
      a_fault_is_memory_even_inside_a_read, a_condition_that_retakes_its_mutex_waits_for_a_mutex,
      an_unknown_chain_stays_blocked)
