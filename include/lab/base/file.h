/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files and folders. */
#pragma once

#include "lab/base/env.h"
#include "lab/base/list.h"

#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

typedef int LabFd; /* g_auto(LabFd) closes it */
void lab_fd_close(int fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(LabFd, lab_fd_close, -1)

gboolean lab_write_all(int fd, const void *data, gsize length); /* FALSE leaves errno set */
/*
 * For any file that a user names, as it may be a FIFO, a device or a terminal. Opening never waits.
 * Reading from a file that is not regular waits for data, and fails with ECANCELED once the
 * thread's g_cancellable_get_current() is cancelled. Both give -1 and set errno on failure.
 */
int lab_file_open(const char *path);
gssize lab_fd_read(int fd, void *buffer, gsize size);
/* The whole file with a NUL after it. One larger than `limit` is LAB_ERROR_INPUT. */
char *lab_file_read(const char *path, gint64 limit, gsize *length, GError **error);
/* The one line of a password file, without the blanks around it. Errors are LAB_ERROR_INPUT. */
char *lab_secret_read(const char *path, GError **error);
/* The same for a bearer token, which must be one word of ASCII. */
char *lab_token_read(const char *path, GError **error);
/* Writes under a temporary name, syncs and renames. A negative length means strlen(data). */
gboolean lab_file_write(const char *path, const void *data, gssize length, GError **error);
/* The same, packed with gzip. */
gboolean lab_file_write_gzip(const char *path, const void *data, gsize length, GError **error);
/* Appends what gzip data unpacks to. The error is LAB_ERROR_INPUT, and the caller names the file.
 */
gboolean lab_gunzip(const void *data, gsize length, gint64 limit, GString *text, GError **error);
/* Both the file and what it unpacks to are held to `limit`. */
GString *lab_file_read_gzip(const char *path, gint64 limit, GError **error);
/* Keeps the permission bits. */
gboolean lab_file_copy(const char *from, const char *to, GError **error);
/* A hard link where possible and a copy otherwise, for files that never change. */
gboolean lab_file_share(const char *from, const char *to, GError **error);
char *lab_file_sha256(const char *path, GError **error);
/*
 * The same, remembered in the cache while the file stays as it is. No file is LAB_ERROR_NOT_FOUND.
 */
char *lab_file_digest(const LabEnv *env, const char *file, GError **error);
gboolean lab_dir_make(const char *path, GError **error);
/* Entry names, sorted. */
LabStrings *lab_dir_list(const char *path, GError **error);
/* Removes a file or a tree, following no link. A missing path is no error. */
gboolean lab_remove(const char *path, GError **error);
