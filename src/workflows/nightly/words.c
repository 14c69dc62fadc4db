/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A night in words: for the terminal and for messages, both from its JSON. */
#include "night.h"

#include <math.h>

#define LINE_LIMIT 400	  /* characters */
#define SUBJECT_LIMIT 160 /* likewise */

static char *clip(const char *text, glong limit)
{
	if (g_utf8_strlen(text, -1) <= limit)
		return g_strdup(text);
	return g_strdup_printf("%.*s...", (int)(g_utf8_offset_to_pointer(text, limit) - text),
			       text);
}

char *words_line(const char *text)
{
	g_autofree char *first = g_strndup(text ?: "", strcspn(text ?: "", "\n"));
	g_autofree char *safe = lab_text_line(first);

	return clip(safe, LINE_LIMIT);
}

char *words_title(const LabTrackedSymptom *symptom)
{
	g_autofree char *signature = words_line(symptom->signature ?: "a bad outcome");

	if (symptom->kind == LAB_TRACKED_BUILD)
		return g_strconcat("a build failure in ", signature, NULL);
	if (symptom->kind == LAB_TRACKED_BOOT)
		return g_str_equal(signature, lab_outcome_names[LAB_OUTCOME_BOOT_FAILURE]) ?
			       g_strdup("a failure to boot") :
			       g_strdup_printf("a failure to boot (%s)", signature);
	if (symptom->kind != LAB_TRACKED_METRIC)
		return g_steal_pointer(&signature);
	const char *clock = symptom->mode == LAB_MODE_WALL ? "wall" : "instruction";

	return isfinite(symptom->change) ? g_strdup_printf("%s %+.1f%% on the %s clock", signature,
							   100 * symptom->change, clock) :
					   g_strconcat(signature, " up from 0", NULL);
}

void words_describe(LabRegression *regression)
{
	const LabTrackedSymptom *first = regression->symptoms->pdata[0];
	g_autoptr(LabStrings) arches = lab_strings_new(), others = lab_strings_new();
	g_autofree char *title = words_title(first);

	LAB_EACH (const LabTrackedSymptom, symptom, regression->symptoms) {
		lab_strings_add_unique(arches, symptom->arch);
		if (symptom->kind == LAB_TRACKED_OUTCOME && symptom->signature &&
		    g_strcmp0(symptom->signature, first->signature) != 0)
			lab_strings_add_unique(others, symptom->signature);
	}
	g_autofree char *list = lab_strings_join(arches, ", ");

	g_free(regression->title);
	g_free(regression->where);
	regression->title = others->len ? g_strdup_printf("%s, and %u more", title, others->len) :
			    regression->drift ? g_strconcat("drift of ", title, NULL) :
						g_steal_pointer(&title);
	regression->where = g_strdup_printf("%s/%s on %s", first->scenario, first->label, list);
}

static const char *text_of(json_object *object, const char *key)
{
	return lab_json_get_text(object, key) ?: "";
}

static const char *state_words(json_object *regression)
{
	static const char *const words[] = { "new",	   "still there", "now in mainline",
					     "not tested", "fixed",	  "dismissed" };
	int state = lab_enum_find(lab_regression_state_names, text_of(regression, "state"));

	return state < 0 ? text_of(regression, "state") : words[state];
}

static void add_heading(GString *text, json_object *night)
{
	g_string_append_printf(text, "%s (%.12s) against its mainline base %.12s\n",
			       text_of(night, "tag"), text_of(night, "commit"),
			       text_of(night, "base"));
}

static void add_regression(GString *text, json_object *regression)
{
	g_string_append_printf(text, "\nRegression %d, %s: %s\n",
			       (int)lab_json_get_int(regression, "id"), state_words(regression),
			       text_of(regression, "title"));
	g_string_append_printf(text, "  Where:    %s\n  Since:    %s\n  Seen:     %s\n",
			       text_of(regression, "where"), text_of(regression, "first_tag"),
			       text_of(regression, "reason"));
	json_object *first = json_object_array_get_idx(lab_json_get(regression, "symptoms"), 0);
	const char *heading = "Moved:";

	LAB_JSON_EACH (function, lab_json_get(first, "functions")) {
		g_string_append_printf(text, "  %-9s %s\n", heading,
				       json_object_get_string(function));
		heading = "";
	}
	if (lab_json_get_bool(regression, "drift"))
		g_string_append_printf(text, "  Culprit:  none: %s\n",
				       text_of(regression, "no_culprit"));
	else if (*text_of(regression, "culprit"))
		g_string_append_printf(text, "  Culprit:  %.12s (\"%s\")\n",
				       text_of(regression, "culprit"),
				       text_of(regression, "subject"));
	else
		g_string_append_printf(text, "  Culprit:  unknown: %s\n",
				       text_of(regression, "no_culprit"));
	if (*text_of(regression, "url"))
		g_string_append_printf(text, "  Report:   %s\n", text_of(regression, "url"));
	else if (*text_of(regression, "last_run"))
		g_string_append_printf(text, "  Report:   labctl report %s\n",
				       text_of(regression, "last_run"));
}

static void add_results(GString *text, json_object *night, gboolean all)
{
	const char *gap = all ? "\n" : "\nNot tested in full:\n";

	LAB_JSON_EACH (result, lab_json_get(night, "results")) {
		const char *verdict = text_of(result, "verdict");
		gboolean pass = g_str_equal(verdict, "pass");

		if (!all && (pass || g_str_equal(verdict, "regression")))
			continue;
		g_string_append_printf(text, "%s  %-12s  %-7s  %s: %s\n", gap, verdict,
				       text_of(result, "arch"), text_of(result, "scenario"),
				       text_of(result, "reason"));
		gap = "";
	}
	LAB_JSON_EACH (note, lab_json_get(night, "notes"))
		g_string_append_printf(text, "\n%s\n", json_object_get_string(note));
}

static char *subject_of(const LabNight *record, json_object *changes)
{
	g_autoptr(GString) subject = g_string_new(NULL);
	g_autoptr(GPtrArray) counts = lab_value_list();
	json_object *first = json_object_array_get_idx(changes, 0);

	g_string_printf(subject, "[labctl] %s: ", record->tag);
	if (lab_json_length(changes) == 1) {
		g_string_append_printf(subject, "%s: %s", state_words(first),
				       text_of(first, "title"));
		return clip(subject->str, SUBJECT_LIMIT);
	}
	LAB_JSON_EACH (change, changes)
		lab_values_set(counts, state_words(change),
			       fmax(lab_values_get(counts, state_words(change)), 0) + 1);
	g_string_append(subject, "regressions");
	LAB_EACH (const LabValue, count, counts)
		g_string_append_printf(subject, "%s %g %s", count == counts->pdata[0] ? ":" : ",",
				       count->value, count->name);
	return g_strdup(subject->str);
}

json_object *words_message(const LabEnv *env, const LabNight *record, const GPtrArray *changes)
{
	json_object *message = json_object_new_object(), *list = json_object_new_array();
	json_object *night = lab_record_to_json(&lab_night_type, record);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *id = g_uuid_string_random();

	add_heading(text, night);
	LAB_EACH (const LabRegression, regression, changes) {
		json_object *change = lab_record_to_json(&lab_regression_type, regression);
		g_autofree char *url = env->services->daemon.url && regression->last_run ?
					       g_strconcat(env->services->daemon.url, "/runs/",
							   regression->last_run, NULL) :
					       NULL;

		lab_json_set_text(change, "url", url);
		json_object_array_add(list, change);
		add_regression(text, change);
	}
	add_results(text, night, FALSE);
	g_autofree char *subject = subject_of(record, list);
	g_autofree char *safe = lab_text_terminal(text->str, -1);

	lab_json_set_int(message, "format", LAB_NIGHTLY_FORMAT);
	lab_json_set_text(message, "id", id);
	lab_json_set_text(message, "subject", subject);
	lab_json_set_text(message, "text", safe);
	lab_json_set(message, "night", night);
	lab_json_set(message, "changes", list);
	return message;
}

char *lab_nightly_text(json_object *document)
{
	g_autoptr(GString) text = g_string_new(NULL);
	json_object *night = lab_json_get(document, "night");

	if (night) {
		add_heading(text, night);
		add_results(text, night, TRUE);
		LAB_JSON_EACH (regression, lab_json_get(document, "regressions"))
			add_regression(text, regression);
		g_string_append_c(text, '\n');
	}
	LAB_JSON_EACH (transport, lab_json_get(document, "sent"))
		g_string_append_printf(text, "Sent by %s.\n", json_object_get_string(transport));
	LAB_JSON_EACH (message, lab_json_get(document, "unsent"))
		g_string_append_printf(text, "Not sent by %s: %s\n", text_of(message, "transport"),
				       text_of(message, "error"));
	if (night)
		g_string_append_printf(text, "%s: %s\n", text_of(document, "verdict"),
				       text_of(document, "reason"));
	return lab_text_terminal(text->str, -1);
}

LabExit lab_nightly_exit(json_object *document)
{
	return lab_verdict_exit(lab_report_verdict(document));
}
