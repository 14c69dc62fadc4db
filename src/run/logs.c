/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "logs.h"

#include <fcntl.h>
#include <unistd.h>

static const char *const names[] = {
	[LAB_LOG_CONSOLE] = LAB_FILE_CONSOLE, [LAB_LOG_STDOUT] = LAB_FILE_STDOUT,
	[LAB_LOG_STDERR] = LAB_FILE_STDERR,   [LAB_LOG_SETUP] = LAB_FILE_SETUP,
	[LAB_LOG_STACKS] = LAB_FILE_STACKS,   [LAB_LOG_COLLECTED] = LAB_FILE_COLLECTED,
};

static void note_failure(LabLogs *logs, LabLogKind kind)
{
	if (!logs->error)
		lab_fail_errno(&logs->error, "cannot write %s/%s", logs->dir, names[kind]);
}

static void open_log(LabLogs *logs, LabLogKind kind)
{
	g_autofree char *path = g_build_filename(logs->dir, names[kind], NULL);

	logs->fds[kind] = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (logs->fds[kind] < 0)
		note_failure(logs, kind);
}

static void close_log(LabLogs *logs, LabLogKind kind)
{
	if (logs->fds[kind] >= 0 && logs->sizes[kind] && logs->durable &&
	    fdatasync(logs->fds[kind]) < 0)
		note_failure(logs, kind);
	lab_fd_close(g_steal_fd(&logs->fds[kind]));
}

void lab_logs_open(LabLogs *logs, const char *dir, LabTrial *trial)
{
	*logs = (LabLogs){ .dir = dir, .trial = trial };
	for (int kind = 0; kind < LAB_LOG_COUNT; kind++)
		logs->fds[kind] = -1;
	/* These two are what verdicts are made of, so even an empty one is evidence. */
	open_log(logs, LAB_LOG_CONSOLE);
	open_log(logs, LAB_LOG_STDOUT);
}

static void note_cut(LabLogs *logs, LabLogKind kind)
{
	g_autofree char *remark =
		g_strdup_printf("%s reached its size limit, and is cut short", names[kind]);

	logs->trial->console_cut |= kind == LAB_LOG_CONSOLE;
	logs->trial->output_cut |= kind == LAB_LOG_STDOUT;
	lab_strings_add_unique(logs->trial->remarks, remark);
}

gsize lab_logs_write(LabLogs *logs, LabLogKind kind, const void *data, gsize length)
{
	gint64 limit = kind == LAB_LOG_COLLECTED ? LAB_COLLECTED_BYTES : LAB_LOG_LIMIT;
	gsize kept = MIN(length, (gsize)(limit - logs->sizes[kind]));

	if (logs->fds[kind] < 0 && kind != LAB_LOG_COLLECTED)
		open_log(logs, kind);
	if (kept < length)
		note_cut(logs, kind);
	if (logs->fds[kind] >= 0 && !lab_write_all(logs->fds[kind], data, kept))
		note_failure(logs, kind);
	logs->sizes[kind] += (gint64)kept;
	return kept;
}

void lab_logs_collect(LabLogs *logs, const char *relative)
{
	g_autofree char *path = g_build_filename(logs->dir, LAB_FILE_COLLECTED, relative, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	LabTrial *trial = logs->trial;

	close_log(logs, LAB_LOG_COLLECTED);
	if (trial->collected->len >= LAB_COLLECTED_FILES) {
		note_cut(logs, LAB_LOG_COLLECTED);
		return;
	}
	if (lab_dir_make(parent, NULL))
		logs->fds[LAB_LOG_COLLECTED] =
			open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	/* The guest chose the name, so a bad one is no failure of the lab. */
	if (logs->fds[LAB_LOG_COLLECTED] >= 0)
		lab_strings_add_unique(trial->collected, relative);
	else
		lab_strings_add_unique(trial->remarks, "a collected file could not be stored");
}

gboolean lab_logs_close(LabLogs *logs, GError **error)
{
	for (int kind = 0; kind < LAB_LOG_COUNT; kind++)
		close_log(logs, kind);
	if (!logs->error)
		return TRUE;
	g_propagate_error(error, g_steal_pointer(&logs->error));
	return FALSE;
}
