/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qmp.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define ANSWER_SECONDS 20

static gboolean read_more(Qmp *qmp, double deadline, GError **error)
{
	struct pollfd sources[] = { { qmp->fd, POLLIN, 0 },
				    { g_cancellable_get_fd(qmp->env->cancel), POLLIN, 0 } };
	int wait = (int)(MAX(0, deadline - lab_now()) * 1000);
	int ready = TEMP_FAILURE_RETRY(poll(sources, G_N_ELEMENTS(sources), wait));
	char buffer[8192];

	g_cancellable_release_fd(qmp->env->cancel);
	if (!lab_env_check(qmp->env, error))
		return FALSE;
	if (ready <= 0)
		return lab_fail(error, LAB_ERROR_FAILED, "QEMU did not answer within %d s",
				ANSWER_SECONDS);
	ssize_t length = read(qmp->fd, buffer, sizeof(buffer));

	if (length <= 0)
		return lab_fail(error, LAB_ERROR_NOT_FOUND, "QEMU is gone");
	g_string_append_len(qmp->input, buffer, length);
	return TRUE;
}

static json_object *read_message(Qmp *qmp, double deadline, GError **error)
{
	char *end;

	while (!(end = strchr(qmp->input->str, '\n')))
		if (!read_more(qmp, deadline, error))
			return NULL;
	*end = '\0';
	json_object *message = json_tokener_parse(qmp->input->str);

	g_string_erase(qmp->input, 0, end + 1 - qmp->input->str);
	if (!message)
		lab_fail(error, LAB_ERROR_FAILED, "QEMU's monitor sent something that is not JSON");
	if (g_strcmp0(lab_json_get_text(message, "event"), "SHUTDOWN") == 0 && !qmp->shutdown)
		qmp->shutdown =
			g_strdup(lab_json_get_text(lab_json_get(message, "data"), "reason"));
	return message;
}

json_object *lab_qmp_call(Qmp *qmp, const char *command, json_object *arguments, GError **error)
{
	g_autoptr(json_object) request = json_object_new_object();
	double deadline = lab_now() + ANSWER_SECONDS;

	lab_json_set_text(request, "execute", command);
	lab_json_set_int(request, "id", ++qmp->last_id);
	if (arguments)
		lab_json_set(request, "arguments", arguments);
	const char *text = json_object_to_json_string(request);

	/* If this fails QEMU is gone, which reading will say. */
	send(qmp->fd, text, strlen(text), MSG_NOSIGNAL);
	for (;;) {
		g_autoptr(json_object) message = read_message(qmp, deadline, error);

		if (!message)
			return NULL;
		if (lab_json_get_int(message, "id") != qmp->last_id)
			continue;
		if (lab_json_get(message, "return"))
			return json_object_get(lab_json_get(message, "return"));
		lab_fail(error, LAB_ERROR_FAILED, "QEMU refused %s: %s", command,
			 lab_json_get_text(lab_json_get(message, "error"), "desc") ?:
				 "no reason given");
		return NULL;
	}
}

gboolean lab_qmp_do(Qmp *qmp, const char *command, json_object *arguments, GError **error)
{
	g_autoptr(json_object) result = lab_qmp_call(qmp, command, arguments, error);

	return result != NULL;
}

void lab_qmp_drain(Qmp *qmp)
{
	double deadline = lab_now() + ANSWER_SECONDS;

	for (json_object *message; (message = read_message(qmp, deadline, NULL));)
		json_object_put(message);
}
