/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finished downloads are cached by their SHA-256. CACHE/transfers holds the unfinished ones, each
 * beside the validator (ETag or date) that it began under, and for a URL without a checksum a note
 * of what it gave last.
 */
#include "http.h"

#include <fcntl.h>
#include <unistd.h>

#define SIZE_LIMIT (16 * LAB_GIB)
#define VALIDATOR_LIMIT LAB_MIB
#define SHA256_DIGITS 64

typedef struct {
	const char *url;
	const char *proxy;
	const char *sha256; /* NULL if any content will do */
	const char *held;   /* the validator of a cached copy, or NULL */
	gboolean have_copy;
	char *note_path;
	char *path;
	char *validator;
	char *validator_path;
	LabFd lock;
	LabFd fd;
	gint64 offset; /* where this attempt starts */
	long status;
	gboolean began; /* the server has sent content */
	LabStep *step;
} Transfer;

static void transfer_free(Transfer *transfer)
{
	lab_step_end(transfer->step);
	lab_fd_close(transfer->fd);
	lab_fd_close(transfer->lock);
	g_free(transfer->note_path);
	g_free(transfer->path);
	g_free(transfer->validator);
	g_free(transfer->validator_path);
	g_free(transfer);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transfer, transfer_free)

static Transfer *transfer_new(const LabEnv *env, const char *url, const char *sha256,
			      GError **error)
{
	g_autoptr(Transfer) transfer = g_new(Transfer, 1);
	g_autofree char *dir = g_build_filename(env->cache_dir, "transfers", NULL);
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, url, -1);
	g_autofree char *shown = lab_url_shown(url);
	g_autofree char *title = g_path_get_basename(shown);
	g_autofree char *plain = g_uri_unescape_string(title, NULL);

	*transfer = (Transfer){ .url = url, .sha256 = sha256, .lock = -1, .fd = -1 };
	g_autofree char *stem = g_build_filename(dir, sha256 ?: name, NULL);

	transfer->note_path = g_strconcat(stem, ".json", NULL);
	if (!lab_dir_make(dir, error))
		return NULL;
	transfer->lock = lab_lock_stem(env, &stem, "the same download", error);
	if (transfer->lock < 0)
		return NULL;
	transfer->path = g_strconcat(stem, ".part", NULL);
	transfer->validator_path = g_strconcat(stem, ".validator", NULL);
	transfer->validator = lab_file_read(transfer->validator_path, VALIDATOR_LIMIT, NULL, NULL);
	transfer->step = lab_step_begin(env, "Downloading %s", plain ?: title);
	return g_steal_pointer(&transfer);
}

static void prepare(LabRequest *request, LabStrings *headers)
{
	Transfer *transfer = request->data;
	/* Resuming needs a checksum or a validator, or parts of two files could be joined. */
	gboolean resumable = transfer->sha256 || transfer->validator;

	transfer->offset = resumable ? lseek(transfer->fd, 0, SEEK_END) : 0;
	request->once = transfer->have_copy && !transfer->offset;
	if (transfer->offset) {
		lab_strings_addf(headers, "Range: bytes=%" G_GINT64_FORMAT "-", transfer->offset);
		if (!transfer->sha256)
			lab_strings_addf(headers, "If-Range: %s", transfer->validator);
	} else if (transfer->held) {
		lab_strings_addf(headers, "%s: %s",
				 *transfer->held == '"' ? "If-None-Match" : "If-Modified-Since",
				 transfer->held);
	}
}

static gboolean start_over(Transfer *transfer, const char *validator, GError **error)
{
	transfer->offset = 0;
	lab_text_set(&transfer->validator, validator);
	if (ftruncate(transfer->fd, 0) < 0)
		return lab_fail_errno(error, "cannot write %s", transfer->path);
	return validator ? lab_file_write(transfer->validator_path, validator, -1, error) :
			   lab_remove(transfer->validator_path, error);
}

static gboolean begin_body(LabRequest *request, GError **error)
{
	Transfer *transfer = request->data;

	transfer->began = TRUE;
	request->once = FALSE;
	if (request->status != 206) {
		const char *tag = lab_curl_header(request->curl, "ETag");
		gboolean strong = tag && *tag == '"';

		return start_over(transfer,
				  strong ? tag : lab_curl_header(request->curl, "Last-Modified"),
				  error);
	}
	g_autofree char *wanted = g_strdup_printf("bytes %" G_GINT64_FORMAT "-", transfer->offset);
	g_autofree char *url = lab_url_shown(request->url);

	request->advanced = TRUE;
	if (g_str_has_prefix(lab_curl_header(request->curl, "Content-Range") ?: "", wanted))
		return TRUE;
	return start_over(transfer, NULL, error) &&
	       lab_fail(error, LAB_ERROR_NOT_FOUND, "%s: the server sent the wrong part", url);
}

static gboolean take(LabRequest *request, const char *data, gsize length, GError **error)
{
	Transfer *transfer = request->data;
	curl_off_t coming = -1;

	if (!request->taken && !begin_body(request, error))
		return FALSE;
	curl_easy_getinfo(request->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &coming);
	gint64 done = transfer->offset + request->taken + (gint64)length;

	if (done > SIZE_LIMIT || coming > SIZE_LIMIT) {
		g_autofree char *url = lab_url_shown(request->url);

		return start_over(transfer, NULL, error) &&
		       lab_fail(error, LAB_ERROR_INPUT, "%s is larger than the limit of 16 GiB",
				url);
	}
	g_autofree char *so_far = lab_format_size(done);
	g_autofree char *total = coming < 0 ? NULL : lab_format_size(transfer->offset + coming);

	lab_step_detail(transfer->step, "%s%s%s", so_far, total ? " of " : "", total ?: "");
	return lab_write_all(transfer->fd, data, length) ||
	       lab_fail_errno(error, "cannot write %s", transfer->path);
}

static gboolean receive(const LabEnv *env, Transfer *transfer, GError **error)
{
	g_autoptr(GError) cause = NULL;
	LabRequest request = { .url = transfer->url,
			       .proxy = transfer->proxy,
			       .prepare = prepare,
			       .take = take,
			       .data = transfer };

	if (transfer->fd < 0)
		transfer->fd =
			open(transfer->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (transfer->fd < 0)
		return lab_fail_errno(error, "cannot write %s", transfer->path);
	gboolean done = lab_http_perform(env, &request, &cause);

	/* What was left from before is as long as the file, or longer. */
	if (!done && request.status == 416 && transfer->offset) {
		g_clear_error(&cause);
		done = start_over(transfer, NULL, &cause) &&
		       lab_http_perform(env, &request, &cause);
	}
	transfer->status = request.status;
	if (!done)
		g_propagate_error(error, g_steal_pointer(&cause));
	else if (!request.taken) /* an empty file, which `take` never saw */
		return start_over(transfer, NULL, error);
	return done;
}

static gboolean move_in(const char *dir, void *data, GError **error)
{
	const Transfer *transfer = data;
	g_autofree char *path = g_build_filename(dir, "file", NULL);

	return rename(transfer->path, path) == 0 || lab_fail_errno(error, "cannot write %s", path);
}

static char *keep(const LabEnv *env, Transfer *transfer, const char *sha256, GError **error)
{
	g_autofree char *dir = lab_cache_get(env, "downloads", sha256, move_in, transfer, error);

	unlink(transfer->path);
	unlink(transfer->validator_path);
	return dir ? g_build_filename(dir, "file", NULL) : NULL;
}

char *lab_download_find(const LabEnv *env, const char *sha256)
{
	g_autofree char *dir = sha256 ? lab_cache_find(env, "downloads", sha256) : NULL;

	return dir ? g_build_filename(dir, "file", NULL) : NULL;
}

static char *receive_checked(const LabEnv *env, Transfer *transfer, GError **error)
{
	for (gboolean last = FALSE;; last = TRUE) {
		g_autofree char *sum = receive(env, transfer, error) ?
					       lab_file_sha256(transfer->path, error) :
					       NULL;
		g_autofree char *url = lab_url_shown(transfer->url);
		gboolean resumed = transfer->offset > 0;

		if (!sum)
			return NULL;
		if (g_str_equal(sum, transfer->sha256))
			return keep(env, transfer, sum, error);
		if (!start_over(transfer, NULL, error))
			return NULL;
		/* After resuming, the fault may lie in the older part. */
		if (last || !resumed) {
			lab_fail(error, LAB_ERROR_FAILED,
				 "%s has the SHA-256 %s, not %s: the file was replaced or damaged",
				 url, sum, transfer->sha256);
			return NULL;
		}
	}
}

char *lab_download(const LabEnv *env, const char *url, const char *sha256, const char *proxy,
		   GError **error)
{
	g_autofree char *sum = g_ascii_strdown(sha256, -1);

	if (strlen(sum) != SHA256_DIGITS || sum[strspn(sum, "0123456789abcdef")]) {
		lab_fail(error, LAB_ERROR_INPUT, "'%s' is not a SHA-256, which has 64 hex digits",
			 sha256);
		return NULL;
	}
	char *found = lab_download_find(env, sum);

	if (found)
		return found;
	g_autoptr(Transfer) transfer = transfer_new(env, url, sum, error);

	if (!transfer)
		return NULL;
	transfer->proxy = proxy;
	return lab_download_find(env, sum) ?: receive_checked(env, transfer, error);
}

static gboolean is_offline(const Transfer *transfer, const GError *cause)
{
	return g_error_matches(cause, LAB_ERROR, LAB_ERROR_NOT_FOUND) && !transfer->began &&
	       (!transfer->status || lab_http_status_passes(transfer->status));
}

static char *download_current(const LabEnv *env, Transfer *transfer, GError **error)
{
	g_autoptr(json_object) last = lab_json_read(transfer->note_path, NULL);
	g_autofree char *copy = lab_download_find(env, lab_json_get_text(last, "sha256"));
	g_autoptr(GError) cause = NULL;

	transfer->have_copy = copy != NULL;
	transfer->held = copy ? lab_json_get_text(last, "validator") : NULL;
	if (!receive(env, transfer, &cause)) {
		if (!copy || !is_offline(transfer, cause)) {
			g_propagate_error(error, g_steal_pointer(&cause));
			return NULL;
		}
		lab_note(env, "Using the cached copy, which may be out of date: %s",
			 cause->message);
		return g_steal_pointer(&copy);
	}
	if (copy && transfer->status == 304)
		return g_steal_pointer(&copy);
	g_autofree char *sum = lab_file_sha256(transfer->path, error);
	g_autoptr(json_object) note = json_object_new_object();

	lab_json_set_text(note, "sha256", sum);
	lab_json_set_text(note, "validator", transfer->validator);
	if (!sum || !lab_json_write(transfer->note_path, note, error))
		return NULL;
	return keep(env, transfer, sum, error);
}

char *lab_fetch_url(const LabEnv *env, const char *url, const char *sha256, GError **error)
{
	if (sha256)
		return lab_download(env, url, sha256, NULL, error);
	g_autoptr(Transfer) transfer = transfer_new(env, url, NULL, error);

	return transfer ? download_current(env, transfer, error) : NULL;
}
