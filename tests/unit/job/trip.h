/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes a scenario from a client's folder to a server's, with no labd between. */
#pragma once

#include "arrival.h"

typedef struct {
	char *dir; /* holds client/, blobs/ and both caches */
	LabEnv *client;
	LabEnv *server;
	LabParcel *parcel; /* the last that was packed */
	guint uploaded;	   /* how many of its blobs the server lacked */
	gint64 bytes;	   /* and their size */
	GPtrArray *groups; /* the last that arrived */
	GPtrArray *origins;
	LabStrings *pool;
} Trip;

void trip_open(Trip *trip, gconstpointer unused);
void trip_close(Trip *trip, gconstpointer unused);
#define TRIP_TEST(name, function) g_test_add(name, Trip, NULL, trip_open, function, trip_close)

/* Text that these give lives as long as the trip. */
const char *trip_path(Trip *trip, const char *name); /* in the client's folder */
const char *trip_read(Trip *trip, const char *folder, const char *name);
/* Runs a script in `cwd`, or for NULL in the client's folder, and gives its output. */
const char *trip_shell(Trip *trip, const char *cwd, const char *script);
void trip_write(Trip *trip, const char *name, const char *text);

/* `yaml` is test/scenario.yaml, but for its cases. */
gboolean trip_pack(Trip *trip, const char *yaml, GError **error);
/* Uploads and unpacks the parcel. */
LabScenario *trip_arrive(Trip *trip, GError **error);
/* Both, which must succeed. */
LabScenario *trip_take(Trip *trip, const char *yaml);
void trip_assert_refused(GError *error, const char *words);
