/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A build has no network, so ccache cannot reach an HTTP server. It can speak Redis's protocol over
 * a Unix socket, though, and labctl passes each GET and SET on, in the layout of ccache's own HTTP
 * backend. That also leaves it to labctl, and not to the build, whether anything is written.
 */
#include "build.h"

#include "lab/fetch/curl.h"

#include <sys/socket.h>

#define VALUE_LIMIT (256 * LAB_MIB)
#define MOST_WORDS 3
#define STALL_SECONDS 8L /* ccache itself waits for 10 */
#define KEY "\\Accache:([0-9a-v]{33,64})\\z"

struct LabCcacheBridge {
	const LabEnv *env;
	gboolean writable;
	char *dir;
	GSocket *listener;
	GCancellable *closing;
	GThread *acceptor;
	GThreadPool *servers;
	GAsyncQueue *connections; /* CURLM, each of which keeps one to the server */
	gint given_up;
};

/* A line such as "*2" or "$5". -1 at the end, or if it is something else. */
static gint64 read_count(GInputStream *in, char sign, gint64 most, GCancellable *cancel)
{
	char line[16] = "";
	gint64 count = -1;

	for (gsize i = 0; i < sizeof(line) - 1 && (!i || line[i - 1] != '\n'); i++)
		if (g_input_stream_read(in, &line[i], 1, cancel, NULL) != 1)
			return -1;
	if (*line == sign)
		g_ascii_string_to_signed(g_strchomp(line + 1), 10, 0, most, &count, NULL);
	return count;
}

static void word_free(void *word)
{
	g_string_free(word, TRUE);
}

/* An array of GString, or NULL. */
static GPtrArray *read_command(GInputStream *in, GCancellable *cancel)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(word_free);

	for (gint64 left = read_count(in, '*', MOST_WORDS, cancel); left > 0; left--) {
		gint64 length = read_count(in, '$', VALUE_LIMIT, cancel);
		GString *word = g_string_set_size(g_string_new(NULL), (gsize)(length + 2));
		gsize got = 0;

		g_ptr_array_add(words, word);
		if (length < 0 ||
		    !g_input_stream_read_all(in, word->str, word->len, &got, cancel, NULL) ||
		    got != word->len)
			return NULL;
		g_string_truncate(word, (gsize)length);
	}
	return words->len >= 2 ? g_steal_pointer(&words) : NULL;
}

static size_t take_body(char *data, size_t size, size_t length, void *body)
{
	g_string_append_len(body, data, (gssize)length);
	return (gint64)((GString *)body)->len > VALUE_LIMIT ? 0 : length;
}

/* GETs into `answer`, or PUTs `value`. TRUE on success; trouble is told of once, and ends all. */
static gboolean ask(LabCcacheBridge *bridge, const char *key, const GString *value, GString *answer)
{
	g_autofree char *url =
		g_strdup_printf("%s/%.2s/%s", bridge->env->ccache_remote, key, key + 2);
	g_auto(LabCurl) curl = { 0 };

	if (g_atomic_int_get(&bridge->given_up))
		return FALSE;
	CURLM *connection = g_async_queue_try_pop(bridge->connections) ?: curl_multi_init();

	lab_curl_init(&curl, url, "http,https", STALL_SECONDS);
	curl_easy_setopt(curl.handle, CURLOPT_CONNECTTIMEOUT, STALL_SECONDS);
	curl_easy_setopt(curl.handle, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(curl.handle, CURLOPT_WRITEDATA, answer);
	if (value) {
		curl_easy_setopt(curl.handle, CURLOPT_CUSTOMREQUEST, "PUT");
		curl_easy_setopt(curl.handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)value->len);
		curl_easy_setopt(curl.handle, CURLOPT_POSTFIELDS, value->str);
		lab_curl_add_header(&curl, "Content-Type: application/octet-stream");
		lab_curl_add_header(&curl, "Expect:");
	}
	lab_curl_perform(&curl, connection, bridge->closing);
	g_async_queue_push(bridge->connections, connection);
	/* A server may well let a client read and not write. */
	if (!curl.result && (curl.status / 100 == 2 || curl.status == 404 || value))
		return curl.status / 100 == 2;
	g_autofree char *shown = lab_url_shown(bridge->env->ccache_remote);
	g_autofree char *status = g_strdup_printf("HTTP status %ld", curl.status);

	if (!g_cancellable_is_cancelled(bridge->closing) && !g_atomic_int_add(&bridge->given_up, 1))
		lab_note(bridge->env, "Building without the ccache at %s: %s", shown,
			 curl.result ? curl.message : status);
	return FALSE;
}

static GString *reply_to(LabCcacheBridge *bridge, GString *const *words, guint count)
{
	g_autofree char *key = lab_text_match(KEY, words[1]->str);
	g_autoptr(GString) body = g_string_new(NULL);
	GString *reply = g_string_new(NULL);

	if (key && g_str_equal(words[0]->str, "GET")) {
		if (!ask(bridge, key, NULL, body))
			return g_string_append(reply, "$-1\r\n");
		g_string_printf(reply, "$%zu\r\n", body->len);
		g_string_append_len(reply, body->str, (gssize)body->len);
		return g_string_append(reply, "\r\n");
	}
	if (!key || !bridge->writable || count != 3 || !g_str_equal(words[0]->str, "SET"))
		return g_string_append(reply, "-ERR refused\r\n");
	ask(bridge, key, words[2], body);
	return g_string_append(reply, "+OK\r\n");
}

static void serve(void *accepted, void *data)
{
	LabCcacheBridge *bridge = data;
	g_autoptr(GSocket) socket = accepted;
	g_autoptr(GSocketConnection) link = g_socket_connection_factory_create_connection(socket);

	for (;;) {
		g_autoptr(GPtrArray) words = read_command(
			g_io_stream_get_input_stream(G_IO_STREAM(link)), bridge->closing);
		g_autoptr(GString) reply =
			words ? reply_to(bridge, (GString *const *)words->pdata, words->len) : NULL;

		if (!reply ||
		    !g_output_stream_write_all(g_io_stream_get_output_stream(G_IO_STREAM(link)),
					       reply->str, reply->len, NULL, bridge->closing, NULL))
			return;
	}
}

static void *accept_all(void *data)
{
	LabCcacheBridge *bridge = data;

	for (GSocket *socket; (socket = g_socket_accept(bridge->listener, bridge->closing, NULL));)
		g_thread_pool_push(bridge->servers, socket, NULL);
	return NULL;
}

static void connection_free(void *connection)
{
	curl_multi_cleanup(connection);
}

static gboolean start_listening(LabCcacheBridge *bridge, GError **error)
{
	g_autofree char *path = g_build_filename(bridge->dir, LAB_CCACHE_SOCKET, NULL);
	g_autoptr(GSocketAddress) address = g_unix_socket_address_new(path);

	bridge->listener = g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_STREAM,
					G_SOCKET_PROTOCOL_DEFAULT, error);
	if (!bridge->listener)
		return FALSE;
	g_socket_set_listen_backlog(bridge->listener, SOMAXCONN);
	return g_socket_bind(bridge->listener, address, FALSE, error) &&
	       g_socket_listen(bridge->listener, error);
}

LabCcacheBridge *lab_ccache_bridge_open(const LabEnv *env, gboolean writable, GError **error)
{
	g_autoptr(LabCcacheBridge) bridge = g_new0(LabCcacheBridge, 1);
	/* Not TMPDIR, as a socket's path must be short. */
	char dir[] = "/tmp/labctl-ccache-XXXXXX";

	bridge->env = env;
	bridge->writable = writable;
	bridge->closing = g_cancellable_new();
	bridge->connections = g_async_queue_new_full(connection_free);
	bridge->servers = g_thread_pool_new(serve, bridge, 2 * (int)env->jobs, FALSE, NULL);
	bridge->dir = g_strdup(g_mkdtemp(dir));
	if (!bridge->dir)
		lab_fail_errno(error, "cannot make a folder in /tmp");
	if (!bridge->dir || !start_listening(bridge, error))
		return NULL;
	bridge->acceptor = g_thread_new("ccache", accept_all, bridge);
	return g_steal_pointer(&bridge);
}

const char *lab_ccache_bridge_folder(const LabCcacheBridge *bridge)
{
	return bridge->dir;
}

void lab_ccache_bridge_close(LabCcacheBridge *bridge)
{
	g_cancellable_cancel(bridge->closing);
	if (bridge->acceptor)
		g_thread_join(bridge->acceptor);
	g_thread_pool_free(bridge->servers, FALSE, TRUE);
	if (bridge->dir)
		lab_remove(bridge->dir, NULL);
	g_clear_object(&bridge->listener);
	g_async_queue_unref(bridge->connections);
	g_object_unref(bridge->closing);
	g_free(bridge->dir);
	g_free(bridge);
}
