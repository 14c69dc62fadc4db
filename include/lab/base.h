/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * base: what every host-side module stands on. Errors, the environment, files, processes, the
 * cache, leases, progress, text and records.
 *
 * Throughout the project a function that can fail takes a GError ** last and returns FALSE or
 * NULL; a returned pointer is the caller's unless it is const. Everything here is safe to call
 * from several threads.
 */
#pragma once

#include <gio/gio.h>
#include <json-c/json.h>
#include <stddef.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

#define LAB_KIB ((gint64)1024)
#define LAB_MIB (1024 * LAB_KIB)
#define LAB_GIB (1024 * LAB_MIB)

/* ---- Errors ---- */

#define LAB_ERROR (lab_error_quark())
GQuark lab_error_quark(void);

typedef enum {
	LAB_ERROR_INPUT,     /* the user's flags or files are at fault: exit 2 */
	LAB_ERROR_FAILED,    /* the lab or its host is at fault: exit 4 */
	LAB_ERROR_NOT_FOUND, /* an origin lacks what was asked for; another may have it */
	LAB_ERROR_CANCELLED, /* the user interrupted */
	LAB_ERROR_HOST_LOST, /* a host of guests cannot be reached; another may do its work */
} LabErrorCode;

/* Each sets *error and returns FALSE. The last appends the text of errno. */
gboolean lab_fail(GError **error, LabErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
gboolean lab_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* ---- Lists ---- */

/* A list of strings that owns them. Its pdata ends in NULL, so it serves as an argv. */
typedef GPtrArray LabStrings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabStrings, g_ptr_array_unref)

LabStrings *lab_strings_new(void);
void lab_strings_add(LabStrings *list, ...) G_GNUC_NULL_TERMINATED; /* copies each argument */
void lab_strings_addf(LabStrings *list, const char *format, ...) G_GNUC_PRINTF(2, 3);
void lab_strings_add_unique(LabStrings *list, const char *text);
void lab_strings_extend(LabStrings *list, const LabStrings *more);
gboolean lab_strings_contain(const LabStrings *list, const char *text);
void lab_strings_sort(LabStrings *list);
char *lab_strings_join(const LabStrings *list, const char *separator);
const char *const *lab_strings_argv(const LabStrings *list);

#define LAB_ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Declares `type *item` and walks it over a GPtrArray that holds no NULL. */
#define LAB_EACH(type, item, array)                                                       \
	for (type * item, *item##_at_ = NULL;                                             \
	     GPOINTER_TO_SIZE(item##_at_) < (array)->len &&                               \
	     ((item) = g_ptr_array_index((array), GPOINTER_TO_SIZE(item##_at_))) != NULL; \
	     item##_at_ = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(item##_at_) + 1))

/* ---- The environment ---- */

typedef struct LabProgress LabProgress;
typedef struct LabHolds LabHolds;

/* A libvirt host of guests. */
typedef struct {
	char *name;
	char *uri;    /* NULL for the embedded driver, which needs no daemon */
	gint64 slots; /* cores that guests may use there; 0 if they share this host's leases */
} LabHost;

/* In these three, text that is not set is NULL. docs/settings.md describes each member. */
typedef struct {
	char *server;
	char *token_file;
	char *ca_file;
} LabClientSettings;

typedef struct {
	char *socket;
	char *socket_group;
	char *listen;
	char *token_file;
	char *tls_certificate;
	char *tls_key;
	char *url;
	gint64 workers;
	gint64 max_upload;
	gint64 keep_days;
	gint64 keep_size;
} LabDaemonSettings;

typedef struct {
	char *tree;
	char *mainline;
	char *suite;
	char *arch;
	char *at;
	gboolean bisect;
	char *webhook;
	char *webhook_token_file;
	char *smtp;
	char *smtp_user;
	char *smtp_password_file;
	char *mail_from;
	char *mail_to;
} LabNightlySettings;

/* Settings and services, passed to whatever needs them. Read-only once a command has started. */
typedef struct {
	char *cache_dir;
	char *state_dir;    /* run folders go in its runs/ */
	char *lease_dir;    /* one for all users of the host */
	char *data_dir;	    /* holds lab/, images/, kernels/ and scenarios/ */
	char *agent_dir;    /* holds labagent-ARCH */
	char *program_dir;  /* holds labctl and labd */
	char *helper_dir;   /* holds labvirt and labdisk */
	gint64 cache_limit; /* bytes that `labctl gc` cuts the cache down to */
	gint64 jobs;	    /* cores that the lab may use */
	gint64 memory;	    /* bytes that its guests may use together */
	char *accel;	    /* auto, kvm or tcg */
	char *backend;	  /* qemu or libvirt; NULL for libvirt if there are hosts, and else qemu */
	GPtrArray *hosts; /* LabHost */
	gboolean cold;	  /* no guest starts from a saved state */
	gboolean ccache;
	gboolean sandbox;    /* build under bubblewrap where it works */
	char *debian_mirror; /* NULL: the one that the host's apt uses */
	char *debian_suite;  /* of busybox and of a scenario's packages */
	char *lore_url;	     /* a public-inbox server */
	char *kcidb_url;     /* NULL when none is configured */
	char *kcidb_token_file;
	char *kcidb_origin;
	LabClientSettings client;
	LabDaemonSettings daemon;
	LabNightlySettings nightly;
	GCancellable *cancel;
	LabProgress *progress; /* NULL for silence */
	LabHolds *holds;       /* see lab_cache_hold() */
} LabEnv;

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

/* ---- Progress ---- */

typedef struct LabStep LabStep;

/* Reports to `stream`: one live line on a terminal, plain lines otherwise. */
LabProgress *lab_progress_new(FILE *stream);
void lab_progress_free(LabProgress *progress);

/* Whether `stream` is a terminal that may be coloured, by NO_COLOR and TERM. */
gboolean lab_terminal_colour(FILE *stream);

/* A line that stays. */
void lab_note(const LabEnv *env, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A piece of work, shown with its elapsed time if it takes long. Steps may nest. */
LabStep *lab_step_begin(const LabEnv *env, const char *format, ...) G_GNUC_PRINTF(2, 3);
void lab_step_detail(LabStep *step, const char *format, ...) G_GNUC_PRINTF(2, 3);
void lab_step_end(LabStep *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabStep, lab_step_end)
#define LAB_STEP(env, ...) G_GNUC_UNUSED g_autoptr(LabStep) step = lab_step_begin(env, __VA_ARGS__)

/* ---- Text ---- */

/* Valid UTF-8 with each control or bidirectional character but \n and \t spelt out as \xNN. */
char *lab_text_terminal(const char *text, gssize length);
/* The same, with \n and \t spelt out too. */
char *lab_text_line(const char *text);
/* A short name that is safe in a path: letters, digits, '.', '-' and '_'. Not unique. */
char *lab_text_slug(const char *text);
/* The candidate that `word` is most likely a misspelling of, or NULL. */
const char *lab_text_nearest(const char *word, const char *const *candidates);
/* A command line that a shell would split back into `argv`. */
char *lab_text_command(const char *const *argv);
/* Frees *field and stores a copy of `value` in it. */
void lab_text_set(char **field, const char *value);

/*
 * The only way that text gets into HTML or XML. `format` is markup and is written as it is; each %s
 * is escaped to be text, in an element or a quoted attribute. The other conversions are %d, %u, %%
 * and %f, which gives three decimals at most.
 */
void lab_markup_put(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
void lab_markup_putv(GString *out, const char *format, va_list args) G_GNUC_PRINTF(2, 0);

/* 1G, 1 GiB, 1024M, 4096: every unit is a power of 1024. */
gboolean lab_parse_size(const char *text, gint64 *bytes);
/* 30s, 2m, 500ms, 1.5h, 2 min; a bare number is seconds. */
gboolean lab_parse_duration(const char *text, double *seconds);
/* 5% gives 0.05. The sign is required, as a bare 0.5 is ambiguous. */
gboolean lab_parse_percent(const char *text, double *fraction);
/* true, yes, on, 1 and their opposites, in any case. */
gboolean lab_parse_bool(const char *text, gboolean *value);
char *lab_format_size(gint64 bytes);
char *lab_format_duration(double seconds);

/* Seconds on the monotonic clock. */
double lab_now(void);

/* ---- Files ---- */

typedef int LabFd; /* g_auto(LabFd) closes it */
void lab_fd_close(int fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(LabFd, lab_fd_close, -1)

gboolean lab_write_all(int fd, const void *data, gsize length); /* FALSE leaves errno set */
/* The whole file with a NUL after it. One larger than `limit` is LAB_ERROR_INPUT. */
char *lab_file_read(const char *path, gint64 limit, gsize *length, GError **error);
/* Writes under a temporary name, syncs and renames. A negative length means strlen(data). */
gboolean lab_file_write(const char *path, const void *data, gssize length, GError **error);
/* Keeps the permission bits. */
gboolean lab_file_copy(const char *from, const char *to, GError **error);
/* A hard link where possible and a copy otherwise, for files that never change. */
gboolean lab_file_share(const char *from, const char *to, GError **error);
char *lab_file_sha256(const char *path, GError **error);
/* The same, remembered in the cache while the file stays as it is. No file is LAB_ERROR_NOT_FOUND.
 */
char *lab_file_digest(const LabEnv *env, const char *file, GError **error);
gboolean lab_dir_make(const char *path, GError **error);
/* Entry names, sorted. */
LabStrings *lab_dir_list(const char *path, GError **error);
/* Removes a file or a tree, following no link. A missing path is no error. */
gboolean lab_remove(const char *path, GError **error);

/* ---- Processes ---- */

/* Every process gets a group of its own, and is killed if the thread that started it dies. */
typedef struct {
	const char *const *argv;
	const char *cwd;
	const char *const *env; /* NAME=value sets, NAME unsets */
	gboolean clean_env;	/* start from an empty environment */
	const char *input;	/* file for standard input; /dev/null by default */
	const char *output;	/* file that takes standard output in place of the result */
	const char *log;	/* file that both streams are appended to in place of the result */
	const int *fds;		/* given to the child as 3, 4, ... */
	gsize n_fds;
	double timeout; /* seconds; 0 means ten minutes */
	/* Called for each line of standard output, which is then not kept in the result. */
	void (*on_line)(const char *line, void *data);
	void *data;
} LabCommand;

typedef struct {
	int status;   /* the exit status, or 128 plus the fatal signal */
	GString *out; /* more than 512 MiB is an error */
	GString *err; /* the first 1 MiB */
} LabCommandResult;

void lab_command_result_free(LabCommandResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabCommandResult, lab_command_result_free)

/* Fails only if the command could not start, timed out or was cancelled. */
LabCommandResult *lab_command_run(const LabEnv *env, const LabCommand *command, GError **error);
/* Standard output without its trailing blanks. Any status but 0 fails, quoting standard error. */
char *lab_command_output(const LabEnv *env, const LabCommand *command, GError **error);
/* The same when the output is of no interest. */
gboolean lab_command_check(const LabEnv *env, const LabCommand *command, GError **error);

/* A process that runs beside the caller. It takes `log` for its output, and no timeout. */
typedef struct LabChild LabChild;
LabChild *lab_child_start(const LabCommand *command, GError **error);
int lab_child_pid(const LabChild *child);
int lab_child_fd(const LabChild *child); /* readable once the process has ended */
int lab_child_stop(LabChild *child);	 /* kills the group, reaps, and gives the status */
void lab_child_free(LabChild *child);	 /* stops it first */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabChild, lab_child_free)

/* ---- Locks, leases and the cache ---- */

/*
 * Waits for an exclusive lock on `path`, saying what for. Closing the descriptor unlocks. A path
 * that ends in ".lock" is also held, as by lab_cache_hold().
 */
int lab_lock(const LabEnv *env, const char *path, const char *what, GError **error);

/* A share of the host, held against all of the lab's processes and lost when its holder dies. */
typedef struct LabLease LabLease;
#define LAB_LEASE_ALONE G_MAXINT64 /* as `cores`: nothing else of the lab runs meanwhile */

/* Waits its turn. More than the host has is cut to what it has. Never hold two at once. */
LabLease *lab_lease_take(const LabEnv *env, gint64 cores, gint64 memory, GError **error);
void lab_lease_release(LabLease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabLease, lab_lease_release)

/* A cache key: a SHA-256 over named values, none of which can run into the next. */
typedef GChecksum LabKey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabKey, g_checksum_free)
LabKey *lab_key_new(const char *format_version);
void lab_key_add(LabKey *key, const char *name, const char *value); /* value may be NULL */
void lab_key_add_list(LabKey *key, const char *name, const LabStrings *values);
/* The content of a file, or the names, modes and contents of all under a folder. */
gboolean lab_key_add_path(LabKey *key, const char *name, const char *path, GError **error);
char *lab_key_text(const LabKey *key); /* 32 hex digits; more may be added afterwards */

typedef gboolean (*LabCacheFill)(const char *dir, void *data, GError **error);

/*
 * The folder CACHE/kind/key. If it is not there, `fill` is called on an empty staging folder, which
 * is synced and renamed on success and removed otherwise; of several callers one fills and the rest
 * wait. Entries are read-only: one in which a file has changed since, at any depth, is filled anew.
 * The entry is held, as by lab_cache_hold().
 */
char *lab_cache_get(const LabEnv *env, const char *kind, const char *key, LabCacheFill fill,
		    void *data, GError **error);
/* The same folder if it is there and sound, or NULL. */
char *lab_cache_find(const LabEnv *env, const char *kind, const char *key);
/* For trees too large to look over at each use: the same, judged by its top-level files alone. */
char *lab_cache_glance(const LabEnv *env, const char *kind, const char *key);
/* Has the entry `dir` filled anew when it is next asked for. */
void lab_cache_drop(const char *dir);
/* The path of a small file CACHE/kind/name, named by a key, that may not exist. It is held. */
char *lab_cache_memo(const LabEnv *env, const char *kind, const char *name);

/*
 * Keeps `path`, which is CACHE/kind/NAME or STATE/guests/NAME, and each NAME.suffix beside it from
 * lab_cache_gc() in any process, until `env` is freed or released. Call it before looking there.
 */
void lab_cache_hold(const LabEnv *env, const char *path);
/* Lets go of all that is held. For a long-lived process, at a time when it uses none of it. */
void lab_cache_release(const LabEnv *env);

typedef struct {
	gint64 limit;
	gint64 before; /* bytes */
	gint64 after;  /* over the limit only if what is in use is */
	gint64 in_use;
	LabStrings *removed; /* paths, the least recently used first; ccache is named once */
} LabGc;

/*
 * Cuts the cache and STATE/guests down to `limit` bytes, least recently used first, and clears away
 * what killed processes left. A dry run only says what that would come to. It reads the size of
 * every file, which takes seconds, and heeds env->cancel.
 */
LabGc *lab_cache_gc(const LabEnv *env, gint64 limit, gboolean dry_run, GError **error);

/* ---- JSON ---- */

/* Setters copy their value. Text is made valid UTF-8; NULL, NaN and infinity become null. */
json_object *lab_json_text(const char *text);
json_object *lab_json_number(double value);
void lab_json_set(json_object *object, const char *key, json_object *value); /* takes `value` */
void lab_json_set_text(json_object *object, const char *key, const char *text);
void lab_json_set_int(json_object *object, const char *key, gint64 value);
void lab_json_set_number(json_object *object, const char *key, double value);
void lab_json_set_bool(json_object *object, const char *key, gboolean value);
json_object *lab_json_strings(const LabStrings *list);

/* Getters lend, accept a NULL object, and give NULL, 0, NaN or FALSE for anything amiss. */
json_object *lab_json_get(json_object *object, const char *key);
const char *lab_json_get_text(json_object *object, const char *key);
gint64 lab_json_get_int(json_object *object, const char *key);
double lab_json_get_number(json_object *object, const char *key);
gboolean lab_json_get_bool(json_object *object, const char *key);
gsize lab_json_length(json_object *array);

/* Declares `json_object *item` and walks it over an array, which may be NULL, up to any null. */
#define LAB_JSON_EACH(item, array)                                                              \
	for (json_object * item, *item##_at_ = NULL;                                            \
	     GPOINTER_TO_SIZE(item##_at_) < lab_json_length(array) &&                           \
	     ((item) = json_object_array_get_idx(array, GPOINTER_TO_SIZE(item##_at_))) != NULL; \
	     item##_at_ = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(item##_at_) + 1))

const char *lab_json_format(json_object *value); /* indented; lives as long as `value` */
json_object *lab_json_read(const char *path, GError **error);
gboolean lab_json_write(const char *path, json_object *value, GError **error);

/* ---- Records ---- */

/*
 * A record is a plain struct with a table of its fields, from which it gets its constructor,
 * destructor, deep copy and JSON form. It owns all that it points to. Lists are never NULL.
 * Reading ignores unknown keys and leaves missing ones zero, so a format can gain fields.
 */
typedef enum {
	LAB_FIELD_TEXT,	   /* char *, may be NULL */
	LAB_FIELD_INT,	   /* gint64 */
	LAB_FIELD_NUMBER,  /* double; NaN is stored as null */
	LAB_FIELD_BOOL,	   /* gboolean */
	LAB_FIELD_ENUM,	   /* an enum, stored by name */
	LAB_FIELD_STRINGS, /* LabStrings * */
	LAB_FIELD_NUMBERS, /* GArray * of double */
	LAB_FIELD_RECORD,  /* pointer to a record, may be NULL */
	LAB_FIELD_RECORDS, /* GPtrArray * of records */
} LabFieldKind;

typedef struct {
	const char *name;
	LabFieldKind kind;
	gsize offset;
	const void *detail; /* the LabRecordType, or an enum's NULL-terminated names */
} LabField;

typedef struct {
	gsize size;
	const LabField *fields; /* ends with a NULL name */
	GDestroyNotify free;
} LabRecordType;

void *lab_record_new(const LabRecordType *type);
void lab_record_free(const LabRecordType *type, void *record);
void *lab_record_copy(const LabRecordType *type, const void *record);
json_object *lab_record_to_json(const LabRecordType *type, const void *record);
void *lab_record_from_json(const LabRecordType *type, json_object *json, GError **error);
gboolean lab_record_write(const LabRecordType *type, const void *record, const char *path,
			  GError **error);
void *lab_record_read(const LabRecordType *type, const char *path, GError **error);

/* The index of `name` among NULL-terminated names, or -1. */
int lab_enum_find(const char *const *names, const char *name);

/* In a header: prefix_type, prefix_new(), prefix_copy(), prefix_free(), prefix_list(), g_autoptr.
 */
#define LAB_RECORD(Type, prefix)                                           \
	extern const LabRecordType prefix##_type;                          \
	void prefix##_free(Type *record);                                  \
	static inline Type *prefix##_new(void)                             \
	{                                                                  \
		return lab_record_new(&prefix##_type);                     \
	}                                                                  \
	static inline Type *prefix##_copy(const Type *record)              \
	{                                                                  \
		return lab_record_copy(&prefix##_type, record);            \
	}                                                                  \
	static inline GPtrArray *prefix##_list(void)                       \
	{                                                                  \
		return g_ptr_array_new_with_free_func(prefix##_type.free); \
	}                                                                  \
	G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, prefix##_free)

/* In a source file, with one LAB_FIELD or LAB_FIELD_OF for each member. */
#define LAB_RECORD_DEFINE(Type, prefix, ...)                                 \
	void prefix##_free(Type *record)                                     \
	{                                                                    \
		lab_record_free(&prefix##_type, record);                     \
	}                                                                    \
	static const LabField prefix##_fields[] = { __VA_ARGS__, { 0 } };    \
	const LabRecordType prefix##_type = { sizeof(Type), prefix##_fields, \
					      (GDestroyNotify)prefix##_free }

/* The kind follows from the member's C type, so the table cannot disagree with the struct. */
#define LAB_FIELD(Type, member)                                                         \
	{                                                                               \
#member, _Generic(((Type *)0)->member, char *: LAB_FIELD_TEXT, gint64: LAB_FIELD_INT, \
			double: LAB_FIELD_NUMBER, gboolean: LAB_FIELD_BOOL,                \
			GPtrArray *: LAB_FIELD_STRINGS, GArray *: LAB_FIELD_NUMBERS),      \
			offsetof(Type, member), NULL \
	}
/* For an enum (its names), and for a record or a list of records (&prefix_type). */
#define LAB_FIELD_OF(Type, member, detail)                                \
	{                                                                 \
#member, _Generic(((Type *)0)->member, unsigned: LAB_FIELD_ENUM,        \
			GPtrArray *: LAB_FIELD_RECORDS, default: LAB_FIELD_RECORD),     \
			offsetof(Type, member), (detail) \
	}

LAB_RECORD(LabGc, lab_gc)
