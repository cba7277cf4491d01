/* SPDX-License-Identifier: MIT */
#include "registry.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "identity.h"

enum { LONGEST_QUEUE = 64 };

static struct cv_registry *file;
static char directory[sizeof(struct sockaddr_un)];
static bool has_home;

static struct cv_registry *map_file(void)
{
    char path[sizeof directory + sizeof CV_REGISTRY_FILE];
    snprintf(path, sizeof path, "%s/" CV_REGISTRY_FILE, directory);
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    /* The recorder gives it its size by allocating its memory, so touching it cannot fault. */
    struct stat status;
    void *memory = fstat(fd, &status) == 0 && status.st_size >= (off_t)sizeof *file
                       ? mmap(NULL, sizeof *file, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool find_directory(const char *home)
{
    const char *named = secure_getenv(CV_RECORDER_VARIABLE);
    if (!named && !home)
        return false;
    return snprintf(directory, sizeof directory, "%s%s", named ? named : home,
                    named ? "" : CV_DAEMON_DIRECTORY) < (int)sizeof directory;
}

void cv_registry_open(void)
{
    static atomic_bool was_tried;
    const char *home = secure_getenv("LTTNG_HOME");
    if (atomic_exchange(&was_tried, true) || !find_directory(home))
        return;
    file = map_file();
    has_home = file && home && strncmp(directory, home, strlen(home)) == 0 &&
               directory + strlen(home) == strrchr(directory, '/');
    cv_registry_report(CV_ABSENCE_NONE);
}

bool cv_registry_is_taken(void)
{
    return file && !file->has_ended;
}

void cv_registry_report(enum cv_absence absence)
{
    if (!cv_registry_is_taken())
        return;
    /* A system call between the two writes of the number would widen the gap for a kill. */
    int32_t pid = getpid();
    uint32_t pid_namespace = cv_identity_read_namespace();
    char name[CV_PROCESS_NAME_SIZE] = "";
    prctl(PR_GET_NAME, name);

    uint32_t number = ++file->begun;
    struct cv_registry_report *report = &file->reports[number % CV_REGISTRY_REPORTS];
    report->absence = absence;
    report->pid = pid;
    report->pid_namespace = pid_namespace;
    report->address = (uintptr_t)cv_registry_report;
    memcpy(report->name, name, sizeof name);
    atomic_store_explicit(&report->number, number, memory_order_release);
}

void cv_registry_count_waiting(int change)
{
    if (file)
        file->waiting += (uint32_t)change;
}

bool cv_registry_has_room(void)
{
    return !file->is_crowded && file->waiting < LONGEST_QUEUE && access(directory, X_OK) == 0;
}

uint32_t cv_registry_session(void)
{
    return file->session;
}

void cv_registry_note_progress(void)
{
    if (file)
        file->progress++;
}

bool cv_registry_has_progressed(uint32_t *seen)
{
    uint32_t before = *seen;
    *seen = cv_registry_is_taken() ? file->progress : before;
    return *seen != before;
}

bool cv_registry_find_socket(const struct sockaddr_un *wanted, struct sockaddr_un *link)
{
    link->sun_family = AF_UNIX;
    return has_home && wanted->sun_family == AF_UNIX &&
           strstr(wanted->sun_path, CV_DAEMON_DIRECTORY "/") &&
           snprintf(link->sun_path, sizeof link->sun_path, "%s%s", directory,
                    strrchr(wanted->sun_path, '/')) < (int)sizeof link->sun_path;
}

bool cv_registry_has_home(void)
{
    return has_home;
}
