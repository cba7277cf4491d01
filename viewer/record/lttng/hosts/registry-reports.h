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

typedef struct AttendanceReports AttendanceReports;

/* `home` is that of a running daemon. The files go with it. */
AttendanceReports *attendance_reports_new(const char *home, GError **error);
void attendance_reports_free(AttendanceReports *reports);

/* The value of CV_RECORDER_VARIABLE. */
const char *attendance_reports_directory(const AttendanceReports *reports);

typedef struct {
    enum cv_absence absence;
    gint32 pid; /* 0 in another PID namespace */
    guint64 address;
    char name[CV_PROCESS_NAME_SIZE + 1];
} AttendanceReport;

gboolean attendance_reports_next(AttendanceReports *reports, AttendanceReport *report);

/* How many were overwritten before they were read. */
guint64 attendance_reports_lost(const AttendanceReports *reports);

/* Tells the processes how the daemon fares. Returns whether its session has been replaced. */
gboolean attendance_reports_watch_daemon(AttendanceReports *reports);

/* Tells the processes that the session is about to stop. */
void attendance_reports_end(AttendanceReports *reports);
