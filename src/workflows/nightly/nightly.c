/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A night from start to end. Its results are stored together, once it has finished. */
#include "night.h"

#define DEFAULT_TREE "https://git.kernel.org/pub/scm/linux/kernel/git/next/linux-next.git"
#define DEFAULT_SUITE "nightly"
#define RECENT_NIGHTS 100

static void night_clear(Night *night)
{
	g_free(night->mirror);
	g_clear_pointer(&night->history, lab_history_close);
	g_clear_pointer(&night->suite, lab_suite_free);
	g_clear_pointer(&night->regressions, g_ptr_array_unref);
	lab_night_free(night->record);
	lab_night_free(night->previous);
	g_ptr_array_unref(night->units);
	g_hash_table_unref(night->runs);
	g_ptr_array_unref(night->changes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Night, night_clear)

static char *now_as(const char *format)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();

	return g_date_time_format(now, format);
}

static int take_turn(const LabEnv *env, GError **error)
{
	g_autofree char *dir = g_build_filename(env->state_dir, "nightly", NULL);
	g_autofree char *path = g_build_filename(dir, "lock", NULL);

	return lab_dir_make(dir, error) ? lab_lock(env, path, "another nightly", error) : -1;
}

static gboolean choose_arches(const Night *night, GError **error)
{
	const LabStrings *given = night->request->arches;
	g_autofree char *list = given && given->len ?
					lab_strings_join(given, ",") :
					g_strdup(night->env->services->nightly.arch ?: "");
	g_auto(GStrv) words = g_strsplit_set(list, ", \t", -1);
	g_autoptr(LabStrings) all = lab_strings_new();
	LabStrings *arches = night->record->arches;

	for (gsize i = 0; lab_arch_at(i); i++)
		lab_strings_add(all, lab_arch_at(i)->name, NULL);
	g_autofree char *known = lab_strings_join(all, ", ");

	for (char **word = words; *word; word++) {
		const LabArch *arch = lab_arch_find(*word);

		if (arch)
			lab_strings_add_unique(arches, arch->name);
		else if (**word)
			return lab_fail(error, LAB_ERROR_INPUT,
					"there is no architecture \"%s\"; use any of %s", *word,
					known);
	}
	if (!arches->len)
		lab_strings_extend(arches, all);
	return TRUE;
}

static gboolean read_request(Night *night, GError **error)
{
	const char *suite = night->request->suite			?:
				    night->env->services->nightly.suite ?:
									  DEFAULT_SUITE;

	if (night->request->keep < 0)
		return lab_fail(error, LAB_ERROR_INPUT, "--keep cannot be negative");
	if (!(night->suite = lab_config_suite(night->env, suite, error)))
		return FALSE;
	night->record->suite = g_strdup(night->suite->name);
	night->record->tree = lab_url_shown(night->tree);
	return budget_read(night, error) && choose_arches(night, error) &&
	       send_check(night->env, error);
}

static gboolean covers(const LabNight *earlier, const LabNight *wanted)
{
	LAB_EACH (const char, arch, wanted->arches)
		if (!lab_strings_contain(earlier->arches, arch))
			return FALSE;
	return g_strcmp0(earlier->tag, wanted->tag) == 0 &&
	       g_strcmp0(earlier->commit, wanted->commit) == 0 &&
	       g_strcmp0(earlier->suite, wanted->suite) == 0;
}

static gboolean take_over(Night *night, LabNight *unfinished, GError **error)
{
	if (!night->record->id && covers(unfinished, night->record) &&
	    covers(night->record, unfinished)) {
		lab_night_free(night->record);
		night->record = lab_night_copy(unfinished);
		lab_note(night->env, "Going on with %s", unfinished->tag);
		return TRUE;
	}
	unfinished->state = LAB_NIGHT_ABANDONED;
	return lab_history_put_night(night->history, unfinished, error);
}

/* Sets *due if the newest tag wants testing, and goes on with any night that had begun that. */
static gboolean consult_history(Night *night, gboolean *due, GError **error)
{
	g_autoptr(json_object) recent = lab_history_nights(night->history, RECENT_NIGHTS, error);
	g_autoptr(GPtrArray) unfinished = lab_night_list();
	gboolean tested = FALSE, stale = FALSE;

	LAB_JSON_EACH (json, recent) {
		g_autoptr(LabNight) earlier = lab_record_from_json(&lab_night_type, json, error);

		if (!earlier)
			return FALSE;
		/* A mirror that lags would make the newest regressions look fixed. */
		stale |= earlier->state == LAB_NIGHT_DONE &&
			 strverscmp(earlier->tag ?: "", night->record->tag) > 0;
		tested |= earlier->state == LAB_NIGHT_DONE && covers(earlier, night->record);
		if (earlier->state == LAB_NIGHT_DONE && !night->previous->id) {
			lab_night_free(night->previous);
			night->previous = lab_night_copy(earlier);
		}
		if (earlier->state == LAB_NIGHT_RUNNING)
			g_ptr_array_add(unfinished, g_steal_pointer(&earlier));
	}
	LAB_EACH (LabNight, earlier, unfinished)
		if (!stale && !take_over(night, earlier, error))
			return FALSE;
	*due = !stale && (!tested || night->request->again || night->record->id);
	return recent != NULL;
}

static gboolean begin(Night *night, GError **error)
{
	LabNight *record = night->record;
	g_autofree char *stamp = now_as("%Y%m%d-%H%M%S");

	if (!mirror_fetch(night, error))
		return FALSE;
	lab_note(night->env, "Testing %s against its mainline base %.12s, from %s", record->tag,
		 record->base, record->base_reason);
	if (record->id)
		return TRUE;
	record->started = now_as("%FT%TZ");
	record->name = g_strdup_printf("%s-%s-%04x", stamp, record->tag, g_random_int() & 0xffff);
	return lab_history_put_night(night->history, record, error);
}

static gboolean store_points(const Night *night, const Unit *unit, GError **error)
{
	LAB_EACH (const LabCaseResult, entry, unit->run->result->cases) {
		LAB_EACH (const LabMetric, metric, entry->judgement->metrics) {
			if (!lab_metric_has_verdict(metric))
				continue;
			const LabTrendPoint point = {
				unit->scenario->name,
				unit->scenario->arch,
				entry->spec->label,
				metric->name,
				(char *)lab_mode_names[metric->clock],
				metric->unit,
				metric->higher,
				metric->baseline,
				metric->patched,
				metric->change,
				(char *)lab_verdict_names[metric->verdict],
				unit->run->name,
			};

			if (!lab_history_put_point(night->history, night->record, &point, error))
				return FALSE;
		}
	}
	return TRUE;
}

static gboolean store(const Night *night, GError **error)
{
	LAB_EACH (const Unit, unit, night->units)
		if (unit->run->result && !store_points(night, unit, error))
			return FALSE;
	LAB_EACH (LabRegression, regression, night->regressions)
		if (!lab_history_put_regression(night->history, regression, error))
			return FALSE;
	LAB_EACH (const LabRegression, regression, night->changes)
		g_array_append_vals(night->record->changes, &(double){ (double)regression->id }, 1);
	g_autoptr(json_object) message =
		night->changes->len ? words_message(night->env, night->record, night->changes) :
				      NULL;

	return (!message || send_post(night->env, night->history, message, error)) &&
	       lab_history_put_night(night->history, night->record, error);
}

static void add_needed_commits(const Night *night, LabStrings *commits)
{
	LAB_EACH (const LabRegression, regression, night->regressions)
		if (regression->watched)
			lab_strings_add(commits, regression->good, regression->culprit, NULL);
}

static const char *reason_for(const Night *night)
{
	switch (night->record->verdict) {
	case LAB_VERDICT_REGRESSION:
		return night->changes->len ? "the tag has a regression" :
					     "the tag has a regression, and nothing has changed";
	case LAB_VERDICT_ERROR:
		return "the lab failed in a part of the night";
	case LAB_VERDICT_INCONCLUSIVE:
		return night->tally.decided ?
			       "no regression was shown, but not all could be tested" :
			       "nothing was tested";
	default:
		return "the tag has no regression";
	}
}

static gboolean work(Night *night, GError **error)
{
	LabNight *record = night->record;
	g_autoptr(LabStrings) needed = lab_strings_new();

	night->began = lab_now();
	if (!begin(night, error) ||
	    !(night->regressions = lab_history_watched(night->history, error)))
		return FALSE;
	/* Keep the commits of yesterday's regressions too, in case tonight's are never stored. */
	add_needed_commits(night, needed);
	if (!runs_suite(night, error) || !follow_regressions(night, error) ||
	    !blame_regressions(night, error))
		return FALSE;
	add_needed_commits(night, needed);
	record->state = LAB_NIGHT_DONE;
	record->finished = now_as("%FT%TZ");
	LAB_EACH (LabRegression, regression, night->changes) {
		lab_text_set(&regression->changed, record->finished);
		if (!regression->opened)
			regression->opened = g_strdup(record->finished);
	}
	LAB_EACH (const LabRegression, regression, night->regressions) {
		night->tally.regression |= regression->state < LAB_REGRESSION_NOT_TESTED;
		night->tally.inconclusive |= regression->state == LAB_REGRESSION_NOT_TESTED;
	}
	record->verdict = lab_run_tally_verdict(&night->tally);
	record->reason = g_strdup(reason_for(night));
	record->key = g_strdup(night->request->key);
	return mirror_keep(night, needed, error) && lab_history_begin(night->history, error) &&
	       lab_history_end(night->history, store(night, error), error);
}

static void describe(const Night *night, json_object *document)
{
	gboolean worked = night->record->state == LAB_NIGHT_DONE;
	json_object *regressions = json_object_new_array(), *changes = json_object_new_array();
	LabVerdict verdict = worked ? night->record->verdict : LAB_VERDICT_PASS;
	const char *reason = worked ? night->record->reason : "there is no new tag";

	if (lab_json_length(lab_json_get(document, "unsent")) &&
	    verdict != LAB_VERDICT_REGRESSION) {
		verdict = LAB_VERDICT_ERROR;
		reason = "a message could not be sent; the next nightly tries again";
	}
	lab_json_set_text(document, "verdict", lab_verdict_names[verdict]);
	lab_json_set_text(document, "reason", reason);
	lab_json_set_text(document, "tag", night->record->tag);
	lab_json_set(document, "night",
		     worked ? lab_record_to_json(&lab_night_type, night->record) : NULL);
	lab_json_set(document, "regressions", regressions);
	lab_json_set(document, "changes", changes);
	LAB_EACH (const LabRegression, regression, night->regressions) {
		gboolean changed = g_ptr_array_find(night->changes, regression, NULL);

		if (changed || lab_regression_is_open(regression))
			json_object_array_add(regressions,
					      lab_record_to_json(&lab_regression_type, regression));
		if (changed)
			json_object_array_add(changes, json_object_new_int64(regression->id));
	}
}

/* Replaces the record by the night that this very request has finished, if any. */
static gboolean recall(Night *night, GError **error)
{
	const char *key = night->request->key;
	g_autoptr(json_object) recent = lab_history_nights(night->history, RECENT_NIGHTS, error);

	LAB_JSON_EACH (json, recent) {
		if (!key || g_strcmp0(lab_json_get_text(json, "key"), key) != 0)
			continue;
		LabNight *done = lab_record_from_json(&lab_night_type, json, error);

		if (!done)
			return FALSE;
		lab_night_free(night->record);
		night->record = done;
	}
	return recent != NULL;
}

/* For a night that needs no work: the watched regressions, and those that it had news of. */
static gboolean load_regressions(Night *night, GError **error)
{
	const GArray *ids = night->record->changes;

	if (!(night->regressions = lab_history_watched(night->history, error)))
		return FALSE;
	for (guint i = 0; i < ids->len; i++) {
		gint64 id = (gint64)g_array_index(ids, double, i);
		LabRegression *changed = NULL;

		LAB_EACH (LabRegression, regression, night->regressions)
			if (regression->id == id)
				changed = regression;
		if (!changed) {
			if (!(changed = lab_history_regression(night->history, id, error)))
				return FALSE;
			g_ptr_array_add(night->regressions, changed);
		}
		g_ptr_array_add(night->changes, changed);
	}
	return TRUE;
}

static gboolean do_what_is_due(Night *night, json_object *document, GError **error)
{
	gboolean due = FALSE;

	/* Unsent messages go out first, as the tree may be out of reach and the night is long. */
	if (!send_outbox(night->env, night->history, document, error) || !recall(night, error))
		return FALSE;
	if (night->record->state == LAB_NIGHT_DONE)
		return load_regressions(night, error);
	if (!mirror_newest(night, error) || !consult_history(night, &due, error))
		return FALSE;
	if (due)
		return work(night, error) &&
		       send_outbox(night->env, night->history, document, error);
	lab_note(night->env, "No new tag: the newest is %s", night->record->tag);
	return load_regressions(night, error);
}

json_object *lab_nightly(const LabEnv *env, const LabNightlyRequest *request, GError **error)
{
	g_autoptr(LabStrings) command = lab_strings_new();
	g_autoptr(json_object) document = json_object_new_object();
	LabNightlyRequest whole = *request;
	g_auto(Night) night = {
		.env = env,
		.request = &whole,
		.tree = request->tree			    ?:
				env->services->nightly.tree ?:
							      DEFAULT_TREE,
		.mirror = g_build_filename(env->state_dir, "nightly", "linux.git", NULL),
		.record = lab_night_new(),
		.previous = lab_night_new(),
		.units = g_ptr_array_new_with_free_func((GDestroyNotify)unit_free),
		.runs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					      (GDestroyNotify)run_free),
		.changes = g_ptr_array_new(),
	};
	g_auto(LabFd) lock = read_request(&night, error) ? take_turn(env, error) : -1;

	lab_strings_add(command, "labctl", "nightly", NULL);
	whole.command = whole.command ?: command;
	lab_json_set_int(document, "format", LAB_NIGHTLY_FORMAT);
	if (lock < 0 || !(night.history = lab_history_open(env->state_dir, error)) ||
	    !do_what_is_due(&night, document, error))
		return NULL;
	if (request->keep && !runs_prune(&night, request->keep, error))
		return NULL;
	describe(&night, document);
	return g_steal_pointer(&document);
}

LabRegression *lab_nightly_dismiss(const LabEnv *env, gint64 id, GError **error)
{
	g_auto(LabFd) lock = take_turn(env, error);
	g_autoptr(LabHistory) history = lock < 0 ? NULL : lab_history_open(env->state_dir, error);
	g_autoptr(LabRegression) regression =
		history ? lab_history_regression(history, id, error) : NULL;

	if (!regression)
		return NULL;
	if (!lab_regression_is_open(regression)) {
		lab_fail(error, LAB_ERROR_INPUT, "regression %" G_GINT64_FORMAT " is already %s",
			 id, lab_regression_state_names[regression->state]);
		return NULL;
	}
	regression->state = LAB_REGRESSION_DISMISSED;
	regression->watched = !regression->mainline;
	lab_text_set(&regression->reason, "it was dismissed by hand");
	g_free(regression->changed);
	regression->changed = now_as("%FT%TZ");
	return lab_history_put_regression(history, regression, error) ?
		       g_steal_pointer(&regression) :
		       NULL;
}
