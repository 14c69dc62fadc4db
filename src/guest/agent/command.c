/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a shell command and tends it: its streams, its orphans and its deaths. */
#include "agent.h"

#include <errno.h>
#include <fcntl.h>
#include <labctl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAST_CHUNKS 512 /* read after the end: all that the host would keep */
#define HELD_BYTES (32 << 20)

typedef struct {
	int child[3]; /* its standard streams */
	int ours[3];  /* the other ends, or -1 */
	bool terminal;
	bool held;	 /* output waits in large pipes until the command has ended */
	int patience;	 /* milliseconds between looks at those pipes */
	LabFields input; /* from the host, and not yet taken by the command */
	size_t input_sent;
} Streams;

static void make_pipe(Agent *agent, int *child, int *ours, bool child_reads)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		give_up(agent, "cannot make a pipe: %m");
	*child = ends[!child_reads];
	*ours = ends[child_reads];
	fcntl(*ours, F_SETFL, O_NONBLOCK);
}

static void resize(int terminal, const LabFields *fields)
{
	struct winsize size = { .ws_row = (unsigned short)lab_fields_number(fields, "rows", 24),
				.ws_col =
					(unsigned short)lab_fields_number(fields, "columns", 80) };

	ioctl(terminal, TIOCSWINSZ, &size);
}

static void make_terminal(Agent *agent, Streams *streams)
{
	int master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);

	if (master < 0 || unlockpt(master) < 0)
		give_up(agent, "cannot make a terminal: %m");
	resize(master, &agent->job);
	streams->ours[0] = master;
	streams->ours[1] = fcntl(master, F_DUPFD_CLOEXEC, 0);
	for (int i = 0; i < 3; i++)
		streams->child[i] = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
}

static Streams case_streams(Agent *agent)
{
	Streams streams = { .ours = { -1, -1, -1 },
			    .terminal = lab_fields_number(&agent->job, "terminal", 0),
			    .held = lab_fields_number(&agent->job, "measure", 0),
			    .patience = (int)lab_fields_number(&agent->job, "patience", -1) };

	if (streams.terminal) {
		make_terminal(agent, &streams);
		return streams;
	}
	if (lab_fields_number(&agent->job, "stdin", 0))
		make_pipe(agent, &streams.child[0], &streams.ours[0], true);
	else
		streams.child[0] = open("/dev/null", O_RDONLY | O_CLOEXEC);
	for (int i = 1; i < 3; i++) {
		make_pipe(agent, &streams.child[i], &streams.ours[i], false);
		if (streams.held && fcntl(streams.ours[i], F_SETPIPE_SZ, HELD_BYTES) < 0)
			give_up(agent, "cannot make room for the output: %m");
	}
	return streams;
}

static pid_t start(Agent *agent, const Streams *streams, const char *flags, const char *script)
{
	const char *shell = agent->in_case ? lab_fields_find(&agent->job, "shell", NULL) : NULL;
	pid_t pid = fork();
	sigset_t none;

	if (pid < 0)
		give_up(agent, "cannot fork: %m");
	if (pid) {
		for (int i = 0; i < 3; i++)
			close(streams->child[i]);
		return pid;
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	for (int i = 0; i < 3; i++)
		dup2(streams->child[i], i);
	if (streams->terminal)
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	if (chdir("/lab/work") == 0)
		execl(shell ?: "/bin/sh", shell ? "bash" : "sh", flags, script, NULL);
	perror("labctl agent: cannot start the shell");
	_exit(127);
}

static void close_stream(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void forward(Agent *agent, LabFrameType type, int *fd)
{
	ssize_t length = send_chunk(agent, type, *fd);

	if (length == 0 || (length < 0 && errno != EAGAIN))
		close_stream(fd);
}

static void forward_rest(Agent *agent, LabFrameType type, int fd)
{
	for (int i = 0; fd >= 0 && i <= LAST_CHUNKS && send_chunk(agent, type, fd) > 0; i++)
		;
}

static void drop_input(Streams *streams)
{
	free(streams->input.data);
	streams->input = (LabFields){ 0 };
	streams->input_sent = 0;
}

static void take_input(Agent *agent, Streams *streams)
{
	LabFrameType type = receive(agent, &streams->input);

	if (type == LAB_FRAME_RESIZE)
		resize(streams->ours[0], &streams->input);
	else if (streams->input.length)
		return;
	else
		close_stream(&streams->ours[0]);
	drop_input(streams);
}

static void give_input(Streams *streams)
{
	ssize_t done = write(streams->ours[0], streams->input.data + streams->input_sent,
			     streams->input.length - streams->input_sent);

	if (done < 0 && errno != EAGAIN)
		close_stream(&streams->ours[0]);
	if (done > 0)
		streams->input_sent += (size_t)done;
	if (streams->ours[0] < 0 || streams->input_sent == streams->input.length)
		drop_input(streams);
}

/* Reaps whatever has ended, and says whether `pid` was among it. */
static bool reap(Agent *agent, pid_t pid, int *status)
{
	struct signalfd_siginfo info;
	bool found = false;
	int how;

	while (read(agent->children, &info, sizeof(info)) > 0)
		;
	for (pid_t ended; (ended = waitpid(-1, &how, WNOHANG | __WALL)) > 0;) {
		if (ended == pid) {
			*status = how;
			found = true;
		}
	}
	return found;
}

/* A command that has filled its pipes would wait for ever, and has too much output to be judged. */
static bool is_flooded(const Streams *streams)
{
	int waiting = 0;

	for (int i = 1; i < 3; i++)
		if (ioctl(streams->ours[i], FIONREAD, &waiting) == 0 && waiting >= HELD_BYTES / 2)
			return true;
	return false;
}

static int tend(Agent *agent, Streams *streams, pid_t pid)
{
	enum {
		CHILDREN,
		DEATHS,
		FAILURES,
		SETUP,
		OUT,
		ERR,
		HOST,
		IN,
		SAMPLES,
		SOURCES
	};

	for (int status = 0;;) {
		bool wants_input = streams->ours[0] >= 0, has_input = streams->input.data;
		struct pollfd sources[SOURCES] = {
			[CHILDREN] = { agent->children, POLLIN, 0 },
			[DEATHS] = { agent->deaths, POLLIN, 0 },
			[FAILURES] = { agent->failures, POLLIN, 0 },
			[SETUP] = { agent->setup_output, POLLIN, 0 },
			[OUT] = { streams->held ? -1 : streams->ours[1], POLLIN, 0 },
			[ERR] = { streams->held ? -1 : streams->ours[2], POLLIN, 0 },
			[HOST] = { wants_input && !has_input ? agent->channel : -1, POLLIN, 0 },
			[IN] = { has_input ? streams->ours[0] : -1, POLLOUT, 0 },
			[SAMPLES] = { agent->sampler ? sampler_fd(agent->sampler) : -1, POLLIN, 0 },
		};

		if (!poll(sources, SOURCES, streams->held ? streams->patience : -1))
			streams->held = !is_flooded(streams);
		if (sources[CHILDREN].revents && reap(agent, pid, &status))
			return status;
		if (sources[SETUP].revents)
			forward(agent, LAB_FRAME_SETUP_OUTPUT, &agent->setup_output);
		if (sources[OUT].revents)
			forward(agent, LAB_FRAME_STDOUT, &streams->ours[1]);
		if (sources[ERR].revents)
			forward(agent, LAB_FRAME_STDERR, &streams->ours[2]);
		if (sources[DEATHS].revents)
			deaths_forward(agent);
		if (sources[FAILURES].revents)
			send_chunk(agent, LAB_FRAME_FAILED_COMMANDS, agent->failures);
		if (sources[HOST].revents)
			take_input(agent, streams);
		if (sources[IN].revents)
			give_input(streams);
		if (sources[SAMPLES].revents)
			sampler_drain(agent->sampler);
	}
}

void command_prepare(Agent *agent)
{
	mkfifo(LAB_WIRE_FAILURES, 0600);
	agent->failures = open(LAB_WIRE_FAILURES, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (agent->failures < 0)
		give_up(agent, "cannot make " LAB_WIRE_FAILURES ": %m");
}

/* What set-up leaves running stays for the case, so its pipe stays open too. */
void command_setup(Agent *agent, const char *script)
{
	Streams streams = { .ours = { -1, -1, -1 } };

	streams.child[0] = open("/dev/null", O_RDONLY | O_CLOEXEC);
	make_pipe(agent, &streams.child[1], &agent->setup_output, false);
	streams.child[2] = fcntl(streams.child[1], F_DUPFD_CLOEXEC, 0);
	int status = tend(agent, &streams, start(agent, &streams, "-ec", script));

	forward_rest(agent, LAB_FRAME_SETUP_OUTPUT, agent->setup_output);
	forward_rest(agent, LAB_FRAME_FAILED_COMMANDS, agent->failures);
	deaths_forward(agent);
	if (WIFSIGNALED(status))
		give_up(agent, "set-up died of signal %d", WTERMSIG(status));
	if (status)
		give_up(agent, "set-up exited with %d", WEXITSTATUS(status));
}

static int64_t between(struct timeval from, struct timeval to)
{
	return (to.tv_sec - from.tv_sec) * NS_PER_SECOND + (to.tv_usec - from.tv_usec) * 1000;
}

Ending command_case(Agent *agent, void (*edge)(Agent *agent, bool starting, void *data), void *data)
{
	Streams streams = case_streams(agent);
	const char *flags = lab_fields_number(&agent->job, "strict", 0) ? "-ec" : "-c";
	struct rusage before, after;
	Ending ending;

	getrusage(RUSAGE_CHILDREN, &before);
	edge(agent, true, data);
	int64_t began = now();

	LAB_MARK(0);
	pid_t pid = start(agent, &streams, flags, lab_fields_find(&agent->job, "run", NULL));

	ending.status = tend(agent, &streams, pid);
	LAB_MARK(1);
	ending.elapsed = now() - began;
	edge(agent, false, data);
	getrusage(RUSAGE_CHILDREN, &after);
	ending.user = between(before.ru_utime, after.ru_utime);
	ending.system = between(before.ru_stime, after.ru_stime);

	deaths_await(agent);
	kill(-pid, SIGKILL);
	while (waitpid(-pid, NULL, __WALL) > 0)
		;
	forward_rest(agent, LAB_FRAME_FAILED_COMMANDS, agent->failures);
	forward_rest(agent, LAB_FRAME_STDOUT, streams.ours[1]);
	forward_rest(agent, LAB_FRAME_STDERR, streams.ours[2]);
	for (int i = 0; i < 3; i++)
		close_stream(&streams.ours[i]);
	drop_input(&streams);
	return ending;
}

pid_t command_start_quietly(Agent *agent, const char *script)
{
	Streams streams = { .ours = { -1, -1, -1 } };

	for (int i = 0; i < 3; i++)
		streams.child[i] = open("/dev/null", O_RDWR | O_CLOEXEC);
	return start(agent, &streams, "-c", script);
}

/* Tearing a process down is kernel code too, and a fault there belongs to the case. */
void command_kill_all(Agent *agent)
{
	do
		kill(-1, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0);
	deaths_forward(agent);
}
