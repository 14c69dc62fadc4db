/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the judged counters grow in a sweep over the CPUs, and what that gives on a larger machine.
 */
#include "words.h"

#include <math.h>

#define LEAST_POINTS 3
#define DEFAULT_TARGET 128

/* Whether they are points of one case that differ in no parameter but `swept`. */
static gboolean lie_in_line(const LabCase *a, const LabCase *b, const char *swept)
{
	LAB_EACH (const LabPair, param, a->params)
		if (!g_str_equal(param->name, swept) &&
		    g_strcmp0(param->value, lab_pairs_get(b->params, param->name)) != 0)
			return FALSE;
	return g_str_equal(a->name, b->name);
}

/* The LabCaseResult of that line. It is empty unless `first` begins it, and the CPUs vary along it.
 */
static GPtrArray *find_line(const LabResult *result, const LabCaseResult *first, const char *swept)
{
	g_autoptr(GHashTable) sizes = g_hash_table_new(g_int64_hash, g_int64_equal);
	GPtrArray *line = g_ptr_array_new();

	LAB_EACH (LabCaseResult, entry, result->cases) {
		if (!lie_in_line(first->spec, entry->spec, swept))
			continue;
		if ((!line->len && entry != first) ||
		    !g_hash_table_add(sizes, &entry->spec->machine->cpus)) {
			g_ptr_array_set_size(line, 0);
			break;
		}
		g_ptr_array_add(line, entry);
	}
	return line;
}

static const LabMetric *find_counter(const LabCaseResult *entry, const LabMetric *like)
{
	LAB_EACH (const LabMetric, metric, entry->judgement->metrics)
		if (lab_metric_has_verdict(metric) && metric->clock == like->clock &&
		    g_str_equal(metric->name, like->name))
			return metric;
	return NULL;
}

/* How far boots lay from their median. One stray boot would make any growth look constant. */
typedef struct {
	double furthest;
	double next;
} Noise;

static void add_noise(Noise *noise, const GArray *samples, double median)
{
	for (guint i = 0; i < samples->len; i++) {
		double distance = fabs(g_array_index(samples, double, i) - median);

		noise->next = fmax(noise->next, fmin(distance, noise->furthest));
		noise->furthest = fmax(noise->furthest, distance);
	}
}

static void add_growth(json_object *list, const GPtrArray *line, const LabMetric *counter)
{
	const LabCase *first = ((const LabCaseResult *)line->pdata[0])->spec;
	gint64 target = first->measure->extrapolate ?: DEFAULT_TARGET;
	g_autoptr(json_object) growth = json_object_new_object();
	g_autofree double *sizes = g_new(double, line->len);
	g_autofree double *counts = g_new(double, line->len);

	lab_json_set_text(growth, "counter", counter->name);
	json_object *cases = report_add_array(growth, "cases");
	json_object *cpus = report_add_array(growth, "cpus");

	lab_json_set_int(growth, "extrapolated_to", target);
	for (guint i = 0; i < line->len; i++) {
		const LabCaseResult *entry = line->pdata[i];

		if (!find_counter(entry, counter))
			return;
		sizes[i] = (double)entry->spec->machine->cpus;
		json_object_array_add(cases, lab_json_text(entry->spec->label));
		json_object_array_add(cpus, json_object_new_int64(entry->spec->machine->cpus));
	}
	for (int role = BASELINE; role <= PATCHED; role++) {
		json_object *side = report_add_object(growth, report_roles[role]);
		json_object *measured = report_add_array(side, "measured");
		Noise noise = { 0 };

		for (guint i = 0; i < line->len; i++) {
			const LabMetric *metric = find_counter(line->pdata[i], counter);

			counts[i] = role == PATCHED ? metric->patched : metric->baseline;
			add_noise(&noise,
				  role == PATCHED ? metric->patched_samples :
						    metric->baseline_samples,
				  counts[i]);
			json_object_array_add(measured, lab_json_number(counts[i]));
		}
		LabGrowth fit =
			lab_fit_growth(sizes, counts, line->len, noise.next, (double)target);

		lab_json_set_text(side, "law", lab_growth_law_names[fit.law]);
		lab_json_set_number(side, "extrapolated", round(fit.extrapolated));
	}
	json_object_array_add(list, g_steal_pointer(&growth));
}

void report_add_growth(const LabResult *result, json_object *entry)
{
	json_object *list = report_add_array(entry, "growth");

	LAB_EACH (const LabCaseResult, first, result->cases) {
		for (guint i = 0; first->spec->measure && i < first->spec->params->len; i++) {
			const LabPair *swept = first->spec->params->pdata[i];
			g_autoptr(GPtrArray) line = find_line(result, first, swept->name);

			LAB_EACH (const LabMetric, metric, first->judgement->metrics)
				if (line->len >= LEAST_POINTS && metric->counter)
					add_growth(list, line, metric);
		}
	}
}

static const char *describe_side(Pool *pool, json_object *result, json_object *growth, int role)
{
	json_object *side = AT(growth, report_roles[role]);
	g_autoptr(LabStrings) counts = lab_strings_new();

	LAB_JSON_EACH (count, AT(side, "measured"))
		lab_strings_add(counts, report_amount(pool, NULL, json_object_get_double(count)),
				NULL);
	const char *seen =
		report_say(pool, "On %s it is %s (%s)", report_side_name(result, role),
			   TEXT(side, "law"), report_keep(pool, lab_strings_join(counts, "; ")));
	double value = NUMBER(side, "extrapolated");

	if (isnan(value))
		return report_say(pool, "%s, and cannot be extrapolated.", seen);
	/* Two digits, as it is no measurement. */
	double step = pow(10, fmax(floor(log10(value)) - 1, 0));

	return report_say(pool, "%s, which extrapolates to about %s at %d CPUs.", seen,
			  report_amount(pool, NULL, round(value / step) * step),
			  INT(growth, "extrapolated_to"));
}

const char *report_growth(Pool *pool, json_object *result, json_object *growth)
{
	return report_say(pool, "%s over %s CPUs, in %s and the rest of its sweep. %s %s",
			  TEXT(growth, "counter"), report_list(pool, AT(growth, "cpus"), G_MAXUINT),
			  json_object_get_string(ITEM(growth, "cases", 0)),
			  describe_side(pool, result, growth, BASELINE),
			  describe_side(pool, result, growth, PATCHED));
}
