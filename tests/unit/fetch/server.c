/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "support.h"

static gboolean send_text(GSocket *peer, const char *data, gsize length)
{
	for (gssize sent; length; data += sent, length -= (gsize)sent) {
		sent = g_socket_send(peer, data, length, NULL, NULL);
		if (sent < 0)
			return FALSE;
	}
	return TRUE;
}

static char *header(const char *request, const char *name)
{
	g_autofree char *start = g_strdup_printf("\r\n%s: ", name);
	const char *at = strstr(request, start);

	return at ? g_strndup(at + strlen(start), strcspn(at + strlen(start), "\r")) : NULL;
}

static gboolean is_whole(const GString *request)
{
	const char *body = strstr(request->str, "\r\n\r\n");
	g_autofree char *length = header(request->str, "Content-Length");

	return body && strlen(body + 4) >= g_ascii_strtoull(length ?: "0", NULL, 10);
}

static void answer(Server *server, GSocket *peer, int status, const char *headers, const char *body,
		   gsize length)
{
	g_autofree char *head = g_strdup_printf(
		"HTTP/1.1 %d X\r\nConnection: close\r\nContent-Length: %zu\r\n%s\r\n", status,
		length, headers);
	gsize part = server->cut_after ? MIN(length, server->cut_after) : length;

	g_mutex_lock(&server->lock);
	server->sent += part;
	g_mutex_unlock(&server->lock);
	if (send_text(peer, head, strlen(head)) && send_text(peer, body, part) &&
	    server->interrupt) {
		g_cancellable_cancel(server->interrupt);
		g_socket_condition_wait(peer, G_IO_IN, server->stop, NULL);
	}
}

static void serve_file(Server *server, GSocket *peer, const char *request, const char *content,
		       gsize length)
{
	g_autofree char *sum =
		g_compute_checksum_for_string(G_CHECKSUM_MD5, content, (gssize)length);
	g_autofree char *tag = g_strdup_printf("\"%s\"", sum);
	g_autofree char *range = header(request, "Range");
	g_autofree char *if_range = header(request, "If-Range");
	g_autofree char *if_none = header(request, "If-None-Match");
	g_autoptr(GString) headers = g_string_new(NULL);
	gboolean partial = range && !server->no_ranges && g_str_equal(if_range ?: tag, tag);
	gsize from = partial ? g_ascii_strtoull(range + strlen("bytes="), NULL, 10) : 0;

	g_string_printf(headers, "ETag: %s\r\n", tag);
	if (partial)
		g_string_append_printf(headers, "Content-Range: bytes %zu-%zu/%zu\r\n", from,
				       length - 1, length);
	if (g_strcmp0(if_none, tag) == 0)
		answer(server, peer, 304, "", "", 0);
	else if (range && server->refuse_ranges)
		answer(server, peer, 403, "", "", 0);
	else if (partial && from >= length)
		answer(server, peer, 416, "", "", 0);
	else
		answer(server, peer, partial ? 206 : 200, headers->str, content + from,
		       length - from);
}

static void serve(Server *server, GSocket *peer, const char *request)
{
	g_auto(GStrv) words = g_strsplit(request, " ", 3);
	/* A proxy is asked for a whole URL. */
	const char *target =
		*words[1] == '/' ? words[1] : strchr(words[1] + strlen("http://"), '/');
	g_autofree char *name = g_uri_unescape_string(target, NULL);
	g_autofree char *path = g_build_filename(server->root, name, NULL);
	g_autofree char *location = g_strdup_printf("Location: %s\r\n", server->redirect ?: "");
	gsize length;
	g_autofree char *content = lab_file_read(path, LAB_GIB, &length, NULL);

	if (server->busy && server->busy--)
		answer(server, peer, 503, "", "", 0);
	else if (server->redirect && !g_str_has_suffix(server->redirect, target))
		answer(server, peer, 307, location, "", 0);
	else if (!content)
		answer(server, peer, 404, "", "not here", strlen("not here"));
	else
		serve_file(server, peer, request, content, length);
}

static void *listen_on(void *data)
{
	Server *server = data;
	char buffer[4096];

	for (GSocket *peer; (peer = g_socket_accept(server->socket, server->stop, NULL));
	     g_object_unref(peer)) {
		g_autoptr(GString) request = g_string_new(NULL);
		gssize length;

		while (!is_whole(request) &&
		       (length = g_socket_receive(peer, buffer, sizeof(buffer), server->stop,
						  NULL)) > 0)
			g_string_append_len(request, buffer, length);
		g_mutex_lock(&server->lock);
		g_string_append(server->requests, request->str);
		g_mutex_unlock(&server->lock);
		if (is_whole(request) && !server->down)
			serve(server, peer, request->str);
	}
	return NULL;
}

Server *server_new(const char *root)
{
	Server *server = g_new0(Server, 1);
	g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);

	server->socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
	g_assert_true(g_socket_bind(server->socket, any, FALSE, NULL));
	g_assert_true(g_socket_listen(server->socket, NULL));
	g_autoptr(GSocketAddress) bound = g_socket_get_local_address(server->socket, NULL);

	server->url = g_strdup_printf("http://127.0.0.1:%d",
				      g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)));
	server->root = g_strdup(root);
	server->requests = g_string_new(NULL);
	server->stop = g_cancellable_new();
	server->thread = g_thread_new("server", listen_on, server);
	return server;
}

int server_count(Server *server, const char *text)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
	int count = 0;

	for (const char *at = server->requests->str; locked && (at = strstr(at, text)); at++)
		count++;
	return count;
}

void server_free(Server *server)
{
	g_cancellable_cancel(server->stop);
	g_thread_join(server->thread);
	g_object_unref(server->stop);
	g_object_unref(server->socket);
	g_string_free(server->requests, TRUE);
	g_free(server->root);
	g_free(server->url);
	g_free(server);
}
