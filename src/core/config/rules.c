/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a case is held to: `expect:`, `outcomes:`, `evidence:` and `requires:`. */
#include "parts.h"

#define MAX_SIGNAL_CODE 0x80

static gboolean can_be_expected(LabOutcome outcome)
{
	return outcome != LAB_OUTCOME_ERROR && outcome != LAB_OUTCOME_BOOT_FAILURE &&
	       outcome != LAB_OUTCOME_INCONCLUSIVE && outcome != LAB_OUTCOME_SKIP;
}

/* The names of the outcomes that say something of the kernel. */
static LabStrings *telling_outcomes(void)
{
	LabStrings *names = lab_strings_new();

	for (LabOutcome each = 0; each < LAB_OUTCOME_COUNT; each++)
		if (can_be_expected(each))
			lab_strings_add(names, lab_outcome_names[each], NULL);
	return names;
}

static gboolean read_outcome(Reader *r, const Node *node, LabOutcome *outcome)
{
	g_autoptr(LabStrings) names = telling_outcomes();
	int known = node ? lab_enum_find(lab_outcome_names, node->text) : -1;

	if (known >= 0 && !can_be_expected(known)) {
		cfg_problem(
			r, node->place,
			"\"%s\" cannot be expected, as it says nothing of the kernel; expect what "
			"a correct kernel does",
			node->text);
		return FALSE;
	}
	int index = cfg_choice(r, node, "outcome", lab_strings_argv(names));

	if (index >= 0)
		*outcome = lab_enum_find(lab_outcome_names, names->pdata[index]);
	return index >= 0;
}

static char *read_code(Reader *r, const Node *node, LabOutcome signal)
{
	g_autoptr(LabStrings) names = lab_strings_new();

	for (gint64 code = 1; code <= MAX_SIGNAL_CODE; code++)
		lab_strings_add(names, lab_signal_code_name(signal, code), NULL);
	int index = cfg_choice(r, node, cfg_format(r, "%s code", lab_outcome_names[signal]),
			       lab_strings_argv(names));

	return index >= 0 ? g_strdup(names->pdata[index]) : NULL;
}

LabExpect *cfg_expect(Reader *r, const Node *node)
{
	const Node *map = cfg_is(node, NODE_MAP) ? node : NULL;
	const Node *process = cfg_get(map, "process"), *code = cfg_get(map, "code");
	const Node *detail = process ?: code, *title = cfg_get(map, "title");
	LabExpect *expect = lab_expect_new();

	cfg_map(r, map, "expect", LAB_ARGV("outcome", "process", "code", "title"));
	expect->outcome = LAB_OUTCOME_OK;
	expect->process = g_strdup(cfg_match(r, process, "[^\\n]{1,15}",
					     "a process name; the kernel keeps 15 bytes of it"));
	if (!read_outcome(r, map ? cfg_need(r, map, "outcome", "expect") : node, &expect->outcome))
		return expect;
	if (lab_outcome_is_signal(expect->outcome))
		expect->code = read_code(r, code, expect->outcome);
	else if (detail)
		cfg_problem(r, detail->place,
			    "only a signal has a process and a code; remove them");
	if (lab_outcome_is_finding(expect->outcome))
		expect->title = g_strdup(cfg_regex(r, title, 0));
	else if (title)
		cfg_problem(r, title->place,
			    "only a kernel finding has a title; remove it, or expect one such as "
			    "warning");
	return expect;
}

void cfg_outcome_words(Reader *r, const Node *node, GPtrArray *words)
{
	const Node *map = cfg_map(r, node, "outcomes", NULL);

	for (guint i = 0; map && i < map->keys->len; i++) {
		g_autoptr(LabStrings) names = telling_outcomes();
		int index = cfg_choice(r, map->keys->pdata[i], "outcome", lab_strings_argv(names));
		const char *text = cfg_line(r, map->items->pdata[i]);

		if (index >= 0 && text)
			lab_pairs_set(words, names->pdata[index], text);
	}
}

static const char *read_target(Reader *r, const Node *node, LabProofKind kind)
{
	if (kind == LAB_PROOF_TRACEPOINT)
		return cfg_match(r, node, CFG_TRACEPOINT, "a tracepoint; write SYSTEM:EVENT");
	if (kind == LAB_PROOF_KPROBE)
		return cfg_match(r, node, CFG_FUNCTION, "the name of a kernel function");
	return cfg_regex(r, node, 0);
}

static LabProof *read_proof(Reader *r, const Node *node)
{
	static const char *const keys[] = { "kprobe", "tracepoint", "message",
					    "filter", "side",	    NULL };
	static const char *const sides[] = { "baseline", "patched", NULL };
	gsize faults = r->faults;
	const Node *map = cfg_map(r, node, "evidence", keys);
	const Node *filter = cfg_get(map, "filter");
	int side = cfg_choice(r, cfg_get(map, "side"), "side", sides), targets = 0;
	LabProof *proof = lab_proof_new();

	for (LabProofKind kind = 0; lab_proof_kind_names[kind]; kind++) {
		const Node *target = cfg_get(map, lab_proof_kind_names[kind]);

		if (!target)
			continue;
		targets++;
		proof->kind = kind;
		lab_text_set(&proof->target, read_target(r, target, kind));
	}
	if (targets > 1 || (!targets && r->faults == faults))
		cfg_problem(
			r, node->place,
			"an entry of evidence has exactly one of kprobe, tracepoint and message");
	if (filter && proof->kind == LAB_PROOF_MESSAGE)
		cfg_problem(r, filter->place, "a message has no filter; narrow its expression");
	proof->filter = g_strdup(cfg_line(r, filter));
	proof->side = side >= 0 ? g_strdup(sides[side]) : NULL;
	return proof;
}

void cfg_evidence(Reader *r, const Node *node, GPtrArray *proofs)
{
	const GPtrArray *entries = cfg_list(r, node);

	LAB_EACH (const Node, entry, entries)
		g_ptr_array_add(proofs, read_proof(r, entry));
}

static const Node *read_version(Reader *r, const Node *node, char **version)
{
	const char *text = cfg_match(r, node, "[0-9]{1,4}\\.[0-9]{1,4}(\\.[0-9]{1,4})?",
				     "a kernel version; write it as 6.1 or 6.1.20");

	if (text)
		lab_text_set(version, text);
	return text ? node : NULL;
}

/* Only the numbers that both have count, since a `most` of 6.1 admits 6.1.20. */
static gboolean is_empty_range(const char *least, const char *most)
{
	for (char *a = (char *)least, *b = (char *)most;; a++, b++) {
		gint64 difference = g_ascii_strtoll(a, &a, 10) - g_ascii_strtoll(b, &b, 10);

		if (difference || !*a || !*b)
			return difference > 0;
	}
}

void cfg_requires(Reader *r, const Node *node, LabRequires *requires)
{
	const Node *map = cfg_map(r, node, "requires",
				  LAB_ARGV("arch", "config", "min_kernel", "max_kernel"));
	const GPtrArray *options = cfg_list(r, cfg_get(map, "config"));
	const Node *least = read_version(r, cfg_get(map, "min_kernel"), &requires->min_kernel);
	const Node *bound =
		read_version(r, cfg_get(map, "max_kernel"), &requires->max_kernel) ?: least;

	if (cfg_get(map, "arch"))
		g_ptr_array_set_size(requires->arch, 0);
	cfg_arches(r, cfg_get(map, "arch"), requires->arch);
	LAB_EACH (const Node, option, options)
		lab_strings_add(requires->config, cfg_option(r, option, TRUE), NULL);
	if (bound && requires->min_kernel && requires->max_kernel &&
	    is_empty_range(requires->min_kernel, requires->max_kernel))
		cfg_conflict(r, bound->place, "no kernel is from %s up to %s; check the two bounds",
			     requires->min_kernel, requires->max_kernel);
}
