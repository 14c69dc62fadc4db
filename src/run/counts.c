/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the emulator counted in a trial: the totals of each run, and the share of each function. */
#include "watch.h"

#include <math.h>

#define SPAN_LINE "^SPAN (\\S{1,100}) ([1-9]\\d{0,8}) ([1-9]\\d{0,14})$"
#define ELSEWHERE "[modules]"

static void add_totals(const LabArch *arch, const uint64_t *totals, LabRepeat *repeat)
{
	for (int counter = 0; counter < LAB_COUNTERS; counter++)
		if (counter != LAB_TLBI_BROADCAST || !arch->broadcast_counter)
			lab_values_set(repeat->counters, lab_counter_names[counter],
				       (double)totals[counter]);
}

static void add_kernels_broadcasts(const LabArch *arch, const LabTrial *trial)
{
	LAB_EACH (const LabRepeat, repeat, trial->repeats) {
		double count = lab_values_get(repeat->counters, arch->broadcast_counter);

		if (!isnan(count))
			lab_values_set(repeat->counters, lab_counter_names[LAB_TLBI_BROADCAST],
				       count);
	}
}

/* From a program's line "SPAN metric number operations"; see lab_span_metric() in labctl.h. */
typedef struct {
	char *key;
	guint number;
	double operations;
} Span;

static void span_free(void *data)
{
	Span *span = data;

	g_free(span->key);
	g_free(span);
}

/* By metric. Only the last run is broken down, so its lines replace those of the others. */
static GHashTable *read_spans(const char *dir)
{
	GHashTable *spans = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, span_free);
	g_autofree char *path = g_build_filename(dir, LAB_FILE_STDOUT, NULL);
	g_autofree char *raw = lab_file_read(path, LAB_LOG_LIMIT, NULL, NULL);
	g_autofree char *text = g_utf8_make_valid(raw ?: "", -1);
	g_autoptr(GRegex) line = g_regex_new(SPAN_LINE, G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(line, text, 0, &match);
	     g_match_info_matches(match) && g_hash_table_size(spans) < LAB_SPAN_LIMIT;
	     g_match_info_next(match, NULL)) {
		g_auto(GStrv) words = g_match_info_fetch_all(match);
		Span span = { g_strconcat(LAB_SPAN_KEY, words[1], NULL),
			      (guint)strtoul(words[2], NULL, 10), g_ascii_strtod(words[3], NULL) };

		g_hash_table_replace(spans, span.key, g_memdup2(&span, sizeof(span)));
	}
	return spans;
}

typedef struct {
	LabSymbols *symbols;
	LabFunctionCounts *counts;
	GHashTable *by_symbol;
} Naming;

static void add_count(Naming *naming, guint64 address, const char *key, double count)
{
	g_autofree char *symbol = lab_symbols_function_at(naming->symbols, address);
	const char *name = symbol ?: ELSEWHERE;
	LabFunctionCount *function = g_hash_table_lookup(naming->by_symbol, name);

	if (!function) {
		function = lab_function_count_new();
		function->name = g_strdup(name);
		function->file = lab_symbols_inlined(naming->symbols, address, function->inlined);
		g_ptr_array_add(naming->counts->functions, function);
		g_hash_table_insert(naming->by_symbol, function->name, function);
	}
	double before = lab_values_get(function->counts, key);

	lab_values_set(function->counts, key, count + (isnan(before) ? 0 : before));
}

static void add_site(Naming *naming, const LabSiteCount *site, const GList *spans)
{
	if (!site->span)
		add_count(naming, site->address, lab_counter_names[site->counter],
			  (double)site->count);
	for (; spans; spans = spans->next) {
		const Span *span = spans->data;

		if (span->number == site->span && site->counter == LAB_INSN_KERNEL)
			add_count(naming, site->address, span->key,
				  (double)site->count / span->operations);
	}
}

/* Functions are named while the vmlinux is at hand, so that reports can do without it. */
static void save_functions(LabWatch *watch, const LabCountTable *table)
{
	const LabTrialSetup *setup = watch->setup;
	g_autoptr(LabSymbols) symbols = lab_symbols_open(setup->build->vmlinux, &watch->logs.error);
	g_autoptr(LabFunctionCounts) counts = lab_function_counts_new();
	g_autoptr(GHashTable) by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) by_metric = read_spans(setup->dir);
	g_autoptr(GList) spans = g_hash_table_get_values(by_metric);
	g_autofree char *path = g_build_filename(setup->dir, LAB_FILE_COUNTS, NULL);
	Naming naming = { symbols, counts, by_symbol };

	if (!symbols)
		return;
	for (guint64 i = 0; i < table->site_count; i++)
		add_site(&naming, &table->sites[i], spans);
	lab_record_write(&lab_function_counts_type, counts, path, &watch->logs.error);
}

void lab_watch_take_counts(LabWatch *watch)
{
	const LabCountTable *table = watch->vm ? lab_vm_counts(watch->vm) : NULL;
	LabTrial *trial = watch->trial;

	if (watch->setup->counting && watch->setup->arch->broadcast_counter)
		add_kernels_broadcasts(watch->setup->arch, trial);
	if (!table || trial->end != LAB_END_FINISHED)
		return;
	/* Only the agent should mark runs. If the case did so too, no total can be told from
	 * another. */
	if (table->run_count != trial->repeats->len || table->run_count > LAB_RUN_LIMIT) {
		lab_strings_add(trial->remarks,
				"nothing was counted, as the case marked runs itself", NULL);
		return;
	}
	for (guint i = 0; i < trial->repeats->len; i++)
		add_totals(watch->setup->arch, table->runs[i], trial->repeats->pdata[i]);
	if (table->site_count > LAB_SITE_LIMIT)
		lab_strings_add(trial->remarks, "its spans ran too much code to be broken down",
				NULL);
	else if (table->by_site && !watch->logs.error)
		save_functions(watch, table);
}
