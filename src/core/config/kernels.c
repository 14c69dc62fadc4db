/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `kernels:`, and the flags that replace its sides. */
#include "parts.h"

static void read_patches(Reader *r, const Node *node, LabStrings *paths)
{
	const GPtrArray *entries = cfg_list(r, node);

	LAB_EACH (const Node, entry, entries)
		lab_strings_add(paths, cfg_file(r, entry, FALSE), NULL);
}

static const char *read_revert(Reader *r, const Node *entry)
{
	const char *text = cfg_text(r, entry);

	if (text && (g_file_test(cfg_path(r, text), G_FILE_TEST_IS_REGULAR) ||
		     cfg_matches("[./~].*|" CFG_PATCH_FILE, text)))
		return cfg_file(r, entry, FALSE);
	return cfg_match(r, entry, CFG_COMMIT, "a patch file or a commit");
}

static void read_instrument(Reader *r, const Node *node, GPtrArray *instrument)
{
	const GPtrArray *entries = cfg_list(r, node);

	LAB_EACH (const Node, entry, entries) {
		LabInstrument *choice = lab_instrument_new();

		if (entry->kind == NODE_LIST && !entry->items->len)
			cfg_problem(r, entry->place, "this list has no alternative; name a patch");
		read_patches(r, entry, choice->alternatives);
		g_ptr_array_add(instrument, choice);
	}
}

static LabPause *read_pause(Reader *r, const Node *node)
{
	static const char owner[] = "a pause point";
	const Node *map =
		cfg_map(r, node, owner, LAB_ARGV("name", "file", "function", "before", "after"));
	LabPause *pause = lab_pause_new();

	pause->name = g_strdup(cfg_match(r, cfg_need(r, map, "name", owner), "\\w[\\w-]{0,63}",
					 "a name of letters, digits, - and _"));
	pause->file = g_strdup(cfg_match(r, cfg_need(r, map, "file", owner),
					 "(?!.*\\.\\.)\\w[\\w./+-]*\\.[ch]",
					 "a C file from the top of the tree, such as mm/memory.c"));
	pause->function = g_strdup(cfg_match(r, cfg_need(r, map, "function", owner),
					     "[A-Za-z_]\\w*", "a function's name"));
	pause->before = g_strdup(cfg_regex(r, cfg_need(r, map, "before", owner), 0));
	pause->after = g_strdup(cfg_regex(r, cfg_get(map, "after"), 0));
	return pause;
}

static void read_pauses(Reader *r, const Node *node, GPtrArray *pauses)
{
	const GPtrArray *entries = cfg_list(r, node);

	if (entries->len > LAB_MAX_PAUSES) {
		cfg_problem(r, node->place, "there are more than the limit of %d pause points",
			    LAB_MAX_PAUSES);
		return;
	}
	LAB_EACH (const Node, entry, entries) {
		LabPause *pause = read_pause(r, entry);

		LAB_EACH (const LabPause, other, pauses)
			if (pause->name && g_strcmp0(other->name, pause->name) == 0)
				cfg_problem(r, entry->place,
					    "another pause point is called \"%s\"; rename this one",
					    pause->name);
		g_ptr_array_add(pauses, pause);
	}
}

/* The KERNEL of a side, which may be written in place of its mapping. */
static const Node *own_source(const Node *side)
{
	return cfg_is(side, NODE_TEXT) ? side : cfg_get(side, "source");
}

/* All of a side but its source. */
static LabSide *read_side(Reader *r, const Node *node, gboolean baseline)
{
	static const char *const keys[] = { "source",  "config", "patches", "revert",
					    "cmdline", "name",	 NULL };
	const Node *map = cfg_is(node, NODE_TEXT) ? NULL : cfg_map(r, node, "a side", keys);
	const GPtrArray *reverts = cfg_list(r, cfg_get(map, "revert"));
	const Node *name = cfg_get(map, "name");
	LabSide *side = lab_side_new();

	if (name && baseline)
		cfg_problem(r, name->place, "the baseline is always called that; remove its name");
	side->name = g_strdup(baseline ? "baseline" : cfg_name(r, name));
	side->config = cfg_kconfig(r, cfg_get(map, "config"));
	side->cmdline = g_strdup(cfg_line(r, cfg_get(map, "cmdline")));
	read_patches(r, cfg_get(map, "patches"), side->patches);
	LAB_EACH (const Node, entry, reverts)
		lab_strings_add(side->revert, read_revert(r, entry), NULL);
	return side;
}

static gboolean is_taken(const LabScenario *scenario, const char *name)
{
	LAB_EACH (const LabSide, side, scenario->sides)
		if (g_strcmp0(side->name, name) == 0)
			return TRUE;
	return FALSE;
}

static char *unique_name(const LabScenario *scenario, const char *wanted)
{
	char *name = g_strdup(wanted);

	for (int number = 2; is_taken(scenario, name); number++) {
		g_free(name);
		name = g_strdup_printf("%s-%d", wanted, number);
	}
	return name;
}

static LabSource *side_source(Reader *r, const Node *node, const Node *kernels)
{
	const Node *spec = own_source(node) ?: cfg_need(r, kernels, "source", "kernels");
	const char *dir = r->dir;

	/* A flag's paths start where the user is. */
	if (spec && !spec->place.line)
		r->dir = cfg_keep(r, g_get_current_dir());
	LabSource *source = cfg_source(r, spec);

	r->dir = dir;
	return source;
}

static void add_side(Reader *r, const Node *node, const Node *kernels, gboolean several,
		     LabScenario *scenario)
{
	LabSide *side = read_side(r, node, !scenario->sides->len);
	const Node *spec = own_source(node);
	const Node *change = cfg_get(node, "patches") ?: cfg_get(node, "revert");

	side->source = side_source(r, node, kernels);
	if (side->source && side->source->kind == LAB_SOURCE_DEBIAN &&
	    g_str_has_prefix(side->source->location, "linux-image-") &&
	    side->patches->len + side->revert->len)
		cfg_conflict(
			r, change->place,
			"\"%s\" is prebuilt and cannot be patched; use a source, such as a tree",
			side->source->spec);
	if (side->name && is_taken(scenario, side->name))
		cfg_problem(r, cfg_get(node, "name")->place,
			    "another side is called \"%s\"; rename this one", side->name);
	if (!side->name)
		side->name = unique_name(scenario,
					 several && spec && spec->text ? spec->text : "patched");
	g_ptr_array_add(scenario->sides, side);
}

static void add_sides(Reader *r, const Node *kernels, const LabOverrides *overrides,
		      LabScenario *scenario)
{
	const Node *baseline = cfg_get(kernels, "baseline"), *listed = cfg_get(kernels, "patched");
	const GPtrArray *patched = cfg_list(r, listed);
	Node *flags = cfg_node(r, NODE_LIST, (Place){ 0 });

	if (cfg_is(listed, NODE_LIST) && !listed->items->len)
		cfg_problem(r, listed->place, "this list has no side; add one, or remove the key");
	if (patched->len > CFG_MAX_SIDES) {
		cfg_problem(r, listed->place, "there are more than the limit of %d patched sides",
			    CFG_MAX_SIDES);
		return;
	}
	for (guint i = 0; overrides->patched && i < overrides->patched->len; i++)
		cfg_append(flags, NULL, cfg_flag(r, "--patched", overrides->patched->pdata[i]));
	/* A side that a flag replaces must still be sound, but its source need not be here. */
	lab_side_free(read_side(r, baseline, TRUE));
	LAB_EACH (const Node, node, patched)
		lab_side_free(read_side(r, node, FALSE));
	add_side(r, cfg_flag(r, "--baseline", overrides->baseline) ?: baseline, kernels, FALSE,
		 scenario);
	if (overrides->aa) {
		LabSide *again = lab_side_copy(scenario->sides->pdata[0]);

		if (flags->items->len)
			cfg_problem(r, (Place){ .file = "--aa" },
				    "it leaves no room for --patched; drop one of them");
		lab_text_set(&again->name, "baseline-again");
		g_ptr_array_add(scenario->sides, again);
		return;
	}
	if (flags->items->len)
		patched = flags->items;
	LAB_EACH (const Node, node, patched)
		add_side(r, node, kernels, patched->len > 1, scenario);
	if (!patched->len)
		add_side(r, NULL, kernels, FALSE, scenario);
}

static const char *read_compiler(Reader *r, const Node *node)
{
	return cfg_match(r, node, "(gcc|clang|llvm)(-[0-9]+(\\.[0-9]+)*)?",
			 "a compiler; write gcc, clang or llvm, or one version as gcc-12");
}

void cfg_kernels(Reader *r, const Node *root, const LabOverrides *overrides, LabScenario *scenario)
{
	static const char *const keys[] = { "source",  "profile",    "compiler",
					    "config",  "instrument", "baseline",
					    "patched", "pause",	     NULL };
	const Node *kernels =
		cfg_map(r, cfg_need(r, root, "kernels", "a scenario"), "kernels", keys);
	const char *compiler = read_compiler(r, cfg_get(kernels, "compiler")) ?: "gcc";
	gboolean replaced = overrides->baseline || overrides->aa ||
			    (overrides->patched && overrides->patched->len);

	scenario->compiler = g_strdup(
		read_compiler(r, cfg_flag(r, "--compiler", overrides->compiler)) ?: compiler);
	scenario->config = cfg_kconfig(r, cfg_get(kernels, "config"));
	read_instrument(r, cfg_get(kernels, "instrument"), scenario->instrument);
	read_pauses(r, cfg_get(kernels, "pause"), scenario->pause);
	if (!replaced)
		lab_source_free(cfg_source(r, cfg_get(kernels, "source")));
	add_sides(r, kernels, overrides, scenario);
}
