/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The environment: the settings that every module needs, and interruption. */
#pragma once

#include <gio/gio.h>

typedef struct LabProgress LabProgress;
typedef struct LabHolds LabHolds;
typedef struct LabSharing LabSharing;
typedef struct LabServices LabServices;
typedef struct LabSetting LabSetting;

/* A libvirt host of guests. */
typedef struct {
	char *name;
	char *uri;    /* NULL for the embedded driver, which needs no daemon */
	gint64 slots; /* cores that guests may use there; 0 if they share this host's leases */
} LabHost;

/*
 * Settings and shared state, passed to whatever needs them. Read-only once a command has started.
 */
typedef struct {
	char *cache_dir;
	char *state_dir;    /* run folders go in its runs/ */
	char *lease_dir;    /* one for all users of the host */
	char *data_dir;	    /* holds lab/, images/, kernels/ and scenarios/ */
	char *agent_dir;    /* holds labagent-ARCH */
	char *program_dir;  /* holds labctl and labd */
	char *helper_dir;   /* holds labvirt and labdisk */
	char *plugin_dir;   /* holds QEMU's plugin */
	gint64 cache_limit; /* bytes that `labctl gc` cuts the cache down to */
	gint64 jobs;	    /* cores that the lab may use */
	gint64 memory;	    /* bytes that its guests may use together */
	char *accel;	    /* auto, kvm or tcg */
	char *backend;	  /* qemu or libvirt; NULL for libvirt if there are hosts, and else qemu */
	GPtrArray *hosts; /* LabHost */
	GHashTable *arch_settings; /* by their variables; see lab_arch_setting() */
	gboolean cold;		   /* no guest starts from a saved state */
	gboolean ccache;
	char *ccache_remote; /* a folder, an http or https URL, or NULL */
	char *share;	     /* off, read or write: builds, with labd */
	LabSharing *sharing; /* how, if the program can; or NULL */
	gboolean sandbox;    /* build under bubblewrap where it works */
	char *debian_mirror; /* NULL: the one that the host's apt uses */
	char *debian_suite;  /* of busybox and of a scenario's packages */
	/* Settings that a higher layer adds, if the program has it; see lab/services.h. */
	LabServices *services;
	const LabSetting *service_settings;
	void (*free_services)(LabServices *services);
	GCancellable *cancel;
	LabProgress *progress; /* NULL for silence */
	LabHolds *holds;       /* see lab_cache_hold() */
} LabEnv;

/* The way to labd's builds, which a higher layer provides. Each build is a tarball in `file`. */
struct LabSharing {
	/* FALSE with no error if labd lacks it. */
	gboolean (*download)(const LabEnv *env, const char *kind, const char *key, const char *file,
			     GError **error);
	gboolean (*upload)(const LabEnv *env, const char *kind, const char *key, const char *file,
			   GError **error);
	gint given_up; /* after a failure; atomic */
};

/* The built-in defaults, silent. */
LabEnv *lab_env_new(void);
void lab_env_free(LabEnv *env);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabEnv, lab_env_free)

/* Copies its arguments. */
void lab_env_add_host(LabEnv *env, const char *name, const char *uri, gint64 slots);
/* The backend in force: qemu or libvirt. */
const char *lab_env_backend(const LabEnv *env);

/* FALSE, with LAB_ERROR_CANCELLED, once the user has interrupted. */
gboolean lab_env_check(const LabEnv *env, GError **error);
/* Gives a shallow copy a new `cancel`, which also follows the original's. Disconnect the result
 * from the original's before the new one is released. */
gulong lab_env_own_cancel(LabEnv *copy);

/* Seconds on the monotonic clock. */
double lab_now(void);
