/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * fetch: whatever comes from another machine, and unpacking it. Paths returned lie in the cache
 * and are read-only. What is cached needs no network. When an origin cannot be reached or lacks
 * the thing, the error is LAB_ERROR_NOT_FOUND.
 */
#pragma once

#include "lab/model.h"

/* ---- HTTP ---- */

/*
 * Downloads a file, with progress, resuming and retries. Without a `sha256` the server is asked
 * each time whether the file has changed. The folder of the result is named for its SHA-256.
 */
char *lab_fetch_url(const LabEnv *env, const char *url, const char *sha256, GError **error);
/* An uncached GET of at most `limit` bytes. A NUL follows them, as it does the next one's. */
GBytes *lab_fetch_get(const LabEnv *env, const char *url, gint64 limit, GError **error);
/* POSTs JSON and gives the answer. `token`, a bearer token, may be NULL. Follows no redirect. */
GBytes *lab_fetch_post(const LabEnv *env, const char *url, const char *token, const char *json,
		       GError **error);

/* ---- Debian ---- */

typedef struct {
	char *name;
	char *version;
	char *suite;
	char *sha256;
	char *path; /* the .deb */
	char *url;  /* that it came from */
} LabPackage;
LAB_RECORD(LabPackage, lab_package)

/*
 * A package from the host's mirror, without touching the host's apt state. `suites` may be NULL
 * for the default ones, `version` for the newest. A kernel metapackage such as linux-image-arm64
 * is followed to the package that holds the image.
 */
LabPackage *lab_fetch_package(const LabEnv *env, const LabArch *arch, const char *name,
			      const char *version, const LabStrings *suites, GError **error);

/*
 * A folder with the named packages unpacked in it, and with `depends` all that they depend on.
 * Its last path component identifies its content. Each "name=version" is added to `used`, which
 * may be NULL. /usr is merged and every link is relative. libc6-dev is never brought in as a
 * dependency, since a toolchain has its own: compile with -isystem and -L, not with --sysroot. Nor
 * are debconf and init-system-helpers, since no package's scripts are run.
 */
char *lab_fetch_root(const LabEnv *env, const LabArch *arch, const LabStrings *names,
		     gboolean depends, LabStrings *used, GError **error);

/*
 * The LabPackage records of a whole system, by name: Debian's essential packages, the named ones,
 * and all that they depend on. `suite` may be NULL for the default one.
 */
GPtrArray *lab_fetch_system(const LabEnv *env, const LabArch *arch, const char *suite,
			    const LabStrings *names, GError **error);

/* The top-level folders of a merged root that are links into usr/. Ends with NULL. */
extern const char *const lab_fetch_merged_dirs[];

/* ---- git ---- */

/* Fetches `ref` of `url` into a bare repository in the cache; gives it and sets *commit. */
char *lab_fetch_git(const LabEnv *env, const char *url, const char *ref, char **commit,
		    GError **error);

/* ---- Archives ---- */

typedef enum {
	LAB_FILE_OTHER,
	LAB_FILE_TARBALL, /* under any compression */
	LAB_FILE_DEB,
} LabFileType;

LabFileType lab_fetch_file_type(const char *path);
/* Unpacks a tarball, or the data of a .deb, into `dir`. No member can write outside of it. */
gboolean lab_fetch_unpack(const LabEnv *env, const char *archive, const char *dir, GError **error);
/* Writes `from` to `to`, undoing gzip, xz, zstd or lz4 if it has one. */
gboolean lab_fetch_decompress(const char *from, const char *to, GError **error);

/* Whether this host knows where Debian's packages are. It asks no server. */
gboolean lab_fetch_has_debian(const LabEnv *env, GError **error);
