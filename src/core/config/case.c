/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `cases:`, each with what it inherits, swept over its parameters. */
#include "parts.h"

#define MAX_RESOLVED (64 * LAB_MIB)

typedef struct {
	Reader *r;
	const Node *root;
	const LabOverrides *overrides;
	const Node *flags;
	LabScenario *scenario;
	const LabCase *shared; /* what the top level gives every case */
	const Node *params;    /* of the top level */
	GHashTable *labels;
	GHashTable *names;
	gint64 weight; /* of the cases so far, each with its copy of the top level */
} Cases;

/* The keys that the top level and a case both have. A count of 0 is one that nobody gave. */
static void read_inherited(Reader *r, const Node *map, LabCase *spec)
{
	const GPtrArray *ignore = cfg_list(r, cfg_get(map, "ignore"));
	const Node *script = cfg_get(map, "setup");
	const char *setup = script && script->text && !*script->text ? NULL : cfg_text(r, script);

	if (setup && spec->setup)
		setup = cfg_format(r, "%s%s%s", spec->setup,
				   g_str_has_suffix(spec->setup, "\n") ? "" : "\n", setup);
	if (setup)
		lab_text_set(&spec->setup, setup);
	cfg_duration(r, cfg_get(map, "timeout"), &spec->timeout);
	cfg_int(r, cfg_get(map, "trials"), 1, CFG_MAX_TRIALS, &spec->trials);
	cfg_int(r, cfg_get(map, "budget"), 1, CFG_MAX_TRIALS, &spec->budget);
	cfg_requires(r, cfg_get(map, "requires"), spec->requires);
	cfg_strings(r, cfg_get(map, "collect"), "[^\\n]+", "a path in the guest", spec->collect);
	LAB_EACH (const Node, pattern, ignore)
		lab_strings_add(spec->ignore, cfg_regex(r, pattern, 0), NULL);
}

static void read_profile(Reader *r, const Node *node, LabCase *spec)
{
	if (!node)
		return;
	lab_profile_free(spec->profile);
	spec->profile = cfg_profile(r, node);
}

static gint64 read_count_flag(Reader *r, const char *flag, gint64 value)
{
	gint64 count = 0;

	if (value)
		cfg_int(r, cfg_flag(r, flag, cfg_format(r, "%" G_GINT64_FORMAT, value)), 1,
			CFG_MAX_TRIALS, &count);
	return count;
}

/* A flag outranks the file, and the file the defaults; the weaker of the two counts gives way. */
static void settle_counts(const Cases *cases, const Node *map, LabCase *spec)
{
	gint64 trials = read_count_flag(cases->r, "--trials", cases->overrides->trials);
	gint64 budget = read_count_flag(cases->r, "--budget", cases->overrides->budget);
	const Node *written = cfg_get(map, "budget") ?: cfg_get(cases->root, "budget");

	if (written && spec->budget && spec->trials > spec->budget)
		cfg_conflict(cases->r, written->place,
			     "a budget of %d is less than the %d trials asked for; raise it",
			     (int)spec->budget, (int)spec->trials);
	if (budget && trials > budget)
		cfg_problem(cases->r, (Place){ .file = "--budget" },
			    "it is less than --trials; raise it");
	spec->budget = budget ?: spec->budget ?: MAX(LAB_DEFAULT_BUDGET, spec->trials);
	spec->trials = trials ?: MIN(spec->trials ?: LAB_DEFAULT_TRIALS, spec->budget);
	spec->budget = MAX(spec->budget, spec->trials);
}

/* With the baseline on both sides, nothing that is said of the patch holds. */
static void forget_patch(LabCase *spec)
{
	spec->claim = LAB_CLAIM_NONE;
	g_ptr_array_set_size(spec->accept, 0);
	for (guint i = spec->evidence->len; i-- > 0;) {
		LabProof *proof = spec->evidence->pdata[i];

		if (g_strcmp0(proof->side, "patched") == 0)
			g_ptr_array_remove_index(spec->evidence, i);
		else
			g_clear_pointer(&proof->side, g_free);
	}
}

static void apply_overrides(const Cases *cases, LabCase *spec)
{
	Reader *r = cases->r;
	const char *dir = r->dir;

	r->dir = cfg_keep(r, g_get_current_dir());
	read_profile(r, cfg_flag(r, "--profile", cases->overrides->profile), spec);
	r->dir = dir;
	cfg_override_clock(r, cfg_flag(r, "--clock", cases->overrides->clock), spec->measure);
	if (spec->measure && cases->overrides->callgraph)
		spec->measure->callgraph = TRUE;
	if (cases->overrides->aa)
		forget_patch(spec);
}

/* All of a case but what differs between the points of its sweep. */
static LabCase *read_case(Cases *cases, const Node *map)
{
	Reader *r = cases->r;
	LabCase *spec = lab_case_copy(cases->shared);
	const Node *name = cfg_need(r, map, "name", "a case");
	const Node *run = cfg_need(r, map, "run", "a case");

	spec->name = g_strdup(cfg_name(r, name));
	if (spec->name && !g_hash_table_add(cases->names, name->text)) {
		cfg_problem(r, name->place, "another case is called \"%s\"; rename this one",
			    spec->name);
		g_clear_pointer(&spec->name, g_free);
	}
	spec->run = g_strdup(cfg_script(r, run, spec->strict));
	spec->expect = cfg_expect(r, cfg_get(map, "expect"));
	spec->description = g_strdup(cfg_line(r, cfg_get(map, "description")));
	cfg_outcome_words(r, cfg_get(map, "outcomes"), spec->outcome_words);
	read_inherited(r, map, spec);
	read_profile(r, cfg_get(map, "profile"), spec);
	cfg_evidence(r, cfg_get(map, "evidence"), spec->evidence);
	cfg_measure(r, map, spec);
	cfg_faults(r, map, spec);
	settle_counts(cases, map, spec);
	apply_overrides(cases, spec);
	return spec;
}

/* Counts one more point of the case `map`, which copies all that it inherits. */
static gboolean has_room(Cases *cases, const Node *map, const Node *machine)
{
	const Node *all = cfg_get(cases->root, "cases");
	gint64 inherited = cases->root->weight - (all ? all->weight : 0);

	cases->weight += inherited + map->weight + (machine ? machine->weight : 0);
	if (cases->weight <= MAX_RESOLVED)
		return TRUE;
	cfg_problem(cases->r, map->place,
		    "with all that they inherit, the cases pass the limit of %d MiB; move "
		    "long scripts to files",
		    (int)(MAX_RESOLVED / LAB_MIB));
	return FALSE;
}

static gboolean add_point(Cases *cases, const Node *map, const Node *machine, LabCase *spec)
{
	const LabStrings *arches = spec->requires->arch;
	Reader *r = cases->r;
	gboolean partial = r->partial;

	g_ptr_array_add(cases->scenario->cases, spec);
	if (spec->name && !g_hash_table_add(cases->labels, spec->label))
		cfg_problem(r, map->place, "two points of the sweep are both %s; change a value",
			    spec->label);
	machine = cfg_substitute(r, machine, spec->params);
	/* A case that is skipped here may ask for a machine that only another architecture has. */
	r->partial |= arches->len && !lab_strings_contain(arches, r->arch->name);
	spec->machine = cfg_machine(r, machine);
	cfg_fit_faults(r, map, spec);
	r->partial = partial;
	return has_room(cases, map, machine);
}

/* FALSE once a limit is passed. */
static gboolean add_points(Cases *cases, const Node *map, const LabCase *model)
{
	Reader *r = cases->r;
	const Node *own = cfg_params(r, cfg_get(map, "params"));
	const Node *params = cfg_params_override(r, cfg_merge(r, cases->params, own), cases->flags);
	const Node *machine =
		cfg_merge(r, cfg_get(cases->root, "machine"), cfg_get(map, "machine"));
	gsize points = cfg_sweep_size(params);

	if (cases->scenario->cases->len + points > CFG_MAX_CASES) {
		cfg_problem(
			r, map->place,
			"sweeps included, this passes the limit of %d cases; split the scenario",
			CFG_MAX_CASES);
		return FALSE;
	}
	for (gsize i = 0; i < points; i++) {
		LabCase *spec = lab_case_copy(model);

		cfg_sweep_point(params, i, spec);
		if (!add_point(cases, map, machine, spec))
			return FALSE;
	}
	return TRUE;
}

static gboolean add_case(Cases *cases, const Node *map)
{
	g_autoptr(LabCase) model = read_case(cases, map);

	return add_points(cases, map, model);
}

/* An entry of `tests:` is one case until its collection has been built and can be listed. */
static gboolean add_tests(Cases *cases, const Node *entry)
{
	Reader *r = cases->r;
	const char *name = cfg_test(r, entry);
	Node *map = cfg_node(r, NODE_MAP, entry->place);

	if (!name || !g_hash_table_add(cases->names, (char *)name))
		return TRUE;
	cfg_append(
		map, cfg_node_text(r, entry->place, "machine"),
		cfg_merge(r, cfg_test_machine(r, entry->place), cfg_get(cases->root, "machine")));
	g_autoptr(LabCase) model = lab_case_copy(cases->shared);

	model->name = g_strdup(name);
	model->test = g_strdup(name);
	model->run = g_strdup("echo INCONCLUSIVE its collection was not built; exit 1");
	model->strict = FALSE;
	model->expect = cfg_expect(r, NULL);
	if (!cfg_get(cases->root, "timeout"))
		model->timeout = 0;
	if (!cfg_get(cfg_get(cases->root, "kernels"), "profile"))
		read_profile(r, cfg_flag(r, NULL, LAB_GENERAL_PROFILE), model);
	settle_counts(cases, map, model);
	apply_overrides(cases, model);
	return add_points(cases, map, model);
}

static LabCase *read_shared(Reader *r, const Node *root)
{
	const Node *profile = cfg_get(cfg_get(root, "kernels"), "profile");
	const Node *version = cfg_get(root, "version");
	LabCase *shared = lab_case_new();
	gboolean partial = r->partial;

	shared->strict = version && g_strcmp0(version->text, "2") == 0;
	shared->timeout = LAB_DEFAULT_TIMEOUT;
	shared->requires = lab_requires_new();
	read_inherited(r, root, shared);
	read_profile(r, profile ?: cfg_flag(r, NULL, "timing"), shared);
	/* Every case may override a value of the machine, and it must still be a sound one. */
	r->partial = TRUE;
	lab_machine_free(
		cfg_machine(r, cfg_substitute(r, cfg_get(root, "machine"), shared->params)));
	r->partial = partial;
	return shared;
}

void cfg_cases(Reader *r, const Node *root, const LabOverrides *overrides, const Node *flags,
	       LabScenario *scenario)
{
	static const char *const keys[] = { "name",	"run",	   "timeout", "expect",
					    "claim",	"measure", "accept",  "evidence",
					    "params",	"setup",   "trials",  "budget",
					    "requires", "ignore",  "collect", "machine",
					    "profile",	"then",	   "fail",    "description",
					    "outcomes", NULL };
	g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(LabCase) shared = read_shared(r, root);
	const Node *params = cfg_params(r, cfg_get(root, "params"));
	const GPtrArray *tests = cfg_list(r, cfg_get(root, "tests"));
	const Node *list =
		tests->len ? cfg_get(root, "cases") : cfg_need(r, root, "cases", "a scenario");
	const GPtrArray *entries = cfg_list(r, list);
	Cases cases = { r, root, overrides, flags, scenario, shared, params, labels, names, 0 };

	if (list && list->kind != NODE_TEXT && !list->items->len && !tests->len)
		cfg_conflict(r, list->place,
			     "there is no case; add one, with a name and what to run");
	LAB_EACH (const Node, entry, entries)
		if (cfg_map(r, entry, "a case", keys) && !add_case(&cases, entry))
			return;
	LAB_EACH (const Node, entry, tests)
		if (!add_tests(&cases, entry))
			return;
}
