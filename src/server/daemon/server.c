/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The server's life: start, reload, the minute's tick, and a clean stop. */
#include "server.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define LEAST_FREE (64 * LAB_MIB)

Setup *server_setup(Server *server)
{
	SERVER_LOCK(&server->lock);

	return g_atomic_rc_box_acquire(server->setup);
}

void server_announce(Server *server)
{
	SERVER_LOCK(&server->lock);

	server->changes++;
	g_cond_broadcast(&server->changed);
}

void server_wake(Server *server)
{
	server_announce(server);
	g_source_set_ready_time(server->review, 0);
}

gint64 server_free_space(const LabEnv *env)
{
	struct statvfs disk;

	if (statvfs(env->state_dir, &disk) < 0 || disk.f_flag & ST_RDONLY)
		return 0;
	return (gint64)(disk.f_bavail * disk.f_frsize);
}

char *server_obstacle(const LabEnv *env)
{
	g_autoptr(GError) problem = NULL;

	return server_has_room(env, &problem) ? NULL : g_strdup(problem->message);
}

gboolean server_has_room(const LabEnv *env, GError **error)
{
	return server_free_space(env) >= LEAST_FREE ||
	       lab_fail(error, LAB_ERROR_FAILED,
			"%s has less than 64 MiB of disk space left, or cannot be written",
			env->state_dir);
}

/* A record lock, which tells who holds it and is not handed down to children. */
static int claim_state(const LabEnv *env, GError **error)
{
	g_autofree char *dir = setup_path(env, NULL), *path = setup_path(env, "lock");
	struct flock whole = { .l_type = F_WRLCK };

	if (!lab_dir_make(dir, error))
		return -1;
	/* The saved settings may hold a webhook's secret URL. */
	g_auto(LabFd) fd =
		chmod(dir, 0700) == 0 ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;

	if (fd >= 0 && fcntl(fd, F_SETLK, &whole) == 0)
		return g_steal_fd(&fd);
	if (fd >= 0 && fcntl(fd, F_GETLK, &whole) == 0)
		lab_fail(error, LAB_ERROR_FAILED,
			 "another labd, process %d, serves %s; stop it, or set another `state` "
			 "under [paths]",
			 whole.l_pid, env->state_dir);
	else
		lab_fail_errno(error, "cannot lock %s", path);
	return -1;
}

/* Leaves the new one in *slot if `adopt` is set, and otherwise the old one. */
static void choose_listener(Listener **slot, Listener *candidate, gboolean adopt)
{
	if (candidate == *slot)
		return;
	listener_close(adopt ? *slot : candidate);
	if (adopt)
		*slot = candidate;
}

static void swap_setup(Server *server, Setup **other)
{
	SERVER_LOCK(&server->lock);
	Setup *present = server->setup;

	server->setup = *other;
	*other = present;
}

/* Puts all of `setup` in force, or none of it. */
static gboolean adopt(Server *server, Setup *setup, GError **error)
{
	g_autoptr(Setup) other = g_atomic_rc_box_acquire(setup);
	Listener *local = listener_local(server, setup, server->local, error);
	Listener *remote = local && setup->address ?
				   listener_remote(server, setup, server->remote, error) :
				   NULL;
	gboolean fine = local && (remote || !setup->address) && setup_publish(setup, error);

	if (fine)
		swap_setup(server, &other);
	choose_listener(&server->local, local, fine);
	choose_listener(&server->remote, remote, fine);
	if (fine) {
		chores_ask(server, "tidy");
		chores_ask(server, "hosts");
		server_wake(server);
	}
	return fine;
}

static gboolean try_reload(Server *server, GError **error)
{
	g_autoptr(Setup) setup = setup_load(server->config, error);

	if (!setup)
		return FALSE;
	if (!g_str_equal(setup->env->state_dir, server->setup->env->state_dir))
		return lab_fail(error, LAB_ERROR_INPUT, "another state folder takes a restart");
	return adopt(server, setup, error);
}

static gboolean reload(void *data)
{
	Server *server = data;
	g_autoptr(GError) error = NULL;

	if (!lab_env_check(server->env, NULL))
		return G_SOURCE_CONTINUE;
	notify_manager(server->manager, "RELOADING=1");
	if (try_reload(server, &error))
		lab_note(server->env, "Reloaded the settings");
	else
		lab_note(server->env, "Kept the old settings: %s", error->message);
	notify_manager(server->manager, "READY=1");
	return G_SOURCE_CONTINUE;
}

static gboolean stop(void *data)
{
	Server *server = data;

	notify_manager(server->manager, "STOPPING=1");
	g_cancellable_cancel(server->env->cancel);
	server_wake(server);
	return G_SOURCE_CONTINUE;
}

static gboolean review(void *data)
{
	Server *server = data;
	const char *at = server->setup->env->services->nightly.at;
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autoptr(GError) error = NULL;

	g_source_set_ready_time(server->review, -1);
	if (at && !schedule_catch_up(server->store, at, now, &error))
		lab_note(server->env, "Cannot queue the nightly: %s", error->message);
	workers_review(server);
	chores_review(server);
	return G_SOURCE_CONTINUE;
}

/* At each minute of the wall clock, so that a step of that clock or a suspend delays nothing. */
static gboolean tick(void *data)
{
	Server *server = data;
	gint64 left = G_TIME_SPAN_MINUTE - g_get_real_time() % G_TIME_SPAN_MINUTE;

	notify_manager(server->manager, "WATCHDOG=1");
	server_wake(server);
	server->tick = g_timeout_add((guint)(left / 1000) + 1, tick, server);
	return G_SOURCE_REMOVE;
}

static gboolean dispatch(GSource *source, GSourceFunc callback, void *data)
{
	return callback(data);
}

static gboolean open_and_serve(Server *server, GError **error)
{
	const char *state_dir = server->setup->env->state_dir;

	server->store = lab_store_open(state_dir, error);
	server->history = server->store ? lab_history_open(state_dir, error) : NULL;
	if (!server->history || !adopt(server, server->setup, error))
		return FALSE;
	tick(server);
	notify_manager(server->manager, "READY=1");
	lab_note(server->env, "labd " LAB_VERSION " is ready, with its state in %s", state_dir);
	do
		g_main_context_iteration(NULL, TRUE);
	while (lab_env_check(server->env, NULL) || server->workers->len);
	g_source_remove(server->tick);
	lab_note(server->env, "Stopped");
	return TRUE;
}

static void server_clear(Server *server)
{
	listener_close(server->remote);
	listener_close(server->local);
	g_ptr_array_unref(server->chores);
	g_ptr_array_unref(server->workers);
	g_clear_pointer(&server->history, lab_history_close);
	g_clear_pointer(&server->store, lab_store_close);
	g_source_destroy(server->review);
	g_source_unref(server->review);
	setup_unref(server->setup);
	g_free(server->manager);
	g_mutex_clear(&server->lock);
	g_mutex_clear(&server->history_lock);
	g_mutex_clear(&server->report_lock);
	g_cond_clear(&server->changed);
}

gboolean lab_daemon_serve(const LabEnv *env, const char *config, GError **error)
{
	g_autoptr(Setup) setup = setup_load(config, error);
	g_auto(LabFd) claim = setup ? claim_state(setup->env, error) : -1;
	GSourceFuncs when_ready = { .dispatch = dispatch };

	if (claim < 0)
		return FALSE;
	Server server = {
		.env = env,
		.config = config,
		.started = g_get_real_time() / G_USEC_PER_SEC,
		.review = g_source_new(&when_ready, sizeof(GSource)),
		.setup = g_steal_pointer(&setup),
		.manager = g_strdup(g_getenv("NOTIFY_SOCKET")),
		.workers = g_ptr_array_new(),
	};
	const guint signals[] = { g_unix_signal_add(SIGHUP, reload, &server),
				  g_unix_signal_add(SIGTERM, stop, &server),
				  g_unix_signal_add(SIGINT, stop, &server) };

	g_mutex_init(&server.lock);
	g_mutex_init(&server.history_lock);
	g_mutex_init(&server.report_lock);
	g_cond_init(&server.changed);
	g_source_set_callback(server.review, review, &server, NULL);
	g_source_attach(server.review, NULL);
	chores_init(&server);
	gboolean fine = open_and_serve(&server, error);

	server_clear(&server);
	for (gsize i = 0; i < G_N_ELEMENTS(signals); i++)
		g_source_remove(signals[i]);
	return fine;
}
