/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The server's parts. Its main thread supervises; each connection has a thread of its own. */
#pragma once

#include "lab/daemon.h"
#include "lab/history.h"
#include "lab/store.h"

/* ---- setup.c: the settings with the files that they name, never changed once loaded ---- */

typedef struct {
	LabEnv *env;
	char *socket;
	gid_t group;		 /* of the socket, if one is set */
	GSocketAddress *address; /* NULL without TCP */
	char *token;
	char *certificate; /* PEM; NULL without TLS */
	char *key;
} Setup;

Setup *setup_load(const char *config, GError **error);
void setup_unref(Setup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Setup, setup_unref)

/* The path of a file of labd's own in the state folder. */
char *setup_path(const LabEnv *env, const char *name);
/* Makes these the settings of the processes that start from now on. */
gboolean setup_publish(const Setup *setup, GError **error);
/* The command line of such a process. */
LabStrings *setup_command(const Setup *setup, const char *option, const char *value);

/* ---- server.c ---- */

typedef struct Listener Listener;

typedef struct {
	const LabEnv *env; /* the log; cancelled once labd is stopping */
	const char *config;
	LabStore *store;
	LabHistory *history;
	GMutex history_lock;
	GMutex report_lock; /* reports are made one at a time */
	gint64 started;	    /* seconds since the epoch */
	int restarts;	    /* of workers; atomic */
	GSource *review;    /* becomes ready when the workers need looking at */

	GMutex lock; /* of these three */
	GCond changed;
	guint64 changes;
	Setup *setup;

	/* The main thread's own. */
	char *manager; /* systemd's socket, or NULL */
	Listener *local;
	Listener *remote;
	GPtrArray *workers;
	GPtrArray *chores;
	double rest_until; /* no worker starts before this */
	guint tick;
} Server;

#define SERVER_LOCK(mutex) G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(mutex)

/* These are for any thread. */
Setup *server_setup(Server *server);
/* Wakes the requests that wait for a job or its log to change. */
void server_announce(Server *server);
/* The same, and has the main thread review the workers. */
void server_wake(Server *server);
/* The bytes left for the state folder, and whether they are enough to start a job. */
gint64 server_free_space(const LabEnv *env);
gboolean server_has_room(const LabEnv *env, GError **error);
/* Why no job can start, or NULL. */
char *server_obstacle(const LabEnv *env);

/* ---- listen.c ---- */

/* Each gives `present`, which may be NULL, if that already listens as `setup` asks. */
Listener *listener_local(Server *server, const Setup *setup, Listener *present, GError **error);
Listener *listener_remote(Server *server, const Setup *setup, Listener *present, GError **error);
/* Ends its connections too. It accepts NULL. */
void listener_close(Listener *listener);

/* ---- workers.c ---- */

/*
 * Starts and stops workers until they match the queue. While labd is stopping, it stops them all.
 */
void workers_review(Server *server);

/* ---- chores.c ---- */

void chores_init(Server *server);
/* Starts those that are due. */
void chores_review(Server *server);
/* Runs this chore as soon as it can. */
void chores_ask(Server *server, const char *name);

/* ---- hosts.c ---- */

/* Tries each host, and saves what it found. */
gboolean hosts_survey(const LabEnv *env, GError **error);
/* The hosts as the API shows them. It waits for none. */
json_object *hosts_describe(const LabEnv *env);

/* ---- schedule.c ---- */

/* The latest moment, not after `now` and in its time zone, at which the time of day was `at`. */
GDateTime *schedule_last(const char *at, GDateTime *now);
GDateTime *schedule_next(const char *at, GDateTime *now);
/* Queues the nightly that was last due, unless that was done or another has yet to end. */
gboolean schedule_catch_up(LabStore *store, const char *at, GDateTime *now, GError **error);

/* ---- notify.c ---- */

/* Sends a line of sd_notify's protocol to `manager`, which may be NULL. */
void notify_manager(const char *manager, const char *state);
