/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "holder.h"

#include <poll.h>
#include <pwd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORDS_SHOWN 3
#define LONGEST_PAUSE_MS 500

LabHolder lab_holder_self(void)
{
	struct stat status = { 0 };

	stat("/proc/self/ns/pid", &status);
	return (LabHolder){ getpid(), status.st_ino };
}

gboolean lab_holder_equal(LabHolder a, LabHolder b)
{
	return a.pid == b.pid && a.namespace == b.namespace;
}

static char *proc_path(LabHolder holder, const char *name)
{
	return holder.pid > 0 && holder.namespace == lab_holder_self().namespace ?
		       g_strdup_printf("/proc/%" G_GINT64_FORMAT "/%s", holder.pid, name) :
		       NULL;
}

gboolean lab_holder_is_stopped(LabHolder holder)
{
	g_autofree char *path = proc_path(holder, "stat");
	g_autofree char *text = path ? lab_file_read(path, LAB_MIB, NULL, NULL) : NULL;
	const char *after_name = text ? strrchr(text, ')') : NULL;

	return after_name && g_str_has_prefix(after_name, ") T");
}

/* The program and its first arguments, without their folders. */
static char *short_command(const char *words, gsize length)
{
	g_autoptr(LabStrings) shown = lab_strings_new();

	for (const char *word = words; word < words + length && shown->len < WORDS_SHOWN;
	     word += strlen(word) + 1)
		if (*word != '-')
			g_ptr_array_add(shown, g_path_get_basename(word));
	return lab_strings_join(shown, " ");
}

char *lab_holder_describe(LabHolder holder)
{
	if (lab_holder_equal(holder, lab_holder_self()))
		return g_strdup("this run");
	g_autofree char *path = proc_path(holder, "cmdline");
	gsize length = 0;
	g_autofree char *words = path ? lab_file_read(path, 16 * LAB_MIB, &length, NULL) : NULL;
	struct passwd entry, *user = NULL;
	struct stat status;
	char room[4096];

	if (!length || stat(path, &status) < 0)
		return g_strdup("a process that cannot be seen from here");
	g_autofree char *command = short_command(words, length);

	getpwuid_r(status.st_uid, &entry, room, sizeof(room), &user);
	return g_strdup_printf("%s's `%.60s` (process %" G_GINT64_FORMAT ")",
			       user ? user->pw_name : "somebody", command, holder.pid);
}

LabWaiter lab_waiter_begin(const LabEnv *env, const char *path, guint32 inotify_mask)
{
	LabWaiter waiter = { env, inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
			     g_cancellable_get_fd(env->cancel), 0 };

	inotify_add_watch(waiter.events, path, inotify_mask);
	return waiter;
}

/* The kernel announces a close just before it drops the lock, so an event is followed up soon. */
gboolean lab_waiter_wait(LabWaiter *waiter, GError **error)
{
	struct pollfd sources[] = { { waiter->events, POLLIN, 0 }, { waiter->cancel, POLLIN, 0 } };
	char events[4096];

	poll(sources, G_N_ELEMENTS(sources), waiter->pause_ms);
	waiter->pause_ms = read(waiter->events, events, sizeof(events)) > 0 ?
				   5 :
				   MIN(2 * waiter->pause_ms + 1, LONGEST_PAUSE_MS);
	return lab_env_check(waiter->env, error);
}

void lab_waiter_end(LabWaiter *waiter)
{
	lab_fd_close(waiter->events);
	g_cancellable_release_fd(waiter->env->cancel);
}
