/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trial's headline: the first of a list of checks that applies. */
#include "observe.h"

#include <math.h>

#define STATUS_SKIP 4 /* kselftest's */
#define STATUS_SKIP_AUTOMAKE 77
#define STATUS_SKIP_LTP 32 /* also a failed mount, so it is a skip only after TCONF */
#define KIND(name) (1U << LAB_OUTCOME_##name)
#define SURVIVED (KIND(WARNING) | KIND(KASAN) | KIND(UBSAN) | KIND(LOCKDEP) | KIND(OOM))

gboolean lab_settle(LabObservation *seen, LabOutcome outcome, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	seen->outcome = outcome;
	seen->reason = g_strdup_vprintf(format, args);
	va_end(args);
	return TRUE;
}

const LabRepeat *lab_last_run(const LabTrial *trial)
{
	const LabRepeat *last = NULL;

	LAB_EACH (const LabRepeat, repeat, trial->repeats)
		if (!last || (!last->status && !last->signal))
			last = repeat;
	return last;
}

gboolean lab_observation_booted(const LabObservation *seen)
{
	const LabTrial *trial = seen->trial;

	return trial->phase != LAB_PHASE_BOOT && trial->end != LAB_END_SKIPPED &&
	       trial->end != LAB_END_UNKNOWN;
}

const LabFinding *lab_observation_finding(const LabObservation *seen)
{
	LAB_EACH (const LabFinding, finding, seen->log->findings)
		if (!finding->ignored && !finding->shared)
			return finding;
	return NULL;
}

gboolean lab_observation_crashed(const LabObservation *seen)
{
	LAB_EACH (const LabFinding, finding, seen->log->findings)
		if (!finding->ignored && !finding->shared && !(SURVIVED & 1U << finding->kind))
			return TRUE;
	return FALSE;
}

gboolean lab_finding_is_expected(const LabFinding *finding, const LabExpect *expect)
{
	g_autofree char *title = g_utf8_make_valid(finding->title ?: "", -1);

	return finding->kind == expect->outcome && finding->phase == LAB_PHASE_CASE &&
	       (!expect->title || g_regex_match_simple(expect->title, title, 0, 0));
}

const char *lab_observation_failure(const LabObservation *seen)
{
	const LabSubtest *failed = lab_subtests_failure(seen->subtests);

	return failed ? failed->name : lab_strings_argv(seen->failed_checks)[0];
}

char *lab_ending_words(const LabRepeat *run)
{
	if (run->signal)
		return g_strdup_printf("killed by signal %d", (int)run->signal);
	if (run->status == LAB_STATUS_NOT_FOUND || run->status == LAB_STATUS_CANNOT_RUN)
		return g_strdup_printf("a command %s (exit status %d)",
				       run->status == LAB_STATUS_NOT_FOUND ? "was not found" :
									     "could not be run",
				       (int)run->status);
	return g_strdup_printf("exit status %d", (int)run->status);
}

static const LabFailedCommand *failed_with(const LabTrial *trial, gint64 status)
{
	LAB_EACH (const LabFailedCommand, failed, trial->failed_commands)
		if (failed->phase == LAB_PHASE_CASE && failed->status == status)
			return failed;
	return NULL;
}

/* Whether the script exited with a status that means a skip, or went on after such a command. */
static gboolean may_have_skipped(const LabTrial *trial, const LabRepeat *run)
{
	return run->status == STATUS_SKIP_LTP || failed_with(trial, STATUS_SKIP_LTP) ||
	       failed_with(trial, STATUS_SKIP) || failed_with(trial, STATUS_SKIP_AUTOMAKE);
}

static gboolean has_results(const LabObservation *seen)
{
	return seen->subtests->len || seen->ltp_passed;
}

/* Why the program is taken to have skipped the whole test, or NULL. */
static const char *skip_reason(const LabObservation *seen, const LabRepeat *run)
{
	gboolean clean =
		!run->status && !run->signal && !seen->ktap_problem && !seen->trial->output_cut;

	if (lab_observation_failure(seen))
		return NULL;
	if (run->status == STATUS_SKIP)
		return "the program skipped itself (exit status 4)";
	if (run->status == STATUS_SKIP_AUTOMAKE)
		return "the program skipped itself (exit status 77)";
	/* As in `test | tee log`, in a script that goes on after a failed command. */
	if (clean && !has_results(seen) && seen->trial->failed_commands->len == 1 &&
	    (failed_with(seen->trial, STATUS_SKIP) ||
	     failed_with(seen->trial, STATUS_SKIP_AUTOMAKE)))
		return "a command skipped itself (exit status 4 or 77)";
	if (seen->skipped_checks->len && !seen->ltp_passed &&
	    (run->status == STATUS_SKIP_LTP || (clean && !seen->subtests->len)))
		return "the program skipped itself (TCONF)";
	return clean && !seen->ltp_passed && lab_subtests_all_skipped(seen->subtests) ?
		       "every subtest was skipped" :
		       NULL;
}

gboolean lab_observation_ran_through(const LabObservation *seen)
{
	const LabRepeat *run = lab_last_run(seen->trial);

	return run && seen->trial->end == LAB_END_FINISHED && !seen->trial->not_run &&
	       !seen->declined && !skip_reason(seen, run);
}

static gboolean check_start(LabObservation *seen, const LabCase *spec)
{
	const LabTrial *trial = seen->trial;
	const LabFinding *finding = lab_observation_finding(seen);
	const char *problem = trial->problem ?: "no reason was recorded";

	if (trial->end == LAB_END_ERROR) {
		seen->suspect = finding || trial->guest_error;
		return lab_settle(seen, LAB_OUTCOME_ERROR, "%s", problem);
	}
	if (trial->end == LAB_END_SKIPPED)
		return lab_settle(seen, LAB_OUTCOME_SKIP, "%s", problem);
	if (trial->end == LAB_END_UNKNOWN)
		return lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE, "%s", problem);
	if (trial->phase != LAB_PHASE_BOOT)
		return FALSE;
	return lab_settle(seen, LAB_OUTCOME_BOOT_FAILURE, "%s", finding ? finding->title : problem);
}

/* Whether another fault may be missing from what the trial has left, behind the one that shows. */
static gboolean is_incomplete(const LabObservation *seen)
{
	const LabTrial *trial = seen->trial;

	return seen->log->gap || trial->console_cut || trial->output_cut ||
	       lab_unexplained_taint(seen, trial->taint_after & ~trial->taint_before, FALSE);
}

static gboolean has_clean_log(const LabObservation *seen)
{
	const LabTrial *trial = seen->trial;

	return !seen->log->findings->len && !seen->log->gap && !trial->console_cut &&
	       seen->log->phase == LAB_PHASE_DONE &&
	       !lab_unexplained_taint(seen, trial->taint_before, TRUE) &&
	       !lab_unexplained_taint(seen, trial->taint_after, FALSE);
}

static gboolean check_findings(LabObservation *seen, const LabCase *spec)
{
	static const char *const when[] = { " (at boot)", " (during set-up)", "",
					    " (after the case)" };
	const LabFinding *finding = lab_observation_finding(seen);

	if (!finding)
		return FALSE;
	seen->good = lab_finding_is_expected(finding, spec->expect);
	seen->suspect = is_incomplete(seen);
	return lab_settle(seen, finding->kind, "%s%s%s", finding->title, when[finding->phase],
			  seen->suspect ? ", in a log that is incomplete" : "");
}

static char *where_stuck(const LabObservation *seen)
{
	g_autoptr(LabStrings) places = lab_strings_new();

	LAB_EACH (const LabTask, task, seen->log->tasks) {
		const char *function = NULL;

		/* Every sleeping task is in the scheduler; its caller says what it waits for. */
		LAB_EACH (const LabFrame, frame, task->frames)
			if (!function && frame->function && !strstr(frame->function, "schedule") &&
			    !strstr(frame->function, "switch_to"))
				function = frame->function;
		if (function && places->len < 3)
			lab_strings_addf(places, "%s in %s", task->name ?: "a task", function);
	}
	for (guint i = 0; i < seen->trial->cpu_functions->len && places->len < 3; i++)
		lab_strings_addf(places, "CPU %u in %s", i,
				 (const char *)seen->trial->cpu_functions->pdata[i]);
	return lab_strings_join(places, ", ");
}

static gboolean check_end(LabObservation *seen, const LabCase *spec)
{
	const LabTrial *trial = seen->trial;
	const char *problem = trial->problem ?: "the guest stopped";

	if (trial->end == LAB_END_FINISHED)
		return FALSE;
	if (trial->end == LAB_END_DEADLINE && trial->phase == LAB_PHASE_CASE) {
		g_autofree char *places = where_stuck(seen);

		seen->good = spec->expect->outcome == LAB_OUTCOME_TIMEOUT;
		seen->suspect = is_incomplete(seen);
		return lab_settle(seen, LAB_OUTCOME_TIMEOUT, "%s%s%s", problem,
				  *places ? ", with " : "", places);
	}
	seen->suspect = TRUE;
	if (trial->phase == LAB_PHASE_SETUP)
		return lab_settle(seen, LAB_OUTCOME_ERROR, "set-up did not finish: %s", problem);
	return lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE, "%s, and no kernel finding explains it",
			  problem);
}

char lab_unexplained_taint(const LabObservation *seen, gint64 bits, gboolean at_boot)
{
	static const struct {
		char letter;
		int bit;
		guint kinds; /* of finding that set it */
	} taints[] = {
		{ 'D', 7, KIND(OOPS) | KIND(PANIC) },
		{ 'W', 9, KIND(WARNING) | KIND(OOPS) | KIND(LOCKDEP) | KIND(UBSAN) | KIND(KASAN) },
		{ 'B', 5, KIND(KASAN) | KIND(OOPS) | KIND(WARNING) },
		{ 'L', 14, KIND(LOCKUP) },
		{ 'M', 4, KIND(OOPS) | KIND(PANIC) },
	};
	guint found = 0;

	LAB_EACH (const LabFinding, finding, seen->log->findings)
		if ((finding->phase == LAB_PHASE_BOOT) == at_boot)
			found |= 1U << finding->kind;
	for (gsize i = 0; i < G_N_ELEMENTS(taints); i++)
		if ((bits & (gint64)1 << taints[i].bit) && !(found & taints[i].kinds))
			return taints[i].letter;
	return 0;
}

static gboolean check_log(LabObservation *seen, const LabCase *spec)
{
	const char *gap = seen->log->gap;
	char taint = lab_unexplained_taint(
		seen, seen->trial->taint_after & ~seen->trial->taint_before, FALSE);

	if (!gap && seen->trial->console_cut)
		gap = "the console reached its size limit";
	if (!gap && seen->log->phase != LAB_PHASE_DONE)
		gap = "the end of the case is not in it";
	seen->suspect = gap || taint;
	if (gap)
		return lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE,
				  "the kernel log is incomplete: %s", gap);
	if (taint)
		return lab_settle(
			seen, LAB_OUTCOME_INCONCLUSIVE,
			"the kernel became tainted (%c), and no finding in its log says why",
			taint);
	if (!lab_last_run(seen->trial))
		return lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE,
				  "the command's end was not recorded");
	return FALSE;
}

/* A command that the shell could not find or start, though the script went on. */
static const LabFailedCommand *missing_command(const LabTrial *trial)
{
	LAB_EACH (const LabFailedCommand, failed, trial->failed_commands)
		if (failed->status == LAB_STATUS_NOT_FOUND ||
		    failed->status == LAB_STATUS_CANNOT_RUN)
			return failed;
	return NULL;
}

/*
 * A command that another shell or a job could not run shows only in the output. A program that
 * gives results, skips or fails has dealt with that itself.
 */
static gboolean missed_unnoticed(const LabObservation *seen, const LabCase *spec,
				 const LabRepeat *run)
{
	return seen->shell_error && !spec->test && !has_results(seen) && !skip_reason(seen, run) &&
	       (!run->status || spec->expect->outcome != LAB_OUTCOME_OK);
}

static gboolean check_started(LabObservation *seen, const LabCase *spec)
{
	const LabRepeat *run = lab_last_run(seen->trial) ?: &(LabRepeat){ 0 };
	const LabFailedCommand *missing = missing_command(seen->trial);
	const LabFailedCommand *stop = spec->strict ? failed_with(seen->trial, run->status) : NULL;
	g_autofree char *words =
		lab_ending_words(missing ? &(LabRepeat){ .status = missing->status } : run);
	gboolean went_on = missing && missing->status == LAB_STATUS_NOT_FOUND && !run->status;

	if (seen->trial->not_run)
		return lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE, "%s", seen->trial->not_run);
	if (missing)
		lab_settle(seen, LAB_OUTCOME_FAIL, "%s in `%s`%s", words, missing->command,
			   went_on ? "; if it is optional, look for it with `command -v`" : "");
	else if (run->status == LAB_STATUS_NOT_FOUND || run->status == LAB_STATUS_CANNOT_RUN)
		lab_settle(seen, LAB_OUTCOME_FAIL, "%s", words);
	else if (missed_unnoticed(seen, spec, run))
		lab_settle(seen, LAB_OUTCOME_FAIL, "a command was not run (%s)", seen->shell_error);
	else if (spec->expect->outcome == LAB_OUTCOME_FAIL && stop && stop->early &&
		 !skip_reason(seen, run))
		lab_settle(
			seen, LAB_OUTCOME_FAIL,
			"the script stopped at `%s`, and only its last command is expected to fail",
			stop->command);
	else
		return FALSE;
	return seen->not_run = seen->early = TRUE;
}

static gboolean check_skip(LabObservation *seen, const LabCase *spec)
{
	const char *reason = skip_reason(seen, lab_last_run(seen->trial));

	seen->good = reason && spec->expect->outcome == LAB_OUTCOME_SKIP;
	return reason && lab_settle(seen, LAB_OUTCOME_SKIP, "%s", reason);
}

static gboolean check_status(LabObservation *seen, const LabCase *spec)
{
	const LabRepeat *run = lab_last_run(seen->trial);
	const LabSubtest *failed = lab_subtests_failure(seen->subtests);
	const LabFailedCommand *stop = spec->strict ? failed_with(seen->trial, run->status) : NULL;
	g_autofree char *ending = run->status || run->signal ? lab_ending_words(run) : NULL;
	const char *reason = lab_observation_failure(seen) ?:
				     run->signal	   ? ending :
			     seen->ktap_problem		   ?:
							     ending;
	gboolean first_boot = spec->then && !seen->booted_again;
	/* Both boots print to one log, so only a script's status is known to be of one of them. */
	const char *when = !spec->then || reason != ending ? "" :
			   first_boot			   ? ", in the first boot" :
							     ", in the second boot";

	seen->early =
		reason && (first_boot || (spec->then && reason != ending) || (stop && stop->early));
	if (failed)
		lab_settle(seen, LAB_OUTCOME_FAIL, "subtest \"%s\" failed", failed->name);
	else if (stop && reason == ending)
		lab_settle(seen, LAB_OUTCOME_FAIL, "%s from `%s`%s", reason, stop->command, when);
	else if (reason)
		lab_settle(seen, LAB_OUTCOME_FAIL, "%s%s", reason, when);
	else
		seen->outcome = LAB_OUTCOME_OK;
	seen->good = seen->outcome == spec->expect->outcome;
	seen->not_run =
		!seen->good && may_have_skipped(seen->trial, run) && !lab_observation_failure(seen);
	return TRUE;
}

/* Whether the program failed or crashed, which may be why it never reached the code under test. */
static gboolean went_wrong(const LabObservation *seen, const LabCase *spec)
{
	LabObservation otherwise = *seen;

	if (!lab_check_signals(&otherwise, spec))
		check_status(&otherwise, spec);
	g_free(otherwise.reason);
	return !otherwise.good && otherwise.outcome != LAB_OUTCOME_OK;
}

static const char *hold_problem(const char *state)
{
	if (g_str_equal(state, "armed"))
		return "was not reached";
	if (g_str_equal(state, "timed-out"))
		return "timed out";
	if (g_str_equal(state, "atomic"))
		return "lies where the kernel cannot sleep";
	return g_str_equal(state, "released") ? NULL : "was never released";
}

/* A race that was not staged, or a fault that was not injected, proves nothing. */
static gboolean check_faults(LabObservation *seen, const LabCase *spec)
{
	const LabTrial *trial = seen->trial;
	const LabRepeat *run = lab_last_run(trial);

	LAB_EACH (const LabPair, hold, trial->holds) {
		const char *problem = hold_problem(hold->value ?: "");

		if (!problem)
			continue;
		seen->suspect = run && !seen->declined && went_wrong(seen, spec);
		return lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE, "the pause point %s %s",
				  hold->name, problem);
	}
	if (!run || run->status || trial->end != LAB_END_FINISHED)
		return FALSE;
	if (spec->then && !seen->booted_again)
		return lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE,
				  "its second boot did not take place");
	/* A function may well allocate on one side alone. */
	return spec->fail_allocations && !spec->fail_within && !trial->injections &&
	       lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE, "no allocation was made to fail");
}

double lab_observation_hits(const LabObservation *seen, const LabCase *spec, guint index)
{
	const LabProof *proof = spec->evidence->pdata[index];
	g_autofree char *key = g_strdup_printf("%u", index);

	return proof->kind == LAB_PROOF_MESSAGE ?
		       lab_strings_contain(seen->log->matched, proof->target) :
		       lab_values_get(seen->trial->proofs, key);
}

static gboolean check_evidence(LabObservation *seen, const LabCase *spec)
{
	const char *side = seen->trial->side ? "patched" : "baseline";

	if (check_faults(seen, spec))
		return TRUE;
	if (seen->declined)
		return lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE, "%s", seen->declined);
	for (guint i = 0; i < spec->evidence->len; i++) {
		const LabProof *proof = spec->evidence->pdata[i];
		const char *kind = lab_proof_kind_names[proof->kind];
		double hits = lab_observation_hits(seen, spec, i);

		if (hits > 0 || (proof->side && strcmp(proof->side, side) != 0))
			continue;
		seen->suspect = lab_last_run(seen->trial) && went_wrong(seen, spec);
		if (isnan(hits) && seen->trial->end != LAB_END_FINISHED)
			return lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE,
					  "evidence is missing: the guest ended before the %s "
					  "\"%s\" could be read; a message can prove such a case",
					  kind, proof->target);
		if (!isnan(hits))
			return lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE,
					  "evidence is missing: the %s \"%s\" was never seen", kind,
					  proof->target);

		g_autofree char *remarks = lab_strings_join(seen->trial->remarks, "; ");

		return lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE,
				  "evidence is missing: the %s \"%s\" could not be set%s%s", kind,
				  proof->target, *remarks ? ": " : "", remarks);
	}
	return FALSE;
}

/* What went wrong after a finding that a guest should have survived, or NULL. */
static const char *aftermath(const LabObservation *seen)
{
	if (!(SURVIVED & 1U << seen->outcome))
		return NULL;
	if (seen->trial->end != LAB_END_FINISHED)
		return seen->trial->problem ?: "the guest stopped";
	if (lab_observation_failure(seen))
		return "a subtest failed";
	LAB_EACH (const LabSignal, signal, seen->trial->signals)
		if (signal->code > 0 && !seen->subtests->len)
			return "a process died of a signal";
	return NULL;
}

/* An expected finding or timeout ends the list of checks early, and must not excuse the rest. */
static void check_expected_fault(LabObservation *seen, const LabCase *spec)
{
	g_autofree char *reason = g_steal_pointer(&seen->reason);
	const char *then = aftermath(seen);
	gboolean suspect = seen->suspect;

	if (check_started(seen, spec) || check_evidence(seen, spec) ||
	    (then && lab_settle(seen, seen->outcome, "%s, and then %s", reason, then))) {
		seen->good = FALSE;
		return;
	}
	seen->reason = g_steal_pointer(&reason);
	seen->suspect = suspect;
}

/* The lost output may have held a failed subtest, a figure or an INCONCLUSIVE line. */
static gboolean needs_lost_output(const LabObservation *seen)
{
	gboolean by_program = seen->outcome == LAB_OUTCOME_OK ||
			      seen->outcome == LAB_OUTCOME_FAIL ||
			      lab_outcome_is_signal(seen->outcome);

	return seen->trial->output_cut && by_program && (seen->good || seen->subtests->len);
}

void lab_observation_conclude(LabObservation *seen, const LabCase *spec)
{
	static gboolean (*const checks[])(LabObservation *, const LabCase *) = {
		check_start, check_findings, check_end,		check_log,    check_started,
		check_skip,  check_evidence, lab_check_signals, check_status,
	};

	g_clear_pointer(&seen->reason, g_free);
	seen->good = seen->suspect = seen->not_run = seen->early = FALSE;
	seen->clean_log = has_clean_log(seen);
	for (gsize i = 0; i < G_N_ELEMENTS(checks); i++)
		if (checks[i](seen, spec))
			break;
	if (seen->good &&
	    (lab_outcome_is_finding(seen->outcome) || seen->outcome == LAB_OUTCOME_TIMEOUT))
		check_expected_fault(seen, spec);
	if (needs_lost_output(seen)) {
		g_free(seen->reason);
		seen->good = FALSE;
		seen->suspect = TRUE;
		lab_settle(seen, LAB_OUTCOME_INCONCLUSIVE,
			   "its output was cut at the size limit; send the bulk of it elsewhere");
	}
}
