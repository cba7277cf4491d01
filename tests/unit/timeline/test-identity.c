#include "tests/unit/script.h"
#include "tests/unit/suite.h"
#include "tests/unit/synthetic.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/format/kernel-trace.h"

enum { CHILD = 20, OTHER_CHILD = 30, OWN = 1000, LEFT = 1001, RIGHT = 1002 };

static void live_briefly(gint64 time, int tid)
{
    swap(time, 1, 0, RUNNABLE, tid);
    swap(time + 2, 1, tid, DEAD, 0);
}

static void describe(gint64 time, int pid, int tid)
{
    add((Event){EVENT_TASK, -1, time, .task = {pid, tid, .name = "test", .process_name = "test"}});
}

static void mark_in(gint64 time, int cpu, MarkerType type, int pid_ns, int pid, int tid)
{
    add((Event){EVENT_MARKER, cpu, time,
                .marker = {type, CV_IMPORTANCE_NORMAL, pid, tid, .pid_ns = pid_ns, .guid = "guid",
                           .provider = "provider", .series = "series", .text = "text",
                           .format = ""}});
}

static void begin_in_namespace(void)
{
    add((Event){EVENT_OWN_NAMESPACE, -1, .namespace = {OWN}});
}

static void pair(gint64 time, int pid_ns, int pid, int inner_pid)
{
    add((Event){EVENT_NESTED_THREAD, -1, time,
                .namespace = {pid_ns, pid, pid, inner_pid, inner_pid}});
}

/* As "TIME:PID/TID", by channel. Good until the next call. */
static const char *writers_of(const Timeline *timeline)
{
    static GString *text;
    text = text ? g_string_truncate(text, 0) : g_string_new(NULL);
    for (gsize i = 0; i < timeline->marker_count; i++) {
        const Marker *marker = &timeline->markers[i];
        const Thread *thread = &timeline->threads[timeline->channels[marker->channel].thread];
        g_string_append_printf(text, "%s%d:%d/%d", i ? " " : "", (int)marker->start, thread->pid,
                               thread->tid);
    }
    return text->str;
}

static Selection *select_process(const Timeline *timeline, char *process)
{
    SelectionRequest request = {.processes = process ? (char *[]){process, NULL} : NULL};
    return selection_new(recording_of(timeline, 2), &request, NULL);
}

START_TEST(a_reused_pid_is_another_process_with_its_own_counters)
{
    begin();
    for (int time = 10; time <= 20; time += 10) {
        spawn(time, PID, CHILD, CHILD);
        mark_in(time, -1, MARKER_COUNTER, 0, CHILD, CHILD);
        live_briefly(time, CHILD);
    }
    const Timeline *timeline = finish(30);
    ck_assert_int_eq(find_thread(timeline, CHILD, 2)->process_life, 2);
    ck_assert_int_eq(timeline->plots.count, 2);
    g_autoptr(Selection) all = select_process(timeline, NULL);
    g_autoptr(Table) processes = report_processes(all);
    ck_assert_int_eq(processes->row_count, 2);

    g_autoptr(Selection) second = select_process(timeline, "20#2");
    g_autoptr(GPtrArray) plots = selection_plots(second);
    ck_assert_int_eq(second->threads->len, 1);
    ck_assert_int_eq(selection_thread(second, 0)->start, 20);
    ck_assert_int_eq(plots->len, 1);
}
END_TEST

START_TEST(a_stranger_whose_fork_was_lost_does_not_inherit_the_pids_role)
{
    begin();
    spawn(1, PID, CHILD, CHILD);
    live_briefly(2, CHILD);
    describe(10, CHILD, CHILD);
    live_briefly(10, CHILD);
    const Timeline *timeline = finish(20);
    ck_assert_int_eq(find_thread(timeline, CHILD, 1)->role, ROLE_TARGET);
    ck_assert_int_eq(find_thread(timeline, CHILD, 2)->role, ROLE_OTHER);
}
END_TEST

START_TEST(a_stranger_with_the_pid_of_the_attached_process_is_no_target)
{
    begin_attached();
    describe(1, PID, PID);
    live_briefly(1, PID);
    spawn(10, 1, PID, PID);
    add((Event){EVENT_START, .time = 11, .task = {.pid = PID}});
    const Timeline *timeline = finish(20);
    ck_assert_int_eq(find_thread(timeline, PID, 1)->role, ROLE_TARGET);
    ck_assert_int_eq(find_thread(timeline, PID, 2)->role, ROLE_OTHER);
}
END_TEST

START_TEST(what_a_member_forked_before_it_was_listed_is_a_target_too)
{
    begin_attached();
    spawn(1, CHILD, OTHER_CHILD, OTHER_CHILD);
    spawn(2, OTHER_CHILD, 40, 40);
    spawn(3, 1, 50, 50);
    add((Event){EVENT_MEMBER, .time = 5, .task = {CHILD, CHILD, .name = "", .process_name = ""}});
    const Timeline *timeline = finish(20);
    ck_assert_int_eq(find_thread(timeline, 40, 1)->role, ROLE_TARGET);
    ck_assert_int_eq(find_thread(timeline, 50, 1)->role, ROLE_OTHER);
}
END_TEST

START_TEST(on_the_whole_machine_a_process_that_ends_unlisted_is_a_target)
{
    begin_empty();
    add((Event){.type = EVENT_START});
    describe(1, CHILD, CHILD);
    live_briefly(1, CHILD);
    add((Event){EVENT_MEMBER, .time = 5, .task = {1, 1, .name = "", .process_name = ""}});
    ck_assert_int_eq(find_thread(finish(20), CHILD, 1)->role, ROLE_TARGET);
}
END_TEST

START_TEST(a_thread_first_seen_after_its_leaders_end_is_of_the_same_process)
{
    begin();
    describe(1, CHILD, CHILD);
    live_briefly(1, CHILD);
    describe(5, CHILD, CHILD + 1);
    live_briefly(5, CHILD + 1);
    const Timeline *timeline = finish(20);
    ck_assert_int_eq(find_thread(timeline, CHILD, 1)->process,
                     find_thread(timeline, CHILD + 1, 1)->process);
}
END_TEST

START_TEST(processes_with_one_pid_have_their_own_locks)
{
    begin();
    for (int id = 1, time = 10; id <= 2; id++, time += 10) {
        add((Event){EVENT_OBJECT, .time = time,
                    .definition = {id, 0x1000, .pid = CHILD, .kind = OBJECT_FUTEX}});
        add((Event){EVENT_SITE, .time = time, .definition = {id, .object = id, .name = "futex"}});
        spawn(time, PID, CHILD, CHILD);
        swap(time, 1, 0, RUNNABLE, CHILD);
        add((Event){EVENT_WAIT, .time = time + 1, .stack = {CHILD, .site = id}});
        swap(time + 1, 1, CHILD, SLEEPING, 0);
        wake(time + 3, CHILD);
        live_briefly(time + 3, CHILD);
    }
    g_autoptr(Selection) all = select_process(finish(30), NULL);
    g_autoptr(Table) locks = report_locks(all);
    ck_assert_int_eq(locks->row_count, 2);
}
END_TEST

START_TEST(a_late_marker_goes_to_the_namespace_that_had_the_inode_then)
{
    begin();
    begin_in_namespace();
    spawn(1, PID, CHILD, CHILD);
    pair(1, LEFT, CHILD, 1);
    live_briefly(1, CHILD);
    spawn(10, PID, OTHER_CHILD, OTHER_CHILD);
    pair(10, LEFT, OTHER_CHILD, 1);
    mark_in(2, -1, MARKER_FLAG, LEFT, 1, 1);
    mark_in(11, -1, MARKER_FLAG, LEFT, 1, 1);
    ck_assert_str_eq(writers_of(finish(20)), "2:20/20 11:30/30");
}
END_TEST

START_TEST(a_thread_that_the_recorder_missed_is_known_by_its_core)
{
    begin();
    begin_in_namespace();
    spawn(1, PID, CHILD, CHILD);
    pair(1, LEFT, CHILD, 1);
    spawn(2, CHILD, CHILD, CHILD + 1);
    swap(3, 1, 0, RUNNABLE, CHILD + 1);
    mark_in(4, 1, MARKER_FLAG, LEFT, 1, 2);

    /* The core's thread is of another process, so it did not write this one. */
    swap(5, 0, 0, RUNNABLE, PID);
    mark_in(6, 0, MARKER_FLAG, LEFT, 1, 3);
    ck_assert_str_eq(writers_of(finish(20)), "4:20/21 6:20/3");
}
END_TEST

START_TEST(markers_alone_keep_sibling_namespaces_apart)
{
    begin_empty();
    mark_in(0, 0, MARKER_FLAG, LEFT, 1, 1);
    mark_in(1, 0, MARKER_FLAG, RIGHT, 1, 1);
    mark_in(2, 0, MARKER_FLAG, RIGHT, 1, 2);
    mark_in(3, 0, MARKER_FLAG, LEFT, 1, 1);
    const Timeline *timeline = finish(20);
    ck_assert_int_eq(timeline->thread_count, 3);
    ck_assert_int_eq(find_thread(timeline, 1, 2)->process_life, 2);
    ck_assert_int_eq(find_thread(timeline, 2, 1)->process_life, 2);
}
END_TEST

static void compete(int rivals)
{
    Actor *main = script_begin(1);
    for (int i = 0; i < rivals; i++) {
        work(main, 100, "main");
        work(script_rival("cc1", (int)(main->now / MS), 0), 100, NULL);
        queue(main, 100);
    }
    work(main, 100, "main");
    script_end((int)(main->now / MS));
}

START_TEST(a_sum_over_several_rivals_is_beside_no_pid)
{
    compete(3);
    ck_assert_ptr_nonnull(strstr(first_evidence(), "cc1 (3 processes) 300"));
    compete(1);
    ck_assert_ptr_nonnull(strstr(first_evidence(), "cc1 (pid 11) 100"));
}
END_TEST

enum { HEIR = 11 };

/* Until 10, the leader runs on core 0 and the thread that will call exec on core 1. */
static void begin_exec(void)
{
    begin();
    swap(0, 0, 0, RUNNABLE, PID);
    spawn(1, PID, PID, HEIR);
    swap(1, 1, 0, RUNNABLE, HEIR);
    add((Event){EVENT_LEADER_EXIT, 0, 10, .task = {.tid = PID}});
}

static void exec_at(gint64 time)
{
    add((Event){EVENT_EXEC, 1, time, .task = {.tid = PID, .old_tid = HEIR}});
}

static void check_exec(const char *leader, const char *heir)
{
    const Timeline *timeline = finish(30);
    ck_assert_uint_eq(timeline->thread_count, 2);
    ck_assert_str_eq(states_of(timeline, PID, 1), leader);
    ck_assert_str_eq(states_of(timeline, PID, 2), heir);
}

START_TEST(a_leader_may_die_by_the_id_of_the_thread_that_calls_exec)
{
    begin_exec();
    swap(12, 0, HEIR, DEAD, 0);
    exec_at(20);
    swap(25, 1, PID, DEAD, 0);
    check_exec("0 execution 12", "1 execution 25");
}
END_TEST

START_TEST(a_preempted_leader_may_come_back_by_that_id_before_or_after_the_exec)
{
    for (int order = 0; order < 3; order++) {
        begin_exec();
        swap(11, 0, PID, RUNNABLE, 0);
        if (order == 0)
            exec_at(12);
        swap(14, 0, 0, RUNNABLE, HEIR);
        if (order == 1)
            exec_at(15);
        swap(16, 0, HEIR, DEAD, 0);
        if (order == 2)
            exec_at(20);
        swap(25, 1, PID, DEAD, 0);
        check_exec("0 execution 11 preemption 14 execution 16", "1 execution 25");
    }
}
END_TEST

START_TEST(the_thread_that_calls_exec_may_leave_its_core_before_the_leader_has_died)
{
    begin_exec();
    swap(11, 1, PID, RUNNABLE, 0);
    swap(12, 0, HEIR, DEAD, 0);
    swap(13, 1, 0, RUNNABLE, PID);
    exec_at(20);
    swap(25, 1, PID, DEAD, 0);
    check_exec("0 execution 12", "1 execution 11 preemption 13 execution 25");
}
END_TEST

TESTS(a_leader_may_die_by_the_id_of_the_thread_that_calls_exec,
      a_preempted_leader_may_come_back_by_that_id_before_or_after_the_exec,
      the_thread_that_calls_exec_may_leave_its_core_before_the_leader_has_died,
      a_reused_pid_is_another_process_with_its_own_counters,
      a_stranger_whose_fork_was_lost_does_not_inherit_the_pids_role,
      a_stranger_with_the_pid_of_the_attached_process_is_no_target,
      what_a_member_forked_before_it_was_listed_is_a_target_too,
      on_the_whole_machine_a_process_that_ends_unlisted_is_a_target,
      a_thread_first_seen_after_its_leaders_end_is_of_the_same_process,
      processes_with_one_pid_have_their_own_locks,
      a_late_marker_goes_to_the_namespace_that_had_the_inode_then,
      a_thread_that_the_recorder_missed_is_known_by_its_core,
      markers_alone_keep_sibling_namespaces_apart, a_sum_over_several_rivals_is_beside_no_pid)
