/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines that begin a report, and their titles. */
#include "parse.h"

#define FAULT(pattern, title)                                                              \
	{                                                                                  \
		pattern, LAB_OUTCOME_OOPS, title, KLOG_END_MARKER, KLOG_STAGE_FAULT, FALSE \
	}
#define CAUSE(pattern, kind, title)                                            \
	{                                                                      \
		pattern, kind, title, KLOG_END_MARKER, KLOG_STAGE_CAUSE, FALSE \
	}
#define WARN(pattern)                                                                            \
	{                                                                                        \
		pattern, LAB_OUTCOME_WARNING, "WARNING", KLOG_END_MARKER, KLOG_STAGE_LAST, FALSE \
	}
#define TRACED(pattern, kind, title)                                         \
	{                                                                    \
		pattern, kind, title, KLOG_END_TRACE, KLOG_STAGE_NONE, FALSE \
	}
#define RULED(pattern, kind)                                                \
	{                                                                   \
		pattern, kind, NULL, KLOG_END_RULER, KLOG_STAGE_NONE, FALSE \
	}
#define LOCKDEP(pattern, title) TRACED(pattern, LAB_OUTCOME_LOCKDEP, title)
#define STUCK(pattern, kind, title)                                         \
	{                                                                   \
		pattern, kind, title, KLOG_END_TRACE, KLOG_STAGE_NONE, TRUE \
	}
#define LINE(pattern, kind, title)                                         \
	{                                                                  \
		pattern, kind, title, KLOG_END_LINE, KLOG_STAGE_NONE, TRUE \
	}

#define NULL_POINTER "NULL pointer dereference"
#define BAD_ACCESS "bad kernel access"

/* The first that matches wins. */
static const KlogRule rules[] = {
	{ "------------[ cut here ]", LAB_OUTCOME_WARNING, "WARNING", KLOG_END_MARKER,
	  KLOG_STAGE_CUT, FALSE },
	WARN("WARNING: CPU: % PID: "),
	WARN("WARNING: *, CPU#%: "),
	WARN("WARNING: *:% at "),
	WARN("WARNING: at "),

	FAULT("BUG: kernel NULL pointer dereference", NULL_POINTER),
	FAULT("BUG: Kernel NULL pointer dereference", NULL_POINTER),
	FAULT("BUG: unable to handle kernel NULL pointer", NULL_POINTER),
	FAULT("BUG: Unable to handle kernel instruction fetch (NULL", NULL_POINTER),
	FAULT("Unable to handle kernel NULL pointer", NULL_POINTER),
	FAULT("BUG: unable to handle ", BAD_ACCESS),
	FAULT("BUG: Unable to handle ", BAD_ACCESS),
	FAULT("Unable to handle kernel ", BAD_ACCESS),
	FAULT("BUG: *stack guard page was hit", "stack overflow"),
	FAULT("PANIC: double fault", "double fault"),
	FAULT("kernel BUG at ", "kernel BUG"),
	FAULT("Kernel BUG at ", "kernel BUG"),
	CAUSE("list_add corruption", LAB_OUTCOME_OOPS, "list corruption"),
	CAUSE("list_add double add", LAB_OUTCOME_OOPS, "list corruption"),
	CAUSE("list_del corruption", LAB_OUTCOME_OOPS, "list corruption"),
	CAUSE("usercopy: Kernel memory ", LAB_OUTCOME_OOPS, "bad user copy"),

	TRACED("Kernel panic - not syncing", LAB_OUTCOME_PANIC, NULL),
	TRACED("PANIC: early exception", LAB_OUTCOME_PANIC, "panic: early exception"),

	{ "BUG: KASAN: double-free", LAB_OUTCOME_KASAN, "KASAN: double-free", KLOG_END_RULER,
	  KLOG_STAGE_NONE, FALSE },
	RULED("BUG: KASAN: ", LAB_OUTCOME_KASAN),
	RULED("BUG: KFENCE: ", LAB_OUTCOME_OOPS),
	RULED("BUG: KCSAN: ", LAB_OUTCOME_OOPS),
	RULED("BUG: KMSAN: ", LAB_OUTCOME_OOPS),
	{ "UBSAN: * in ", LAB_OUTCOME_UBSAN, NULL, KLOG_END_TRACE, KLOG_STAGE_LAST, FALSE },

	LOCKDEP("WARNING: possible circular locking", "possible circular locking"),
	LOCKDEP("WARNING: possible recursive locking", "possible recursive locking"),
	LOCKDEP("WARNING: possible irq lock inversion", "possible irq lock inversion"),
	LOCKDEP("WARNING: *-unsafe lock order detected", "irq-unsafe lock order"),
	LOCKDEP("WARNING: inconsistent lock state", NULL),
	LOCKDEP("WARNING: suspicious RCU usage", NULL),
	LOCKDEP("WARNING: bad unlock balance", "bad unlock balance"),
	LOCKDEP("WARNING: bad contention", "bad contention"),
	LOCKDEP("WARNING: held lock freed", "held lock freed"),
	LOCKDEP("WARNING: Nested lock was not taken", NULL),
	LOCKDEP("WARNING: chain_key collision", NULL),
	LOCKDEP("WARNING: circular locking deadlock", "circular locking deadlock"),
	LOCKDEP("WARNING: * still has locks held", "locks still held"),
	LOCKDEP("WARNING: lock held when returning to user", "lock held on return to user space"),
	LOCKDEP("[ BUG: Invalid wait context", "invalid wait context"),
	LOCKDEP("INFO: trying to register non-static key", "non-static lock key"),
	LOCKDEP("BUG: MAX_", NULL),
	LOCKDEP("BUG: looking up invalid subclass", NULL),
	CAUSE("BUG: key * has not been registered", LAB_OUTCOME_LOCKDEP, "unregistered lock key"),
	CAUSE("DEBUG_LOCKS_WARN_ON(", LAB_OUTCOME_LOCKDEP, "lock misuse"),

	STUCK("BUG: soft lockup", LAB_OUTCOME_LOCKUP, "soft lockup"),
	STUCK("Watchdog detected hard LOCKUP", LAB_OUTCOME_LOCKUP, "hard lockup"),
	STUCK("CPU % self-detected hard LOCKUP", LAB_OUTCOME_LOCKUP, "hard lockup"),
	STUCK("CPU % detected hard LOCKUP", LAB_OUTCOME_LOCKUP, "hard lockup"),
	STUCK("CPU % Hard LOCKUP", LAB_OUTCOME_LOCKUP, "hard lockup"),
	LINE("BUG: workqueue lockup", LAB_OUTCOME_LOCKUP, "workqueue lockup"),
	STUCK("INFO: task * blocked*for more than", LAB_OUTCOME_HUNG_TASK, "hung task"),
	LINE("INFO: The task * has been waiting for writeback", LAB_OUTCOME_HUNG_TASK,
	     "hung writeback"),
	STUCK("INFO: rcu*detected stall", LAB_OUTCOME_RCU_STALL, "RCU stall"),
	STUCK("INFO: rcu*detected expedited stall", LAB_OUTCOME_RCU_STALL, "RCU stall"),

	LINE("Killed process % (", LAB_OUTCOME_OOM, "out of memory"),
	LINE("Out of memory and no killable", LAB_OUTCOME_OOM, "out of memory"),

	TRACED("BUG: Bad page state", LAB_OUTCOME_OOPS, "bad page state"),
	TRACED("BUG: Bad page map", LAB_OUTCOME_OOPS, "bad page map"),
	TRACED("BUG: Bad page cache", LAB_OUTCOME_OOPS, "bad page cache"),
	TRACED("BUG: scheduling while atomic", LAB_OUTCOME_OOPS, "scheduling while atomic"),
	TRACED("BUG: scheduling in a non-blocking", LAB_OUTCOME_OOPS, "scheduling while atomic"),
	TRACED("BUG: sleeping function called", LAB_OUTCOME_OOPS, "sleeping while atomic"),
	TRACED("BUG: workqueue leaked", LAB_OUTCOME_OOPS, "work item leaked a lock"),
	{ "BUG * (*ainted*): ", LAB_OUTCOME_OOPS, "slab corruption", KLOG_END_TRACE,
	  KLOG_STAGE_CAUSE, FALSE },
	LINE("BUG: Bad rss-counter state", LAB_OUTCOME_OOPS, "bad rss-counter state"),
	LINE("BUG: non-zero pgtables_bytes", LAB_OUTCOME_OOPS, "page tables leaked"),
	LINE("Bad swap file entry ", LAB_OUTCOME_OOPS, "bad swap entry"),
	LINE("Bad swap offset entry ", LAB_OUTCOME_OOPS, "bad swap entry"),
	LINE("bad pmd %", LAB_OUTCOME_OOPS, "bad page table entry"),
	LINE("bad pud %", LAB_OUTCOME_OOPS, "bad page table entry"),
	LINE("bad p4d %", LAB_OUTCOME_OOPS, "bad page table entry"),
	LINE("bad pgd %", LAB_OUTCOME_OOPS, "bad page table entry"),
};
G_STATIC_ASSERT(G_N_ELEMENTS(rules) < G_MAXUINT8);

/* For what no pattern above knows, or can say. */
static const KlogRule other_bug = { "BUG: ",	    LAB_OUTCOME_OOPS, NULL,
				    KLOG_END_TRACE, KLOG_STAGE_FAULT, FALSE };
static const KlogRule other_warning = TRACED("WARNING: ", LAB_OUTCOME_WARNING, NULL);
static const KlogRule other_lockdep = LOCKDEP("WARNING: ", NULL);
static const KlogRule oom = {
	"", LAB_OUTCOME_OOM, "out of memory", KLOG_END_KILL, KLOG_STAGE_NONE, FALSE
};
static const KlogRule death = {
	"", LAB_OUTCOME_OOPS, NULL, KLOG_END_MARKER, KLOG_STAGE_LAST, FALSE
};
static const KlogRule ubsan_trap = {
	"", LAB_OUTCOME_UBSAN, NULL, KLOG_END_MARKER, KLOG_STAGE_LAST, FALSE
};

/* Whether `text` begins with the pattern. Only the last star is retried, which bounds the time. */
static gboolean matches(const char *pattern, const char *text)
{
	const char *star = NULL, *resume = NULL;

	while (*pattern) {
		if (*pattern == '*') {
			star = ++pattern;
			resume = text;
		} else if (*pattern == '%' && g_ascii_isxdigit(*text)) {
			pattern++;
			while (g_ascii_isxdigit(*text))
				text++;
		} else if (*pattern == *text && *pattern != '%') {
			pattern++;
			text++;
		} else if (star && *resume) {
			pattern = star;
			text = ++resume;
		} else {
			return FALSE;
		}
	}
	return TRUE;
}

void klog_rules_index(KlogRuleIndex *index)
{
	memset(index, 0, sizeof(*index));
	for (guint8 number = G_N_ELEMENTS(rules); number; number--) {
		guint8 *first = &index->first[(guchar)rules[number - 1].pattern[0]];

		index->next[number] = *first;
		*first = number;
	}
}

static gboolean match_table(const KlogRuleIndex *index, const char *text, gboolean inner,
			    KlogHead *head)
{
	for (guint8 number = index->first[(guchar)*text]; number; number = index->next[number]) {
		const KlogRule *rule = &rules[number - 1];

		if ((!inner || rule->inner) && matches(rule->pattern, text)) {
			*head = (KlogHead){ .rule = rule, .text = text };
			return TRUE;
		}
	}
	return FALSE;
}

/* "invalid opcode: 0000 [#1]", "Internal error: Oops: 96000046 [#1]", "Oops: ..., sig: 11 [#1]" */
static gboolean match_death(const char *message, KlogHead *head)
{
	const char *mark = strchr(message, '#');

	if (!mark || mark - message < 5 || !matches(" [#%]", mark - 2))
		return FALSE;
	const char *code = mark - 2;

	while (code > message && g_ascii_isxdigit(code[-1]))
		code--;
	if (code == mark - 2 || code - message < 2 || !klog_after(code - 2, ": "))
		return FALSE;
	const char *what = klog_after(message, "Internal error: ") ?:
				   klog_after(message, "Oops: ")   ?:
								     message;

	*head = (KlogHead){ .rule = klog_after(what, "UBSAN") ? &ubsan_trap : &death,
			    .text = what < code ? what : message,
			    .died = TRUE };
	return TRUE;
}

/* Where `word` starts, if it is the whole word that ends at `colon`. */
static const char *word_before(const char *message, const char *colon, const char *word)
{
	gssize length = (gssize)strlen(word);

	if (colon - message < length || memcmp(colon - length, word, length) != 0)
		return NULL;
	return colon - message == length || colon[-length - 1] == ' ' ? colon - length : NULL;
}

/* Reports that begin after a prefix, and those that only a keyword gives away. */
static gboolean match_at_colons(const KlogRuleIndex *index, const char *message,
				gboolean after_ruler, KlogHead *head)
{
	*head = (KlogHead){ 0 };
	for (const char *at = message, *word; (at = strchr(at, ':')); at++) {
		if (at[1] != ' ')
			continue;
		if (match_table(index, at + 2, TRUE, head))
			return TRUE;
		if (word_before(message, at, "invoked oom-killer")) {
			*head = (KlogHead){ .rule = &oom, .text = message };
			return TRUE;
		}
		if (head->rule)
			continue;
		if ((word = word_before(message, at, "BUG")))
			*head = (KlogHead){ &other_bug, word, word != message, FALSE };
		else if ((word = word_before(message, at, "WARNING")))
			*head = (KlogHead){ after_ruler && word == message ? &other_lockdep :
									     &other_warning,
					    word, TRUE, FALSE };
	}
	return head->rule != NULL;
}

gboolean klog_rules_match(const KlogRuleIndex *index, const char *message, gboolean after_ruler,
			  KlogHead *head)
{
	return match_table(index, message, FALSE, head) || match_death(message, head) ||
	       match_at_colons(index, message, after_ruler, head);
}

/* A number, an address, a path or an offset: what differs between two runs or two builds. */
static gboolean varies(const char *word, gsize length)
{
	gsize hex = 0;
	gboolean in_name = FALSE;

	for (gsize i = 0; i < length; i++) {
		hex = g_ascii_isxdigit(word[i]) ? hex + 1 : 0;
		if (hex == 8 || word[i] == '/' || (g_ascii_isdigit(word[i]) && !in_name))
			return TRUE;
		in_name = g_ascii_isalnum(word[i]) || word[i] == '_';
	}
	return g_strstr_len(word, (gssize)length, "ptrval") != NULL;
}

static gboolean is_link_word(const char *word, gsize length)
{
	static const char *const links[] = {
		"at", "in", "in:", "on", "for", "of", "by", "to", "-"
	};

	for (gsize i = 0; i < G_N_ELEMENTS(links); i++)
		if (strlen(links[i]) == length && klog_after(word, links[i]))
			return TRUE;
	return FALSE;
}

/* How much of a message is the same every time. */
static gsize stable_length(const char *text, const char *end)
{
	const char *kept = text;

	for (const char *word = text; word < end;) {
		gsize length = MIN(strcspn(word, " \t"), (gsize)(end - word));

		if (varies(word, length) || klog_after(word, "in process ") ||
		    klog_after(word, "in task "))
			break;
		if (!is_link_word(word, length))
			kept = word + length;
		word = klog_skip_blanks(word + length);
	}
	while (kept > text && strchr(":,.!;", kept[-1]))
		kept--;
	return kept - text;
}

void klog_rules_title(const KlogHead *head, char title[KLOG_TITLE_SIZE])
{
	const KlogRule *rule = head->rule;
	const char *text = head->text, *prefix = "", *end = NULL;

	if (rule->title) {
		g_strlcpy(title, rule->title, KLOG_TITLE_SIZE);
		return;
	}
	if (rule->kind == LAB_OUTCOME_PANIC) {
		text = klog_after(text, rule->pattern);
		prefix = "panic";
	} else if (head->died) {
		end = strchr(text, ',');
	} else if (rule != &other_bug && rule != &other_warning) {
		text = klog_after(text, "BUG: ") ?: klog_after(text, "WARNING: ") ?: text;
		end = strstr(text, " in ");
	}
	gsize length = stable_length(text, end ?: text + strlen(text));

	if (!length && !*prefix)
		prefix = lab_outcome_names[rule->kind];
	g_snprintf(title, KLOG_TITLE_SIZE, "%s%.*s", prefix, (int)length, text);
}

gboolean klog_rules_tell_of_loss(const char *text)
{
	static const char *const notices[] = {
		"* printk messages dropped",
		"* console messages dropped",
		"*Lost % message(s)!",
		"*Missed % kernel messages",
		"*/dev/kmsg buffer overrun, some messages lost",
		"imklog*messages lost due to rate-limiting",
	};

	if (!strstr(text, " message"))
		return FALSE;
	for (gsize i = 0; i < G_N_ELEMENTS(notices); i++)
		if (matches(notices[i], text))
			return TRUE;
	return FALSE;
}
