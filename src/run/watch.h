/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest under watch: what the files of a trial share. */
#pragma once

#include "internal.h"
#include "logs.h"

#include "lab/klog.h"
#include "lab/session.h"

#include <termios.h>

typedef struct {
	char *key;	 /* NULL if its machine is never saved */
	gboolean wanted; /* this guest is to be restored, or else saved */
	char *dir;	 /* its entry in the cache, if there is one */
	char *state;	 /* in there, if it is to be restored */
	char *console;	 /* what that guest had printed */
	gsize console_length;
	GByteArray *greeting; /* what the saved agent had sent; without a state, this agent */
} LabSaved;

typedef struct {
	const LabEnv *env;
	const LabTrialSetup *setup;
	LabTrial *trial;
	LabVmSpec vm_spec;
	LabVm *vm;
	LabLogs logs;
	LabSaved saved;
	gboolean ended;
	gboolean disk_kept;
	GError *lost; /* if its host dropped out, or is to be passed over */

	LabSession *session;
	GByteArray *outbox; /* for the agent */
	gboolean channel_open;
	double allowed; /* seconds for the present step */
	double deadline;
	double nudge_at; /* infinity if it needs none */
	LabStep *step;

	LabKlog *klog;
	gboolean console_open;
	double console_at; /* when it last had something */
	double fault_at;   /* when a report that may be fatal began; 0 if there is none */
	GArray *counters;  /* where the vCPUs of a hung guest stood */

	gboolean greeted;    /* the present guest has booted */
	GArray *boot_blocks; /* with coverage: LabBlock */
	GArray *blocks;

	LabJob job;
	char *socket_dir; /* a temporary folder for the debugger's socket, or NULL */
	gboolean input_open;
	gboolean raw;
	struct termios cooked;
} LabWatch;

/* Settles how the guest ended. Only the first call counts. */
void lab_watch_end(LabWatch *watch, LabEnd end, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, for a failure of the emulator or its host. */
void lab_watch_fail(LabWatch *watch, const GError *cause);
/* The handler of its session. */
void lab_watch_take_event(LabGuestEvent event, const char *data, gsize length, void *user);
void lab_watch_see_through(LabWatch *watch);

/* then.c: if the case has `then`, and its first boot went well. It may leave watch->vm NULL. */
void lab_watch_boot_again(LabWatch *watch);

/* blocks.c */
void lab_watch_take_blocks(LabWatch *watch); /* those that the guest has run so far */
void lab_watch_stop_guest(LabWatch *watch);  /* takes them first */
gboolean lab_watch_save_blocks(LabWatch *watch, GError **error);

/* counts.c: once the guest has ended, and before it is stopped */
void lab_watch_take_counts(LabWatch *watch);

/* console.c */
void lab_console_take(LabWatch *watch, const char *data, gsize length);
void lab_console_read(LabWatch *watch);
void lab_console_drain(LabWatch *watch); /* all that is there now */
/* What an agent without a channel said on the console before it powered off, or NULL. */
char *lab_console_agent_failure(const LabWatch *watch);
/* When to look at a report that may be fatal; infinity if there is none. */
double lab_console_fault_due(const LabWatch *watch);
/* Ends the guest if that report is fatal. */
void lab_console_judge_fault(LabWatch *watch);
/* Asks a guest that is about to be stopped what it is doing. */
void lab_console_dump(LabWatch *watch);
/* Reads until the console has caught up with the end of the case. */
void lab_console_catch_up(LabWatch *watch);

/* saved.c */
void lab_saved_find(LabWatch *watch); /* fills in watch->saved */
void lab_saved_clear(LabSaved *saved);
/* Call it as the agent waits for its job. Fails only if the guest cannot go on afterwards. */
gboolean lab_saved_store(LabWatch *watch, GError **error);
/*
 * Call it after every guest. It drops a state that would not load. A machine that has failed to
 * boot, or whose boots differ, boots cold from now on, so that one lucky boot does not stand for
 * all. Returns whether the restored guest did not run, so that the trial needs a cold boot.
 */
gboolean lab_saved_review(LabWatch *watch);

/* attach.c */
void lab_attach_prepare(LabWatch *watch); /* fills in the job */
void lab_attach_begin(LabWatch *watch);	  /* as the case starts */
void lab_attach_read(LabWatch *watch);
void lab_attach_echo(LabWatch *watch, int fd, const char *data, gsize length);
void lab_attach_end(LabWatch *watch);
