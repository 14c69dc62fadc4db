/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * labctl is make's jobserver: each job beyond the first needs a token from a pipe, so the tokens in
 * circulation set the build's width. The jobs that are running give way by their priority, and are
 * stopped for a wall-clock round.
 */
#include "throttle.h"

#include "lease-table.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <unistd.h>

/* In seconds: */
#define BRIEF 5.0     /* a build that ends within this keeps its priority */
#define STARVING 10.0 /* guests may want every core for this long before they must leave one */
#define TURN 10.0     /* of a build, between two wall-clock rounds */
#define LULL 2.0      /* a shorter gap between guests does not end their crowding */

struct LabThrottle {
	const LabEnv *env;
	LabLease *lease;
	int pipe[2];
	int taker,
		giver; /* its ends again, which never block, whatever the build does to its own */
	gint64 tokens;
	GArray *fds;
	LabStrings *variables;
	LabStep *paused;
	gboolean lowered;
	double began, resumed, reviewed, crowded_since, crowded_last;
};

/* What the rest of the lab asks of the host. */
typedef struct {
	gint64 host_cores;
	gint64 held, wanted; /* by guests */
	gint64 builds;	     /* this one too */
	gboolean round;	     /* a wall-clock round runs, or is next and waits for builds alone */
	LabHolder timer;     /* whose */
} Demand;

static Demand demand_beside(const LabLease *lease)
{
	g_autoptr(GArray) rows = lab_lease_others(lease);
	Demand demand = { .host_cores = lease->row.host_cores, .builds = 1 };
	gboolean round_waits = FALSE;

	LAB_EACH_ROW (row, rows) {
		gboolean held = row->state == LAB_ROW_HELD;

		demand.host_cores = MAX(demand.host_cores, row->host_cores);
		demand.builds += row->kind == LAB_ROW_BUILD;
		if (row->kind == LAB_ROW_GUEST) {
			demand.held += held ? row->cores : 0;
			demand.wanted += row->cores;
		} else if (row->kind == LAB_ROW_ALONE && !demand.round &&
			   (held || row->since < lease->row.since)) {
			demand.round = held;
			demand.timer = row->holder;
			round_waits = TRUE;
		}
	}
	demand.round |= round_waits && !demand.held;
	return demand;
}

static gboolean is_starved(LabThrottle *throttle, const Demand *demand)
{
	double now = lab_now();

	if (now - throttle->crowded_last > LULL)
		throttle->crowded_since = now;
	if (demand->wanted >= demand->host_cores)
		throttle->crowded_last = now;
	return now - throttle->crowded_since > STARVING;
}

/* Brings the build's row up to date, and says whether it may run. */
static gboolean review(LabThrottle *throttle)
{
	LabLease *lease = throttle->lease;

	/* Once its turn is over, the build stands behind any round that is waiting. */
	if (lease->row.state != LAB_ROW_HELD)
		throttle->resumed = lab_now();
	else if (lab_now() - throttle->resumed > TURN)
		lease->row.since = g_get_monotonic_time();
	Demand demand = demand_beside(lease);
	gint64 share = (demand.host_cores - demand.held + demand.builds - 1) / demand.builds;
	gint32 cores = (gint32)CLAMP(share, 1, throttle->taker < 0 ? 1 : throttle->env->jobs);
	gboolean starved = is_starved(throttle, &demand);

	throttle->reviewed = lab_now();
	if (!demand.round && (lease->row.state != LAB_ROW_HELD || cores != lease->row.cores ||
			      starved != lease->row.starved)) {
		lease->row.cores = cores;
		lease->row.starved = (guint8)starved;
		lab_lease_publish(lease, LAB_ROW_HELD);
		demand = demand_beside(lease);
	}
	if (!demand.round) {
		g_clear_pointer(&throttle->paused, lab_step_end);
	} else if (!throttle->paused) {
		g_autofree char *who = lab_holder_describe(demand.timer);

		throttle->paused =
			lab_step_begin(throttle->env, "Waiting for a wall-clock round of %s", who);
	}
	return !demand.round;
}

static void deal_tokens(LabThrottle *throttle)
{
	gint64 wanted = throttle->lease->row.cores - 1;
	char token;

	while (throttle->tokens < wanted && write(throttle->giver, "+", 1) == 1)
		throttle->tokens++;
	while (throttle->tokens > wanted && read(throttle->taker, &token, 1) == 1)
		throttle->tokens--;
}

static int reopen(int fd, int access)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	return open(path, access | O_NONBLOCK | O_CLOEXEC);
}

static gboolean serve_jobs(LabThrottle *throttle, LabCommand *command, GError **error)
{
	int first = 3 + (int)command->n_fds;

	if (!g_unix_open_pipe(throttle->pipe, FD_CLOEXEC, error))
		return FALSE;
	throttle->taker = reopen(throttle->pipe[0], O_RDONLY);
	throttle->giver = reopen(throttle->pipe[1], O_WRONLY);
	if (throttle->taker < 0 || throttle->giver < 0)
		return lab_fail_errno(error, "cannot open a pipe through /proc");
	g_array_append_vals(throttle->fds, command->fds, (guint)command->n_fds);
	g_array_append_vals(throttle->fds, throttle->pipe, 2);
	for (const char *const *variable = command->env; variable && *variable; variable++)
		lab_strings_add(throttle->variables, *variable, NULL);
	lab_strings_addf(throttle->variables, "MAKEFLAGS= -j%d --jobserver-auth=%d,%d",
			 (int)throttle->env->jobs, first, first + 1);
	command->fds = (const int *)throttle->fds->data;
	command->n_fds = throttle->fds->len;
	command->env = lab_strings_argv(throttle->variables);
	return TRUE;
}

LabThrottle *lab_throttle_new(const LabEnv *env, LabCommand *command, GError **error)
{
	g_autoptr(LabThrottle) throttle = g_new(LabThrottle, 1);

	*throttle = (LabThrottle){ .env = env,
				   .lease = lab_lease_enter(env, LAB_ROW_BUILD, 1, 0, error),
				   .pipe = { -1, -1 },
				   .taker = -1,
				   .giver = -1,
				   .fds = g_array_new(FALSE, FALSE, sizeof(int)),
				   .variables = lab_strings_new() };
	if (!throttle->lease ||
	    (command->work == LAB_WORK_PARALLEL_BUILD && !serve_jobs(throttle, command, error)))
		return NULL;
	while (!review(throttle)) {
		lab_lease_publish(throttle->lease, LAB_ROW_WAITING);
		g_usleep(LAB_THROTTLE_TICK_MS * G_TIME_SPAN_MILLISECOND);
		if (!lab_env_check(env, error))
			return NULL;
	}
	throttle->began = lab_now();
	deal_tokens(throttle);
	return g_steal_pointer(&throttle);
}

void lab_throttle_free(LabThrottle *throttle)
{
	g_clear_pointer(&throttle->lease, lab_lease_release);
	lab_step_end(throttle->paused);
	lab_fd_close(throttle->pipe[0]);
	lab_fd_close(throttle->pipe[1]);
	lab_fd_close(throttle->taker);
	lab_fd_close(throttle->giver);
	g_array_unref(throttle->fds);
	g_ptr_array_unref(throttle->variables);
	g_free(throttle);
}

/*
 * Where the kernel groups tasks by session, nice ranks them only within theirs, and each child has
 * its own. The kernel takes ten such changes a second, so FALSE asks for another try.
 */
static gboolean lower_session(const LabChild *child)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/autogroup", lab_child_pid(child));
	g_auto(LabFd) fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, "10", 2) > 0 || errno != EAGAIN;
}

gboolean lab_throttle_adjust(LabThrottle *throttle, const LabChild *child)
{
	LabLease *lease = throttle->lease;
	gboolean was_paused = lease->row.state != LAB_ROW_HELD;

	if (lab_now() - throttle->reviewed >= LAB_THROTTLE_TICK_MS / 1000.0) {
		gboolean paused = !review(throttle);

		if (paused != was_paused)
			kill(-lab_child_pid(child), paused ? SIGSTOP : SIGCONT);
		if (paused && lease->row.state == LAB_ROW_HELD)
			lab_lease_publish(lease, LAB_ROW_WAITING);
		if (!throttle->lowered && lab_now() - throttle->began > BRIEF)
			throttle->lowered = lower_session(child);
	}
	deal_tokens(throttle);
	return lease->row.state != LAB_ROW_HELD;
}

int lab_throttle_fd(const LabThrottle *throttle)
{
	return throttle->tokens >= throttle->lease->row.cores ? throttle->taker : -1;
}
