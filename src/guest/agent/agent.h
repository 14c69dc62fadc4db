/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The agent: PID 1 of every guest. It runs one job, and the host then stops the machine. */
#pragma once

#include "lab/wire.h"

#include <sys/types.h>

#define PRINTF(string, first) __attribute__((format(printf, string, first)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NS_PER_SECOND 1000000000LL
#define CHUNK 32768 /* of a stream, in one frame */

typedef struct Probes Probes;
typedef struct Sampler Sampler;

typedef struct {
	int channel;
	int children; /* a signalfd for SIGCHLD */
	int deaths;   /* the FIFO that the core dump helper writes to */
	int failures; /* the FIFO that scripts report their failed commands to */
	int setup_output;
	bool in_case;
	bool may_leak; /* allocations were made to fail */
	LabFields job;
	Probes *probes;
	Sampler *sampler; /* NULL unless the job asks for call graphs */
} Agent;

/* util.c */
void *allocate(void *old, size_t size); /* realloc() that cannot fail */
char *format(const char *pattern, ...) PRINTF(1, 2);
char *read_text(const char *pattern, ...) PRINTF(1, 2); /* without its last newline, or NULL */
int64_t read_number(const char *path);			/* -1 if there is none */
bool write_text(const char *path, const char *text);
bool write_all(int fd, const void *data, size_t length);
bool read_all(int fd, void *data, size_t length);
int64_t now(void);
void sleep_until(int64_t time);

/* channel.c */
void channel_open(Agent *agent);
void send_bytes(Agent *agent, LabFrameType type, const void *data, size_t length);
void send_fields(Agent *agent, LabFrameType type, LabFields *fields); /* and frees them */
ssize_t send_chunk(Agent *agent, LabFrameType type, int fd);	      /* what one read gives */
/* Appends to one of LAB_ARTEFACTS. */
void send_artefact(Agent *agent, const char *name, const char *data, size_t length);
LabFrameType receive(Agent *agent, LabFields *payload);
void remark(Agent *agent, const char *pattern, ...) PRINTF(2, 3);
_Noreturn void give_up(Agent *agent, const char *pattern, ...) PRINTF(2, 3);

/* system.c */
void system_prepare(void);
void system_renew(Agent *agent); /* the clock and the random numbers, as the job says */
void system_environment(void);
void system_mark(Agent *agent, const char *phase);

/* root.c: if the guest has a disk, makes that the root */
void root_enter(Agent *agent);

/* facts.c */
void facts_add(LabFields *fields);
void facts_add_holds(LabFields *fields); /* the state of each pause point that was armed */
void facts_send_checkers(Agent *agent, int64_t taint); /* those that have turned themselves off */

/* bootlog.c */
char *boot_log_read(void);			   /* or NULL */
void boot_log_send(Agent *agent, const char *log); /* if a test failed in it */

/* devices.c: binds each, sets LAB_DEVICEn, and adds its address */
void devices_bind(Agent *agent, LabFields *fields);

/* scratch.c */
void scratch_find(Agent *agent); /* sets LAB_SCRATCHn */
void scratch_unmount(void);	 /* as a clean shutdown would */

/* inject.c: runs `script` once for each allocation that it makes, and fails that one */
void inject_allocations(Agent *agent, const char *script, int64_t usual_time);
void inject_find_leaks(Agent *agent);

/* deaths.c */
int deaths_helper(char **argv);
void deaths_watch(Agent *agent);
void deaths_forward(Agent *agent);
void deaths_await(Agent *agent); /* of processes that are dumping core now */
void deaths_ignore(bool ignore);
bool deaths_still_watched(void);

/* command.c */
typedef struct {
	int status; /* as from wait() */
	int64_t elapsed, user, system;
} Ending;

void command_prepare(Agent *agent);
void command_setup(Agent *agent, const char *script);
/* `edge` is called just before the command starts and just after it has ended. */
Ending command_case(Agent *agent, void (*edge)(Agent *agent, bool starting, void *data),
		    void *data);
/* Starts the case's shell on `script`, with no input or output. */
pid_t command_start_quietly(Agent *agent, const char *script);
void command_kill_all(Agent *agent);

/* counters.c: running totals, as NAME=VALUE fields */
void counters_read(Agent *agent, LabFields *totals);
void counters_add_difference(LabFields *to, const LabFields *before, const LabFields *after);

/* probes.c */
void probes_set(Agent *agent);
void probes_enable(Agent *agent, bool on);
void probes_add_counters(Agent *agent, LabFields *fields);
void probes_add_proofs(Agent *agent, LabFields *fields);

/* sampler.c */
void sampler_open(Agent *agent, int64_t period);
void sampler_enable(Sampler *sampler, bool on);
int sampler_fd(const Sampler *sampler); /* readable when it should be drained */
void sampler_drain(Sampler *sampler);
void sampler_send(Agent *agent, int64_t runs);

/* collect.c */
void collect_files(Agent *agent);
