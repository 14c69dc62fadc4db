/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "call.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define ANSWER_LIMIT (256 * LAB_MIB)
#define STALL_SECONDS 120L
#define UNSTOPPABLE_SECONDS 30L
#define PATIENCE_SECONDS 900.0
#define FIRST_PAUSE_MS 100
#define LONGEST_PAUSE_MS 3000

typedef struct {
	LabClient *client;
	ClientCall *call;
	LabCurl curl;
	long cause;    /* the errno of a connection that failed */
	GError *fault; /* a local error, which another attempt would not mend */
} Attempt;

void client_call_clear(ClientCall *call)
{
	if (call->body)
		g_string_free(g_steal_pointer(&call->body), TRUE);
	g_clear_pointer(&call->state, g_free);
}

static size_t on_body(char *data, size_t size, size_t length, void *state)
{
	Attempt *attempt = state;
	ClientCall *call = attempt->call;

	curl_easy_getinfo(attempt->curl.handle, CURLINFO_RESPONSE_CODE, &call->status);
	if (call->take && call->status / 100 == 2)
		return call->take(call, data, length, &attempt->fault) ? length : 0;
	if ((gint64)(call->body->len + length) > ANSWER_LIMIT)
		return lab_fail(&attempt->fault, LAB_ERROR_FAILED,
				"the server's answer is larger than the limit of %d MiB",
				(int)(ANSWER_LIMIT / LAB_MIB));
	g_string_append_len(call->body, data, (gssize)length);
	return length;
}

static int on_progress(void *step, curl_off_t down_total, curl_off_t down, curl_off_t total,
		       curl_off_t sent)
{
	g_autofree char *size = lab_format_size(total);

	if (total)
		lab_step_detail(step, "%d%% of %s", (int)(sent * 100 / total), size);
	return 0;
}

/* Redirects are not followed, as is libcurl's default: the token is for this server alone. */
static void configure(Attempt *attempt)
{
	const LabClient *client = attempt->client;
	const ClientCall *call = attempt->call;
	g_autofree char *url = g_strconcat(client->base, call->path, NULL);

	lab_curl_init(&attempt->curl, url, "http,https", STALL_SECONDS);
	CURL *curl = attempt->curl.handle;

	curl_easy_setopt(curl, CURLOPT_PROXY, client->direct ? "" : NULL);
	if (client->env->services->client.ca_file) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, client->env->services->client.ca_file);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, call->unstoppable ? UNSTOPPABLE_SECONDS : 0L);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, attempt);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, call->step);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, call->step ? 0L : 1L);
	curl_easy_setopt(curl, CURLOPT_NOBODY, g_strcmp0(call->method, "HEAD") ? 0L : 1L);
	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
	lab_curl_set_token(&attempt->curl, client->token);
	if (call->json)
		lab_curl_set_json(&attempt->curl, call->json);
}

/* An address holds about a hundred bytes, so a longer path goes by a descriptor of the socket. */
static int set_socket(const Attempt *attempt)
{
	const char *path = attempt->client->socket;
	gboolean fits = !path || strlen(path) < sizeof(((struct sockaddr_un *)0)->sun_path);
	int fd = fits ? -1 : open(path, O_PATH | O_CLOEXEC);
	g_autofree char *alias = g_strdup_printf("/proc/self/fd/%d", fd);

	curl_easy_setopt(attempt->curl.handle, CURLOPT_UNIX_SOCKET_PATH, fits ? path : alias);
	return fd;
}

static FILE *open_upload(Attempt *attempt)
{
	FILE *file = fopen(attempt->call->file, "rbe");
	struct stat status = { 0 };

	if (!file || fstat(fileno(file), &status) < 0)
		lab_fail_errno(&attempt->fault, "cannot read %s", attempt->call->file);
	curl_easy_setopt(attempt->curl.handle, CURLOPT_UPLOAD, 1L);
	curl_easy_setopt(attempt->curl.handle, CURLOPT_READDATA, file);
	curl_easy_setopt(attempt->curl.handle, CURLOPT_INFILESIZE_LARGE,
			 (curl_off_t)status.st_size);
	return file;
}

static void make_attempt(Attempt *attempt)
{
	const LabClient *client = attempt->client;
	ClientCall *call = attempt->call;

	client_call_clear(call);
	call->body = g_string_new(NULL);
	call->status = 0;
	if (call->begin && !call->begin(call, &attempt->fault))
		return;
	configure(attempt);
	G_GNUC_UNUSED g_auto(LabFd) socket = set_socket(attempt);
	G_GNUC_UNUSED g_autoptr(FILE) upload = call->file ? open_upload(attempt) : NULL;

	if (!attempt->fault)
		lab_curl_perform(&attempt->curl, client->multi,
				 call->unstoppable ? NULL : client->env->cancel);
	call->status = attempt->curl.status;
	call->state = g_strdup(lab_curl_header(attempt->curl.handle, "Labd-State"));
	curl_easy_getinfo(attempt->curl.handle, CURLINFO_OS_ERRNO, &attempt->cause);
	lab_curl_clear(&attempt->curl);
}

/* Whether the attempt failed as it would while labd restarts, perhaps behind a proxy. */
static gboolean server_is_away(const Attempt *attempt)
{
	long status = attempt->call->status;

	if (status >= 300)
		return status >= 502 && status <= 504;
	return attempt->curl.result != CURLE_OK &&
	       attempt->curl.result != CURLE_PEER_FAILED_VERIFICATION;
}

static gboolean explain_silence(const Attempt *attempt, GError **error)
{
	const LabClient *client = attempt->client;
	const char *said = attempt->curl.message;
	const char *cure = "";

	if (attempt->curl.result == CURLE_COULDNT_CONNECT) {
		gboolean barred =
			client->socket && access(client->socket, W_OK) < 0 && errno == EACCES;

		said = barred	      ? g_strerror(EACCES) :
		       attempt->cause ? g_strerror((int)attempt->cause) :
					"nothing listens there";
		cure = barred ? "; join the group of its socket" :
				"; start labd, or name another with --server";
	} else if (attempt->curl.result == CURLE_PEER_FAILED_VERIFICATION) {
		cure = "; name the authority of its certificate in [client] ca_file";
	}
	return lab_fail(error, LAB_ERROR_FAILED, "cannot reach labd at %s: %s%s", client->name,
			said, cure);
}

static gboolean explain_refusal(const Attempt *attempt, GError **error)
{
	long status = attempt->call->status;
	g_autoptr(json_object) answer = lab_client_parse(attempt->call->body->str, NULL);
	g_autofree char *bare = g_strdup_printf("HTTP status %ld", status);
	const char *cure = status == 401     ? "; put its token in [client] token_file" :
			   status / 100 == 3 ? "; redirects are not followed, so name labd itself" :
					       "";

	return lab_fail(error, status / 100 == 4 ? LAB_ERROR_INPUT : LAB_ERROR_FAILED,
			"%s: %.2000s%s", attempt->client->name,
			lab_json_get_text(answer, "error") ?: bare, cure);
}

static gboolean conclude(const Attempt *attempt, GError **error)
{
	const ClientCall *call = attempt->call;

	if (call->status == 404 && call->may_lack)
		return TRUE;
	if (call->status >= 300)
		return explain_refusal(attempt, error);
	return attempt->curl.result == CURLE_OK || explain_silence(attempt, error);
}

gboolean client_call(LabClient *client, ClientCall *call, GError **error)
{
	const LabEnv *env = client->env;
	double deadline = 0;

	for (int pause = FIRST_PAUSE_MS;; pause = MIN(2 * pause, LONGEST_PAUSE_MS)) {
		Attempt attempt = { .client = client, .call = call };

		make_attempt(&attempt);
		if (attempt.fault) {
			g_propagate_error(error, attempt.fault);
			return FALSE;
		}
		if (attempt.curl.result && !call->unstoppable && !lab_env_check(env, error))
			return FALSE;
		if (!server_is_away(&attempt) || !client->reached || client->impatient ||
		    g_cancellable_is_cancelled(env->cancel) ||
		    (deadline > 0 && lab_now() > deadline)) {
			client->reached |= call->status != 0;
			client->away = FALSE;
			return conclude(&attempt, error);
		}
		if (!client->away)
			lab_note(env, "Lost labd at %s; waiting for it to come back", client->name);
		client->away = TRUE;
		if (deadline == 0)
			deadline = lab_now() + PATIENCE_SECONDS;
		if (!lab_curl_pause(env, pause, error))
			return FALSE;
	}
}

json_object *client_call_parse(const LabClient *client, const ClientCall *call, GError **error)
{
	json_object *answer = lab_client_parse(call->body->str, error);

	if (!answer)
		g_prefix_error(error, "%s: ", client->name);
	return answer;
}

json_object *client_call_json(LabClient *client, ClientCall *call, GError **error)
{
	return client_call(client, call, error) ? client_call_parse(client, call, error) : NULL;
}
