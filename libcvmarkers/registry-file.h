/*
 * The file through which launched processes tell cvviz record whether LTTng took them in. It is in
 * the directory that CV_RECORDER_VARIABLE names, and each process maps it, so that a child of
 * fork() can report though it has no descriptor left, or another root directory.
 *
 * Any process of the program can write to it, so no value in it may be trusted as an index.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define CV_RECORDER_VARIABLE "CVMARKERS_RECORDER"

/* Below LTTNG_HOME. It has a link to the file, for a process that has kept only that variable. */
#define CV_DAEMON_DIRECTORY "/.lttng"

/* The name changes with any change to this file. */
#define CV_REGISTRY_FILE "cvmarkers-registry-1"

enum { CV_REGISTRY_REPORTS = 2048, CV_PROCESS_NAME_SIZE = 16 };

/* A process reports once that it has loaded the module, and then only why it is not recorded. */
enum cv_absence {
    CV_ABSENCE_NONE,
    CV_ABSENCE_TIMEOUT,
    CV_ABSENCE_DESCRIPTORS,
    CV_ABSENCE_USER,
    CV_ABSENCE_ENVIRONMENT,
    CV_ABSENCE_UNREACHABLE,
    CV_ABSENCE_REFUSED,
    CV_ABSENCE_BUFFERS,
    CV_ABSENCE_INHERITED, /* not yet: it writes to its parent's session while that lasts */
    CV_ABSENCES
};

struct cv_registry_report {
    _Atomic uint32_t number; /* from 1. Storing it releases the other members. */
    uint32_t absence;
    int32_t pid;
    uint32_t pid_namespace;
    uint64_t address; /* in the module's code. It tells apart the processes of another namespace. */
    char name[CV_PROCESS_NAME_SIZE];
};

struct cv_registry {
    _Atomic uint32_t progress; /* rises while the daemon works through a queue of processes */
    _Atomic uint32_t waiting;  /* the length of that queue */

    /* The recorder writes these three. */
    _Atomic uint32_t is_crowded; /* the daemon has used half of its descriptors */
    _Atomic uint32_t session;    /* changes when the session is replaced */
    _Atomic uint32_t has_ended;

    _Atomic uint32_t begun; /* the number of the latest report */
    _Alignas(8) struct cv_registry_report reports[CV_REGISTRY_REPORTS]; /* a ring */
};
