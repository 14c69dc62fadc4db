/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the forms of a series apart, applies it, and makes sides of it. */
#include "series.h"

LAB_RECORD_DEFINE(CheckStep, check_step, LAB_FIELD(CheckStep, commit), LAB_FIELD(CheckStep, diff),
		  LAB_FIELD(CheckStep, file));
LAB_RECORD_DEFINE(CheckSeries, check_series, LAB_FIELD_OF(CheckSeries, about, &lab_series_type),
		  LAB_FIELD_OF(CheckSeries, steps, &check_step_type),
		  LAB_FIELD(CheckSeries, deleted), LAB_FIELD(CheckSeries, untrusted));

void check_series_add(CheckSeries *series, const char *subject, const char *commit,
		      const char *diff)
{
	CheckStep *step = check_step_new();

	step->commit = g_strdup(commit);
	step->diff = g_strdup(diff);
	g_ptr_array_add(series->steps, step);
	lab_strings_add(series->about->subjects, subject, NULL);
}

/* Commits come before diffs, so this is where the diffs of the first `count` steps start from. */
static const char *last_commit(const CheckSeries *series, guint count, const char *base)
{
	for (guint i = 0; i < count; i++)
		base = ((const CheckStep *)series->steps->pdata[i])->commit ?: base;
	return base;
}

gboolean check_series_apply(const CheckRepo *repo, const CheckSeries *series, const char *base,
			    GError **error)
{
	g_autofree char *index = g_build_filename(repo->scratch, "index", NULL);
	const char *start = last_commit(series, series->steps->len, base);

	if (!lab_remove(index, error) ||
	    !lab_git_check(&repo->patched, LAB_ARGV("read-tree", start), error))
		return FALSE;
	for (guint i = 0; i < series->steps->len; i++) {
		const CheckStep *step = series->steps->pdata[i];

		if (!step->diff)
			continue;
		g_autoptr(GString) diff = g_string_new(step->diff);
		g_autoptr(GError) cause = NULL;
		LabCommand apply = { .argv = LAB_ARGV("apply", "--cached", "--whitespace=nowarn") };
		g_autoptr(GString) applied = lab_git_output(&repo->patched, apply, diff, &cause);

		if (applied)
			continue;
		g_autofree char *said = lab_text_match("(?:error|fatal): (.*)", cause->message);

		return lab_fail(error, cause->code, "patch %u/%u, \"%s\", does not apply: %.500s",
				i + 1, series->steps->len,
				(const char *)series->about->subjects->pdata[i],
				said ?: cause->message);
	}
	return TRUE;
}

static gboolean is_file(const char *input)
{
	return g_str_equal(input, "-") || g_file_test(input, G_FILE_TEST_EXISTS);
}

static gboolean is_revision(const CheckRepo *repo, const char *input)
{
	g_autofree char *commit = lab_git_resolve(&repo->user, input, NULL);
	g_autofree char *id = check_message_id(input);

	return commit || (!id && strstr(input, "..") && !strstr(input, "../"));
}

static CheckPosting *get_posting(const CheckRepo *repo, const LabCheckRequest *request,
				 GError **error)
{
	const LabStrings *inputs = request->inputs;

	if (request->by_cover)
		return check_posting_for_b4(repo->env, inputs->pdata[0], error);
	LAB_EACH (const char, input, inputs) {
		if (is_file(input))
			continue;
		g_autofree char *id = inputs->len == 1 ? check_message_id(input) : NULL;

		if (id)
			return check_posting_of_link(repo->env, input, error);
		if (inputs->len > 1)
			lab_fail(error, LAB_ERROR_INPUT,
				 "there is no file %s, and only files can be given several at a "
				 "time",
				 input);
		else
			lab_fail(error, LAB_ERROR_INPUT,
				 "\"%s\" is no file or folder, no commit of %s, and no message id "
				 "or "
				 "link with one",
				 input, repo->path);
		return NULL;
	}
	return check_posting_read(inputs, error);
}

static gboolean gather(const CheckRepo *repo, const LabCheckRequest *request, CheckSeries *series,
		       GError **error)
{
	const char *first = request->inputs->len ? request->inputs->pdata[0] : NULL;

	series->about->origin =
		first ? lab_strings_join(request->inputs, " ") : g_strdup("the working tree");
	if (!first || (request->inputs->len == 1 && !is_file(first) && is_revision(repo, first)))
		return (first ? check_series_of_range(repo, first, request->base, series, error) :
				check_series_of_work(repo, request->base, series, error)) &&
		       (series->steps->len <= CHECK_MAX_PATCHES ||
			lab_fail(error, LAB_ERROR_INPUT,
				 "%s has more than the limit of %d commits; is its base right? To "
				 "compare two trees, use `labctl run`",
				 series->about->origin, CHECK_MAX_PATCHES)) &&
		       check_series_apply(repo, series, series->about->base, error);
	g_autoptr(CheckPosting) posting = get_posting(repo, request, error);

	return posting && check_series_of_posting(repo, posting, request->base, series, error);
}

static gboolean list_touched(const CheckRepo *repo, CheckSeries *series, GError **error)
{
	LabSeries *about = series->about;
	const char *const *compare = LAB_ARGV("diff-index", "--cached", "-z", "--name-status",
					      "--no-renames", about->base, "--");
	g_autoptr(LabStrings) fields = lab_git_list(&repo->patched, compare, error);

	if (!fields)
		return FALSE;
	for (guint i = 0; i + 1 < fields->len; i += 2) {
		lab_strings_add(about->touched, fields->pdata[i + 1], NULL);
		if (g_str_equal(fields->pdata[i], "D"))
			lab_strings_add(series->deleted, fields->pdata[i + 1], NULL);
	}
	return about->touched->len ||
	       lab_fail(error, LAB_ERROR_INPUT,
			"there is nothing to check: %s does not differ from %.12s (%s)",
			about->origin, about->base, about->base_reason);
}

static char *file_of(const CheckSeries *series, const char *dir, guint index)
{
	g_autofree char *slug = lab_text_slug(series->about->subjects->pdata[index]);

	/* A bare diff has its file's name for a subject. */
	if (g_str_has_suffix(slug, ".patch"))
		*strrchr(slug, '.') = '\0';
	return g_strdup_printf("%s/%04u-%.52s.patch", dir, index + 1, slug);
}

static gboolean fill_diffs(const char *dir, void *data, GError **error)
{
	const CheckSeries *series = data;

	for (guint i = 0; i < series->steps->len; i++) {
		const CheckStep *step = series->steps->pdata[i];
		g_autofree char *file = file_of(series, dir, i);

		if (step->diff && !lab_file_write(file, step->diff, -1, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean store_diffs(const LabEnv *env, CheckSeries *series, GError **error)
{
	g_autoptr(LabKey) key = lab_key_new("series 2");

	if (!((const CheckStep *)series->steps->pdata[series->steps->len - 1])->diff)
		return TRUE;
	lab_key_add_list(key, "subjects", series->about->subjects);
	LAB_EACH (const CheckStep, step, series->steps)
		lab_key_add(key, "diff", step->diff);
	g_autofree char *name = lab_key_text(key);
	g_autofree char *dir = lab_cache_get(env, "series", name, fill_diffs, series, error);

	for (guint i = 0; dir && i < series->steps->len; i++) {
		CheckStep *step = series->steps->pdata[i];

		step->file = step->diff ? file_of(series, dir, i) : NULL;
	}
	return dir != NULL;
}

/* Reports are published, so a local path stays out of them, and so does a password. */
static char *public_url(const CheckRepo *repo)
{
	g_autofree char *url = lab_git_text(&repo->user, LAB_ARGV("ls-remote", "--get-url"), NULL);
	g_autoptr(GUri) uri = url ? g_uri_parse(url, G_URI_FLAGS_NONE, NULL) : NULL;

	if (!uri || !g_strv_contains(LAB_ARGV("https", "http", "git"), g_uri_get_scheme(uri)))
		return NULL;
	return g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY);
}

static gboolean check_kernel(const CheckRepo *repo, const char *base, GError **error)
{
	g_autofree char *found =
		lab_git_text(&repo->user, LAB_ARGV("ls-tree", base, "Kconfig"), NULL);

	return (found && *found) || lab_fail(error, LAB_ERROR_INPUT,
					     "%s is not a kernel tree: it has no Kconfig at its "
					     "top; name one with --tree",
					     repo->path);
}

CheckSeries *check_series_read(const CheckRepo *repo, const LabCheckRequest *request,
			       GError **error)
{
	g_autoptr(CheckSeries) series = check_series_new();
	LabSeries *about = series->about = lab_series_new();

	if (!gather(repo, request, series, error) || !check_kernel(repo, about->base, error) ||
	    !list_touched(repo, series, error) || !store_diffs(repo->env, series, error))
		return NULL;
	if (!about->subject)
		about->subject = g_strdup(about->subjects->pdata[0]);
	about->base_subject = lab_git_text(
		&repo->user,
		LAB_ARGV("log", "-1", "--no-show-signature", "--format=%s", about->base, "--"),
		NULL);
	about->repository = public_url(repo);
	return g_steal_pointer(&series);
}

CheckSeries *check_series_of_side(const CheckRepo *repo, const LabSeries *about,
				  const LabSide *side, GError **error)
{
	g_autoptr(CheckSeries) series = check_series_new();

	series->about = lab_series_new();
	LAB_EACH (const char, file, side->patches) {
		g_autofree char *diff = lab_file_read(file, LAB_GIB, NULL, error);

		if (!diff)
			return NULL;
		check_series_add(series, file, NULL, diff);
	}
	if (!check_series_apply(repo, series, side->source->ref, error))
		return NULL;
	g_ptr_array_set_size(series->steps, 0);
	lab_series_free(series->about);
	series->about = lab_series_copy(about);
	series->untrusted = side->untrusted;
	return g_steal_pointer(&series);
}

LabSide *check_series_side(const CheckRepo *repo, const CheckSeries *series, guint count,
			   const char *name)
{
	LabSide *side = lab_side_new();

	side->name = g_strdup(name);
	side->config = lab_kconfig_new();
	side->untrusted = count && series->untrusted;
	side->source = lab_source_new();
	side->source->kind = LAB_SOURCE_TREE;
	side->source->spec = g_path_get_basename(repo->path);
	side->source->location = g_strdup(repo->path);
	side->source->ref = g_strdup(last_commit(series, count, series->about->base));
	for (guint i = 0; i < count; i++)
		lab_strings_add(side->patches, ((const CheckStep *)series->steps->pdata[i])->file,
				NULL);
	return side;
}
