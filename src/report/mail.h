/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the mail. It is for a maintainer who has never heard of labctl. */
#pragma once

#include "page.h"

#define MAIL_NAMED 6 /* things in a list within a sentence */

/* ---- mail-words.c ---- */

/* The text without pids, addresses and advice about labctl. The next two write it so. */
const char *mail_for_outsiders(Pool *pool, const char *text);
void mail_paragraph(Page *page, int indent, const char *text);
void mail_item(Page *page, const char *text);
/* "a", "a and b", "a, b and c". */
const char *mail_and(Pool *pool, const LabStrings *names);
/* The same for an array, of which it names MAIL_NAMED at most. */
const char *mail_names(Pool *pool, json_object *names);
const char *mail_capital(Pool *pool, const char *text);
gboolean mail_is_unbuilt(json_object *result, int role);
/* Whether the two kernels differ in that key of their manifests. */
gboolean mail_differ_in(json_object *result, const char *key);
/* The subjects of what the patched side has on top of the baseline's patches; perhaps none. */
json_object *mail_added_patches(json_object *result);
/* "the patch", "the series" or "the revert", if that is all that the sides were asked to differ in;
 * else NULL. */
const char *mail_change(json_object *report, json_object *result);
/* "without the patch" and "with the patch", or what else tells the two kernels apart. */
const char *mail_side(Pool *pool, json_object *report, json_object *result, int role);
/* "Linux 6.12.1", with its commit, reverts, patches and command line. */
const char *mail_kernel(Pool *pool, json_object *kernel);
const char *mail_scenario_name(json_object *result);
/* The case's label, with as much of its setting as tells it from the others. */
const char *mail_case_name(Pool *pool, json_object *report, json_object *result,
			   json_object *entry);

/* The test, if the line says that one which labctl picked could not be run. Else NULL. */
const char *mail_lost_pick(Pool *pool, const char *line);

/* ---- mail-cases.c ---- */

/* A few paragraphs for each case that has something to tell, and a list of the others. */
void mail_write_cases(Page *page, json_object *report);

/* ---- mail-setup.c ---- */

void mail_write_logs(Page *page, json_object *report);
/* `named` if the opening has said what the kernels are made of. */
void mail_write_setup(Page *page, json_object *report, gboolean named);
