/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Submitting, asking after, following and cancelling. */
#include "call.h"

#define LINE_LIMIT (64 * LAB_KIB)
/* Seconds of a long poll. A place in the queue changes without a word in the log. */
#define RUNNING_WAIT 30
#define QUEUED_WAIT 3

json_object *lab_client_status(LabClient *client, GError **error)
{
	g_auto(ClientCall) call = { .path = "/status" };

	return client_call_json(client, &call, error);
}

json_object *lab_client_done(LabClient *client, gint64 limit, GError **error)
{
	g_autofree char *path = g_strdup_printf("/jobs?state=done&limit=%" G_GINT64_FORMAT, limit);
	g_auto(ClientCall) call = { .path = path };
	g_autoptr(json_object) answer = client_call_json(client, &call, error);

	if (!answer)
		return NULL;
	return json_object_get(lab_json_get(answer, "jobs")) ?: json_object_new_array();
}

/* The job that the client first saw with this id, or NULL. */
static json_object *first_seen(const LabClient *client, gint64 id)
{
	LAB_JSON_EACH (job, client->jobs)
		if (lab_json_get_int(job, "id") == id)
			return job;
	return NULL;
}

/* An older labd gives no key, so the other members that never change are compared too. */
static gboolean is_same_job(json_object *a, json_object *b)
{
	for (const char *const *name = LAB_ARGV("key", "submitted", "kind", "title"); *name;
	     name++) {
		const char *one = lab_json_get_text(a, *name), *other = lab_json_get_text(b, *name);

		if (one && other && !g_str_equal(one, other))
			return FALSE;
	}
	return TRUE;
}

static gboolean fail_lost(const LabClient *client, gint64 id, GError **error)
{
	return lab_fail(error, LAB_ERROR_NOT_FOUND,
			"labd at %s no longer has the job that was number %" G_GINT64_FORMAT
			"; start labd on its earlier state folder, or submit the job again",
			client->name, id);
}

/* The path of a job, with its key if that is known. `query` is empty or ends with '&'. */
static char *job_path(const LabClient *client, gint64 id, const char *route, const char *query)
{
	const char *key = lab_json_get_text(first_seen(client, id), "key");
	/* A key in which lab_client_parse() spelt out a character would match no job. */
	gboolean usable = key && !strchr(key, '\\');
	g_autofree char *escaped = g_uri_escape_string(usable ? key : "", NULL, FALSE);

	return g_strdup_printf("/jobs/%" G_GINT64_FORMAT "%s?%s%s%s", id, route, query,
			       usable ? "key=" : "", escaped);
}

static gboolean call_about_job(LabClient *client, gint64 id, ClientCall *call, GError **error)
{
	call->may_lack = first_seen(client, id) != NULL;
	return client_call(client, call, error) &&
	       (call->status != 404 || fail_lost(client, id, error));
}

/* `id` is 0 for a job that is being submitted. */
static json_object *call_for_job(LabClient *client, gint64 id, ClientCall *call, GError **error)
{
	if (!call_about_job(client, id, call, error))
		return NULL;
	g_autoptr(json_object) job = client_call_parse(client, call, error);
	json_object *first = first_seen(client, id);

	if (!job)
		return NULL;
	if (lab_json_get_int(job, "id") <= 0 || !lab_json_get_text(job, "state")) {
		lab_fail(error, LAB_ERROR_FAILED, "%s: the answer is not labd's: it is no job",
			 client->name);
		return NULL;
	}
	if (first && !is_same_job(first, job)) {
		fail_lost(client, id, error);
		return NULL;
	}
	if (!first)
		json_object_array_add(client->jobs, json_object_get(job));
	return g_steal_pointer(&job);
}

static json_object *get_job(LabClient *client, gint64 id, gboolean unstoppable, GError **error)
{
	g_autofree char *path = job_path(client, id, "", "");
	g_auto(ClientCall) call = { .path = path, .unstoppable = unstoppable };

	return call_for_job(client, id, &call, error);
}

json_object *lab_client_job(LabClient *client, gint64 id, GError **error)
{
	return get_job(client, id, FALSE, error);
}

typedef struct {
	LabClient *client;
	gint64 id;
} Cancelling;

/* An older labd ignores the key, and would cancel whichever job has the id. */
static gboolean begin_cancel(ClientCall *call, GError **error)
{
	const Cancelling *cancelling = call->data;

	if (!first_seen(cancelling->client, cancelling->id))
		return TRUE;
	g_autoptr(json_object) job = get_job(cancelling->client, cancelling->id, TRUE, error);

	return job != NULL;
}

json_object *lab_client_cancel(LabClient *client, gint64 id, GError **error)
{
	g_autofree char *path = job_path(client, id, "", "");
	g_auto(ClientCall) call = { .method = "DELETE",
				    .path = path,
				    .unstoppable = TRUE,
				    .begin = begin_cancel,
				    .data = &(Cancelling){ client, id } };

	return call_for_job(client, id, &call, error);
}

json_object *lab_client_submit(LabClient *client, const LabParcel *parcel, GError **error)
{
	LAB_STEP(client->env, "Uploading to %s", client->name);
	/* If this request were interrupted, the job might be queued without us knowing its id. */
	g_auto(ClientCall) call = { .path = "/jobs",
				    .json = lab_job_text(parcel->request),
				    .unstoppable = TRUE };

	LAB_JSON_EACH (blob, lab_json_get(parcel->request, "blobs")) {
		const char *sum = json_object_get_string(blob);

		if (!client_upload(client, sum, g_hash_table_lookup(parcel->blobs, sum), step,
				   error))
			return NULL;
	}
	return lab_env_check(client->env, error) ? call_for_job(client, 0, &call, error) : NULL;
}

typedef struct {
	LabClient *client;
	gint64 id;
	gint64 place;	/* in the queue, or 0 */
	char *obstacle; /* why it cannot start, or NULL */
	gint64 offset;	/* of the first byte that has not come yet */
	int wait;
	char *path;
	GString *line;
	LabClientLine take;
	void *data;
} Following;

static void following_clear(Following *following)
{
	g_free(following->obstacle);
	g_free(following->path);
	g_string_free(following->line, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Following, following_clear)

static void pass_line(Following *following)
{
	g_autofree char *safe =
		lab_text_terminal(following->line->str, (gssize)following->line->len);

	following->take(safe, following->data);
	g_string_truncate(following->line, 0);
}

/* Checks the job before each attempt, as labd may have restarted and may be too old for keys. */
static gboolean begin_log(ClientCall *call, GError **error)
{
	Following *following = call->data;
	g_autoptr(json_object) job = lab_client_job(following->client, following->id, error);
	g_autofree char *query = g_strdup_printf("offset=%" G_GINT64_FORMAT "&wait=%d&",
						 following->offset, following->wait);

	following->place = lab_json_get_int(job, "position");
	lab_text_set(&following->obstacle, lab_json_get_text(job, "obstacle"));
	g_free(following->path);
	call->path = following->path = job_path(following->client, following->id, "/log", query);
	return job != NULL;
}

static gboolean take_log(ClientCall *call, const char *data, gsize length, GError **error)
{
	Following *following = call->data;

	following->offset += (gint64)length;
	for (gsize i = 0; i < length; i++) {
		if (data[i] != '\n')
			g_string_append_c(following->line, data[i]);
		if (data[i] == '\n' || (gint64)following->line->len >= LINE_LIMIT)
			pass_line(following);
	}
	return TRUE;
}

static void show_place(const Following *following, LabStep **step)
{
	if (!following->place)
		return;
	*step = *step ?: lab_step_begin(following->client->env, "Waiting in the queue");
	lab_step_detail(*step, "place %" G_GINT64_FORMAT "%s%s", following->place,
			following->obstacle ? "; " : "", following->obstacle ?: "");
}

json_object *lab_client_log(LabClient *client, gint64 id, gboolean follow, LabClientLine take,
			    void *data, GError **error)
{
	g_auto(Following) following = {
		.client = client, .id = id, .line = g_string_new(NULL), .take = take, .data = data
	};
	g_autoptr(LabStep) queue = NULL;

	for (;;) {
		g_auto(ClientCall) call = { .begin = begin_log,
					    .take = take_log,
					    .data = &following };

		if (!call_about_job(client, id, &call, error))
			return NULL;
		gboolean queued = !g_strcmp0(call.state, "queued");

		if (!follow || (!queued && g_strcmp0(call.state, "running") != 0))
			break;
		if (queued)
			show_place(&following, &queue);
		else
			g_clear_pointer(&queue, lab_step_end);
		following.wait = queued ? QUEUED_WAIT : RUNNING_WAIT;
	}
	if (following.line->len)
		pass_line(&following);
	return lab_client_job(client, id, error);
}
