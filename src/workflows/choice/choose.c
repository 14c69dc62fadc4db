/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each changed function, touched file, tie and mentioned constant is a *goal*, which some tests
 * serve. The test that serves most for its time goes first. Its goals then weigh half as much, so
 * the next test is likely one for another part of the change.
 */
#include "index.h"

#include <math.h>

#define MOST_CHOICES 60
/* A function that one test reaches weighs 1, and the hottest about as much as a file. */
#define FILE_WEIGHT 0.1
#define FILE_TESTS 3
#define TIE_WEIGHT 0.2
#define MENTION_WEIGHT 0.8 /* of a constant that one test uses */
#define OWN_WEIGHT 100.0
#define MOST_OWN 20	    /* a merge window changes more tests than can all go first */
#define SMALL_COLLECTION 8  /* all tests of such a one are worth a try */
#define NAMED_COLLECTION 30 /* and of such a one, if it is named for the code */
#define NEW_COLLECTION 0.7  /* as it must be built, and may need options of its own */
#define UNKNOWN_SECONDS 5.0 /* for a test that the index lacks */
#define UNKNOWN_COLLECTION 30.0
#define NAMED_FUNCTIONS 2

typedef struct {
	double *weight; /* of the goal; shared by the tests that serve it */
	double share;
} Service;

typedef struct {
	char *test;
	double seconds;
	GArray *services;
	LabStrings *functions; /* the changed ones that it runs */
	char *why;	       /* else */
	gboolean own;
} Candidate;

typedef struct {
	const LabTestIndex *index;
	const LabChoiceRequest *request;
	const GPtrArray *ties;
	GPtrArray *candidates;
	GPtrArray *weights;
	GHashTable *far; /* from a collection to whether it is too far */
} Choosing;

static void candidate_free(void *data)
{
	Candidate *candidate = data;

	g_free(candidate->test);
	g_free(candidate->why);
	g_array_unref(candidate->services);
	g_ptr_array_unref(candidate->functions);
	g_free(candidate);
}

static double *add_goal(Choosing *choosing, double weight)
{
	g_ptr_array_add(choosing->weights, g_memdup2(&weight, sizeof(weight)));
	return choosing->weights->pdata[choosing->weights->len - 1];
}

static Candidate *find_candidate(const Choosing *choosing, const char *test)
{
	LAB_EACH (Candidate, candidate, choosing->candidates)
		if (g_str_equal(candidate->test, test))
			return candidate;
	return NULL;
}

static Candidate *serve(Choosing *choosing, const IndexTest *test, double *goal, double share)
{
	Candidate *candidate = find_candidate(choosing, test->name);

	if (!candidate) {
		candidate = g_new0(Candidate, 1);
		candidate->test = g_strdup(test->name);
		candidate->seconds = test->seconds;
		candidate->services = g_array_new(FALSE, FALSE, sizeof(Service));
		candidate->functions = lab_strings_new();
		g_ptr_array_add(choosing->candidates, candidate);
	}
	g_array_append_val(candidate->services, ((Service){ goal, share }));
	return candidate;
}

static char *collection_of(const char *test)
{
	return lab_text_match("\\A(kselftest:[^:]*|[^:]*)", test);
}

static gboolean is_too_far(Choosing *choosing, const char *test)
{
	g_autofree char *collection = collection_of(test);
	void *far;

	if (!g_hash_table_lookup_extended(choosing->far, collection, NULL, &far)) {
		far = GINT_TO_POINTER(
			choice_is_too_far(choosing->request, choosing->ties, collection));
		g_hash_table_insert(choosing->far, g_steal_pointer(&collection), far);
	}
	return far != NULL;
}

/* The function's tests that are worth running, or else its stressors. */
static IndexList tests_for(Choosing *choosing, const IndexEntry *entry)
{
	IndexList near = { 0 };

	for (guint i = 0; i < entry->tests.count; i++) {
		const IndexTest *test = choosing->index->tests->pdata[entry->tests.numbers[i]];

		/* A suite that runs a hot function does so by the way, as its module is loaded. */
		if ((entry->reach <= INDEX_HOT || !g_str_has_prefix(test->name, "kunit:")) &&
		    !is_too_far(choosing, test->name))
			near.numbers[near.count++] = entry->tests.numbers[i];
	}
	return near.count ? near : entry->stressors;
}

static void add_function(Choosing *choosing, const LabPair *function)
{
	const IndexEntry *entry = index_find(choosing->index, function->name, function->value);

	if (!entry)
		return;
	double *goal = add_goal(choosing, 1 / (1 + log2(MAX(entry->reach, 1))));
	IndexList list = tests_for(choosing, entry);

	for (guint i = 0; i < list.count; i++) {
		const IndexTest *test = choosing->index->tests->pdata[list.numbers[i]];

		lab_strings_add(serve(choosing, test, goal, 2.0 / (2 + i))->functions,
				function->value, NULL);
	}
}

/* For new functions, and for what is no function: the tests that run most of the file's rarer ones.
 */
static void add_file(Choosing *choosing, const char *path)
{
	const LabTestIndex *index = choosing->index;
	GTree *functions = g_tree_lookup(index->files, path);
	g_autofree double *scores = g_new0(double, index->tests->len + 1);

	if (!functions)
		return;
	double *goal = add_goal(choosing, FILE_WEIGHT);

	TREE_EACH (function, functions) {
		const IndexEntry *entry = g_tree_node_value(function);

		if (entry->reach > INDEX_HOT)
			continue;
		IndexList list = tests_for(choosing, entry);

		for (guint i = 0; i < list.count; i++)
			scores[list.numbers[i]] += index_is_stressor(index, list.numbers[i]) ?
							   1.0 / INDEX_HOT :
							   1.0 / entry->reach;
	}
	for (guint rank = 0; rank < FILE_TESTS; rank++) {
		guint best = index->tests->len;

		for (guint test = 0; test < index->tests->len; test++)
			best = scores[test] > scores[best] ? test : best;
		if (best == index->tests->len)
			return;
		Candidate *candidate =
			serve(choosing, index->tests->pdata[best], goal, 2.0 / (2 + rank));

		candidate->why = candidate->why ?: g_strconcat("it runs much of ", path, NULL);
		scores[best] = 0;
	}
}

static gboolean is_under(const char *test, const Tie *tie)
{
	return g_str_has_prefix(test, tie->test) && strchr(":", test[strlen(tie->test)]);
}

/* Of a large collection, only the tests that are known to come near the change. */
static void add_tie(Choosing *choosing, const Tie *tie)
{
	double *goal = add_goal(choosing, tie->own ? OWN_WEIGHT : TIE_WEIGHT);
	g_autoptr(GPtrArray) known = g_ptr_array_new();
	gboolean whole = g_str_has_prefix(tie->test, "kselftest:") && !tie->own;
	IndexTest unknown = { tie->test, whole ? UNKNOWN_COLLECTION : UNKNOWN_SECONDS };

	LAB_EACH (IndexTest, test, choosing->index->tests)
		if (is_under(test->name, tie))
			g_ptr_array_add(known, test);
	if (!known->len)
		g_ptr_array_add(known, &unknown);
	LAB_EACH (const IndexTest, test, known) {
		gboolean near = find_candidate(choosing, test->name) != NULL;

		if (!near && known->len > (tie->named ? NAMED_COLLECTION : SMALL_COLLECTION))
			continue;
		Candidate *candidate = serve(choosing, test, goal, near || tie->own ? 1 : 0.25);

		if (tie->own || !candidate->why)
			lab_text_set(&candidate->why, tie->why);
		candidate->own |= tie->own;
	}
}

static void add_mention(Choosing *choosing, const Mention *mention)
{
	double *goal = add_goal(choosing, MENTION_WEIGHT / mention->tests->len);

	LAB_EACH (char, name, mention->tests) {
		if (is_too_far(choosing, name))
			continue;
		guint number =
			GPOINTER_TO_UINT(g_hash_table_lookup(choosing->index->numbers, name));
		IndexTest unknown = { name, UNKNOWN_SECONDS };
		Candidate *candidate = serve(
			choosing, number ? choosing->index->tests->pdata[number - 1] : &unknown,
			goal, 1);

		candidate->why = candidate->why ?: g_strconcat("it uses ", mention->constant, NULL);
	}
}

static double value_of(const Candidate *candidate, const LabStrings *built)
{
	g_autofree char *collection = collection_of(candidate->test);
	double value = 0;

	for (guint i = 0; i < candidate->services->len; i++)
		value += *g_array_index(candidate->services, Service, i).weight *
			 g_array_index(candidate->services, Service, i).share;
	return value * (lab_strings_contain(built, collection) ? 1 : NEW_COLLECTION) /
	       (1 + candidate->seconds / SLOW);
}

static char *explain(const Candidate *candidate)
{
	const LabStrings *names = candidate->functions;

	if (candidate->own || !names->len)
		return g_strdup(candidate->why);
	if (names->len > NAMED_FUNCTIONS)
		return g_strdup_printf("it runs %s and %u more of the functions",
				       (const char *)names->pdata[0], names->len - 1);
	g_autofree char *list = lab_strings_join(names, " and ");

	return g_strconcat("it runs ", list, NULL);
}

static Candidate *take_best(Choosing *choosing, const LabStrings *built)
{
	guint best = 0;
	double most = 0;

	for (guint i = 0; i < choosing->candidates->len; i++) {
		double value = value_of(choosing->candidates->pdata[i], built);

		if (value > most) {
			most = value;
			best = i;
		}
	}
	return g_ptr_array_steal_index(choosing->candidates, best);
}

static GPtrArray *put_in_order(Choosing *choosing)
{
	const LabChoiceRequest *request = choosing->request;
	g_autoptr(LabStrings) built = lab_strings_new();
	GPtrArray *choices = lab_choice_list();
	double left = request->seconds > 0 ? request->seconds : INFINITY;

	while (choosing->candidates->len && choices->len < MOST_CHOICES) {
		Candidate *best = take_best(choosing, built);
		LabChoice *choice = lab_choice_new();

		choice->test = g_strdup(best->test);
		choice->why = explain(best);
		choice->seconds = round(best->seconds * MAX(1, request->profile->timeout_scale) *
					LAB_SIDES / (double)CLAMP(request->jobs, 1, 4 * LAB_SIDES));
		choice->chosen = choice->seconds <= left || !choices->len || best->own;
		g_ptr_array_add(choices, choice);
		for (guint i = 0; choice->chosen && i < best->services->len; i++)
			*g_array_index(best->services, Service, i).weight /= 2;
		if (choice->chosen) {
			left -= choice->seconds;
			g_ptr_array_add(built, collection_of(best->test));
		}
		candidate_free(best);
	}
	return choices;
}

/* The index lacks the tests of later kernels. They go last, and run if time is left. */
static void add_the_rest(GPtrArray *choices, const Tie *tie)
{
	LabChoice rest = { tie->test, "it may have tests that the index lacks", .chosen = TRUE };
	gboolean some = FALSE;

	LAB_EACH (const LabChoice, choice, choices) {
		if (g_str_equal(choice->test, tie->test))
			return;
		some |= choice->chosen && is_under(choice->test, tie);
	}
	if (some)
		g_ptr_array_add(choices, lab_choice_copy(&rest));
}

GPtrArray *lab_choose_tests(const LabTestIndex *index, const LabChoiceRequest *request)
{
	g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(candidate_free);
	g_autoptr(GPtrArray) weights = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) ties = choice_ties(request);
	g_autoptr(GPtrArray) mentions = choice_mentions(index, request);
	g_autoptr(GHashTable) far = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Choosing choosing = { index, request, ties, candidates, weights, far };
	guint own = 0;

	LAB_EACH (const LabPair, function, request->functions)
		add_function(&choosing, function);
	LAB_EACH (const Mention, mention, mentions)
		add_mention(&choosing, mention);
	LAB_EACH (const char, path, request->paths)
		add_file(&choosing, path);
	LAB_EACH (const Tie, tie, ties)
		own += tie->own;
	LAB_EACH (Tie, tie, ties) {
		tie->own &= own <= MOST_OWN;
		add_tie(&choosing, tie);
	}
	GPtrArray *choices = put_in_order(&choosing);

	LAB_EACH (const Tie, tie, ties)
		if (tie->named)
			add_the_rest(choices, tie);
	return choices;
}

/* Adds a LabPair for each function that holds a changed line, or a statement that uses one. */
static void add_changed_functions(const LabChanges *changes, GPtrArray *functions)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	LAB_EACH (const LabFileChange, file, changes->files)
		LAB_EACH (const LabDiffLine, line, file->lines)
			LAB_EACH (const LabStatement, statement, line->statements)
				if (statement->function &&
				    g_hash_table_add(seen, g_strjoin(" ", statement->path,
								     statement->function, NULL)))
					g_ptr_array_add(functions, lab_pair_copy(&(LabPair){
									   statement->path,
									   statement->function }));
}

GPtrArray *lab_choose_for_changes(const LabEnv *env, const LabChanges *changes,
				  LabChoiceRequest request, GError **error)
{
	g_autoptr(LabTestIndex) index = lab_test_index_open(env, error);
	g_autoptr(GPtrArray) functions = lab_pair_list();

	add_changed_functions(changes, functions);
	request.paths = changes->touched;
	request.functions = functions;
	request.changes = changes;
	request.jobs = env->jobs;
	g_autoptr(GPtrArray) choices = index ? lab_choose_tests(index, &request) : NULL;

	/* A file that could not be read for an interruption would pass for a missing one. */
	return choices && lab_env_check(env, error) ? g_steal_pointer(&choices) : NULL;
}
