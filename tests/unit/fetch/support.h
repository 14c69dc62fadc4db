/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A scratch lab with a web server on loopback. */
#pragma once

#include "lab/fetch.h"

/* Serves a folder, one connection at a time. The faults are set while it is idle. */
typedef struct {
	char *root;
	char *url;
	gsize cut_after;	 /* bytes of each body, or 0 */
	int busy;		 /* requests that get 503 */
	gboolean no_ranges;	 /* it sends the whole file whatever is asked */
	gboolean refuse_ranges;	 /* with 403 */
	gboolean down;		 /* it hangs up without a word */
	const char *redirect;	 /* where every request is sent, or NULL */
	GCancellable *interrupt; /* cancelled after the cut, with the connection left open */

	GMutex lock;
	GString *requests; /* as they came */
	gsize sent;	   /* bytes of bodies */
	GSocket *socket;
	GCancellable *stop;
	GThread *thread;
} Server;

Server *server_new(const char *root);
void server_free(Server *server);
/* How often `text` occurs in the requests so far. */
int server_count(Server *server, const char *text);

typedef struct {
	char *dir;
	LabEnv *env;
	Server *server; /* of DIR/www */
	GError *error;
	LabStrings *owned;
	pid_t stopped;
} Scratch;

void scratch_test(const char *name, void (*test)(Scratch *scratch));
#define TEST(name) scratch_test("/" #name, name)

/* These strings last as long as the test. */
const char *keep(Scratch *scratch, char *text);
const char *path_of(Scratch *scratch, const char *name);
const char *url_of(Scratch *scratch, const char *name);
const char *content_of(Scratch *scratch, const char *path);
/* Runs a script in the scratch folder, and gives its output. */
const char *shell(Scratch *scratch, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A stopped process that has every lock in that folder of the cache. It ends with the test. */
void stop_with_locks(Scratch *scratch, const char *kind);

/* That scratch->error is this one, which is then cleared. */
void assert_failed(Scratch *scratch, LabErrorCode code, const char *words);
