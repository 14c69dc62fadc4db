/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Both sides' stacks merged into one tree, and the functions whose cost moved. */
#include "words.h"

#include <math.h>

#define DEPTH_LIMIT 128
#define NODE_LIMIT 500000
#define FUNCTION_LIMIT 200
#define LEAST_SHARE 0.004 /* of a side's cost: below it a node is pruned and a move ignored */

/* A call path, or a function wherever it was called from. Costs are by role. */
typedef struct {
	char *name;
	double self[2];
	double total[2];
	GHashTable *children; /* Node by name, or NULL */
	guint last_stack;
} Node;

typedef struct {
	Node calls;
	Node functions; /* its children are all of them */
	guint stacks;
	guint nodes;
} Graph;

static void node_clear(Node *node)
{
	g_clear_pointer(&node->children, g_hash_table_unref);
	g_free(node->name);
}

static void node_free(void *node)
{
	node_clear(node);
	g_free(node);
}

static void graph_clear(Graph *graph)
{
	node_clear(&graph->calls);
	node_clear(&graph->functions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graph, graph_clear)

static Node *child(Graph *graph, Node *parent, const char *name)
{
	if (!parent->children)
		parent->children = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, node_free);
	Node *node = g_hash_table_lookup(parent->children, name);

	if (!node) {
		node = g_new0(Node, 1);
		node->name = g_strdup(name);
		g_hash_table_insert(parent->children, node->name, node);
		graph->nodes++;
	}
	return node;
}

static void add_stack(Graph *graph, int role, const char *stack, double cost)
{
	g_auto(GStrv) names = g_strsplit(stack, ";", DEPTH_LIMIT + 1);
	Node *call = &graph->calls, *function = NULL;

	graph->stacks++;
	call->total[role] += cost;
	for (int i = 0; names[i] && i < DEPTH_LIMIT && graph->nodes < NODE_LIMIT; i++) {
		call = child(graph, call, names[i]);
		call->total[role] += cost;
		function = child(graph, &graph->functions, names[i]);
		/* Once for each stack, however often it recurses. */
		if (function->last_stack != graph->stacks)
			function->total[role] += cost;
		function->last_stack = graph->stacks;
	}
	call->self[role] += cost;
	if (function)
		function->self[role] += cost;
}

static double moved(const double cost[2])
{
	return cost[PATCHED] - cost[BASELINE];
}

static int descending(double a, double b)
{
	return (a < b) - (a > b);
}

static int by_move(const void *first, const void *second)
{
	const Node *a = first, *b = second;

	return descending(fabs(moved(a->self)), fabs(moved(b->self)))		?:
		       descending(fabs(moved(a->total)), fabs(moved(b->total))) ?:
		       strcmp(a->name, b->name);
}

static int by_cost(const void *first, const void *second, void *role)
{
	const Node *a = first, *b = second;

	return descending(a->total[GPOINTER_TO_INT(role)], b->total[GPOINTER_TO_INT(role)]) ?:
		       strcmp(a->name, b->name);
}

static GList *children(const Node *node)
{
	return node->children ? g_hash_table_get_values(node->children) : NULL;
}

static void add_tree(json_object *tree, const Graph *graph, const Node *parent, int role, int depth)
{
	g_autoptr(GList) nodes =
		g_list_sort_with_data(children(parent), by_cost, GINT_TO_POINTER(role));

	for (const GList *at = nodes; at; at = at->next) {
		const Node *node = at->data;
		double share = node->total[role] / graph->calls.total[role];

		if (!(share >= LEAST_SHARE))
			break;
		json_object *entry = report_append_object(tree);

		lab_json_set_int(entry, "depth", depth);
		lab_json_set_text(entry, "name", node->name);
		lab_json_set_number(entry, "percent", round(share * 10000) / 100);
		lab_json_set_number(entry, "self", round(node->self[role]));
		for (int side = BASELINE; side <= PATCHED; side++)
			lab_json_set_number(entry, report_roles[side], round(node->total[side]));
		add_tree(tree, graph, node, role, depth + 1);
	}
}

static void add_functions(json_object *functions, const Graph *graph)
{
	g_autoptr(GList) nodes = g_list_sort(children(&graph->functions), by_move);
	double least = LEAST_SHARE * MAX(graph->calls.total[BASELINE], graph->calls.total[PATCHED]);

	for (const GList *at = nodes; at && lab_json_length(functions) < FUNCTION_LIMIT;
	     at = at->next) {
		const Node *node = at->data;

		if (fabs(moved(node->self)) < least && fabs(moved(node->total)) < least)
			continue;
		json_object *entry = report_append_object(functions);

		lab_json_set_text(entry, "name", node->name);
		lab_json_set_number(entry, "baseline", round(node->self[BASELINE]));
		lab_json_set_number(entry, "patched", round(node->self[PATCHED]));
		lab_json_set_number(entry, "delta", round(moved(node->self)));
		lab_json_set_number(entry, "baseline_total", round(node->total[BASELINE]));
		lab_json_set_number(entry, "patched_total", round(node->total[PATCHED]));
		lab_json_set_number(entry, "delta_total", round(moved(node->total)));
	}
}

/* Only trials that did what the case expects: one that crashed halfway would look cheap. */
static gboolean read_side(const LabRunFolder *folder, int role, const GPtrArray *observations,
			  json_object *side, Graph *graph, GError **error)
{
	json_object *trials = report_add_array(side, "trials");

	LAB_EACH (const LabObservation, seen, observations) {
		g_autofree char *path =
			lab_runfolder_path(folder, seen->trial->id, LAB_FILE_STACKS);

		if (seen->trial->mode == LAB_MODE_CALLGRAPH && seen->good &&
		    g_file_test(path, G_FILE_TEST_EXISTS))
			json_object_array_add(trials, lab_json_text(seen->trial->id));
	}
	g_autoptr(GHashTable) stacks = report_stacks_read(folder, trials, error);
	GHashTableIter iter;
	void *stack, *cost;

	if (!stacks)
		return FALSE;
	g_hash_table_iter_init(&iter, stacks);
	while (g_hash_table_iter_next(&iter, &stack, &cost))
		add_stack(graph, role, stack, *(double *)cost);
	return TRUE;
}

/* Numbered, since two labels or two sides may have the same slug. */
static char *stacks_file(const LabResult *result, const LabCase *spec, int role)
{
	g_autofree char *label = lab_text_slug(spec->label);
	g_autofree char *side = lab_text_slug(lab_result_side(result, role)->name);
	guint number = 0;

	g_ptr_array_find(result->group->scenario->cases, spec, &number);
	return g_strdup_printf("%s/stacks/%u-%s.%d-%s.folded", result->group->id, number, label,
			       (int)result->index[role], side);
}

gboolean report_add_callgraph(const LabRunFolder *folder, const LabCaseResult *judged,
			      json_object *entry, GError **error)
{
	const LabResult *result = judged->result;
	const LabCase *spec = judged->spec;
	g_autoptr(json_object) callgraph = json_object_new_object();
	g_auto(Graph) graph = { 0 };

	lab_json_set(entry, "callgraph", NULL);
	for (int role = BASELINE; role <= PATCHED; role++)
		if (!read_side(folder, role, judged->trials[role],
			       report_add_object(callgraph, report_roles[role]), &graph, error))
			return FALSE;
	if (!graph.stacks)
		return TRUE;
	LabMode clock = lab_case_callgraph_clock(spec, result->group->accel);
	gboolean compared = graph.calls.total[BASELINE] > 0 && graph.calls.total[PATCHED] > 0;

	lab_json_set_text(callgraph, "clock", lab_mode_names[clock]);
	lab_json_set_text(callgraph, "accel",
			  clock == LAB_MODE_WALL ? result->group->accel : "tcg");
	lab_json_set_text(callgraph, "unit", "ns");
	lab_json_set_bool(callgraph, "turns",
			  clock == LAB_MODE_INSTRUCTIONS && spec->machine->cpus > 1);
	lab_json_set_bool(callgraph, "compared", compared);
	json_object *functions = report_add_array(callgraph, "functions");

	if (compared)
		add_functions(functions, &graph);
	for (int role = BASELINE; role <= PATCHED; role++) {
		json_object *side = AT(callgraph, report_roles[role]);
		g_autofree char *file = stacks_file(result, spec, role);

		lab_json_set_number(side, "total", round(graph.calls.total[role]));
		lab_json_set_text(side, "file", graph.calls.total[role] > 0 ? file : NULL);
		add_tree(report_add_array(side, "tree"), &graph, &graph.calls, role, 0);
	}
	lab_json_set(entry, "callgraph", g_steal_pointer(&callgraph));
	return TRUE;
}
