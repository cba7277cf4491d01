/*
 * Answers the requests that reach a recorder through its control channel.
 *
 * A request has "verb", and for a snapshot, or a reader's "copy" of a ring, perhaps "output". A
 * reply has "directory", "warnings", perhaps "failure", and for "status" and "stop" the columns of
 * cvviz status. Texts are byte strings.
 */
#pragma once

#include "control.h"
#include "viewer/record/flight/flight.h"

/* All of it is borrowed. */
typedef struct {
    const Destination *destination;
    const Manifest *manifest;
    const CtfWriter *writer;
    Flight *flight; /* NULL without a ring */
    GPid program;   /* 0 if there is none */
    gint64 start;
} ServiceContext;

typedef struct Service Service;

/* Requests wait until the first call of service_answer(). */
Service *service_open(const Destination *destination, GError **error);
void service_free(Service *service);

/* Takes what has come, without waiting. Returns whether someone has asked for a stop. */
gboolean service_answer(Service *service, const ServiceContext *context);

/* Tells all who wait that the recording is complete, but for `failure`, which may be NULL. */
void service_close(Service *service, const ServiceContext *context, const GError *failure);

/* What a manifest tells of a recording, as a reply has it. */
void service_describe(GVariantDict *reply, const char *directory, const Manifest *manifest);
