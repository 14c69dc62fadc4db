/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One request to labd. */
#pragma once

#include "lab/client.h"
#include "lab/fetch/curl.h"

struct LabClient {
	const LabEnv *env;
	char *name;
	char *socket;	    /* or NULL */
	char *base;	    /* the URL that paths are added to */
	gboolean direct;    /* it is on this host, so no proxy may come between */
	char *token;	    /* or NULL */
	CURLM *multi;	    /* keeps the connection */
	gboolean reached;   /* it has answered before */
	gboolean impatient; /* it is not waited for, even so */
	gboolean away;	    /* it is being waited for */
	json_object *jobs;  /* an array of each job as it was first seen */
};

typedef struct ClientCall ClientCall;
struct ClientCall {
	const char *method; /* NULL for GET */
	const char *path;   /* after /api/v1 */
	const char *json;   /* the body, or NULL */
	const char *file;   /* to upload, or NULL */
	LabStep *step;	    /* shows how much of that has gone; may be NULL */
	/* The first attempt ignores an interruption, and has a short deadline instead. */
	gboolean unstoppable;
	gboolean may_lack; /* 404 is an answer, not a failure */
	/* Before each attempt; may be NULL. It may change `path`. */
	gboolean (*begin)(ClientCall *call, GError **error);
	/* Takes the body of a successful answer. Without it, that goes into `body`. */
	gboolean (*take)(ClientCall *call, const char *data, gsize length, GError **error);
	void *data;
	/* The answer: */
	long status;
	GString *body;
	char *state; /* of the job, from its header; or NULL */
};

void client_call_clear(ClientCall *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClientCall, client_call_clear)

/* Every request of the API may be repeated, and is while the server is away. */
gboolean client_call(LabClient *client, ClientCall *call, GError **error);
/* The same, with the body going to `fd`, which is open for appending. `name` is for errors. */
gboolean client_call_save(LabClient *client, ClientCall *call, int fd, const char *name,
			  GError **error);
/* Stores `file` as the blob `sum`, unless the server has that. `step` may be NULL. */
gboolean client_upload(LabClient *client, const char *sum, const char *file, LabStep *step,
		       GError **error);
/* The answer of a call that was made, as a JSON object. */
json_object *client_call_parse(const LabClient *client, const ClientCall *call, GError **error);
/* client_call() and then client_call_parse(). */
json_object *client_call_json(LabClient *client, ClientCall *call, GError **error);

/* With each control character spelt out, but for the sequences that set a colour. */
char *client_text_coloured(const char *text);
