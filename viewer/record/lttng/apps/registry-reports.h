/*
 * The recorder's side of libcvmarkers/registry-file.h.
 *
 * The file's directory has a random name, in a directory that others may search but not list. So
 * the program's processes can reach it under any user, and nobody else can. It also has links to
 * the daemon's sockets for programs, since the daemon's own directory is closed to other users.
 */
#pragma once

#include <glib.h>

#include "libcvmarkers/registry-file.h"

typedef struct RegistryReports RegistryReports;

/* `home` is that of a running daemon. The files go with it. */
RegistryReports *registry_reports_new(const char *home, GError **error);
void registry_reports_free(RegistryReports *reports);

/* The value of CV_RECORDER_VARIABLE. */
const char *registry_reports_directory(const RegistryReports *reports);

typedef struct {
    enum cv_absence absence;
    gint32 pid; /* 0 in another PID namespace */
    guint64 address;
    char name[CV_PROCESS_NAME_SIZE + 1];
} RegistryReport;

gboolean registry_reports_next(RegistryReports *reports, RegistryReport *report);

/* How many were overwritten before they were read. */
guint64 registry_reports_lost(const RegistryReports *reports);

/* Tells the processes if the daemon lacks descriptors. Says if its session was replaced. */
gboolean registry_reports_watch_daemon(RegistryReports *reports);

/* Tells the processes that the session is about to stop. */
void registry_reports_end(RegistryReports *reports);
