/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two kernels on the page: how their builds went, and what was matched. */
#include "markup.h"

#define OPEN_OPTIONS 10

static json_object *kernel_of(json_object *result, int role)
{
	return AT(AT(result, "kernels"), report_roles[role]);
}

void report_html_diagnostics(Markup *html, json_object *result)
{
	for (int role = BASELINE; role <= PATCHED; role++)
		if (AT(kernel_of(result, role), "problem"))
			report_put(html,
				   "<article><h3>The %s kernel %s</h3>\n<pre>%s</pre></article>\n",
				   report_side_name(result, role),
				   report_build_failure(kernel_of(result, role)),
				   TEXT(kernel_of(result, role), "problem"));
	if (!LENGTH(result, "new_warnings"))
		return;
	report_put(
		html, "<article><h3>%s</h3>\n<pre>",
		report_count(html->pool, LENGTH(result, "new_warnings"), "new compiler warning"));
	LAB_JSON_EACH (warning, AT(result, "new_warnings"))
		report_put(html, "%s\n", json_object_get_string(warning));
	report_put(html, "</pre></article>\n");
}

static void write_differences(Markup *html, json_object *result, const char *kind,
			      const char *place)
{
	guint count = 0;

	LAB_JSON_EACH (difference, AT(result, "differences"))
		count += IS(difference, "kind", kind);
	if (!count)
		return;
	report_put(html,
		   "<details%s><summary>%s in %s</summary>\n<div class=\"scroll\">"
		   "<table class=\"values\">\n<tr><th></th><th>%s</th><th>%s</th></tr>\n",
		   count <= OPEN_OPTIONS ? " open" : "",
		   report_count(html->pool, count, "difference"), place,
		   report_side_name(result, BASELINE), report_side_name(result, PATCHED));
	LAB_JSON_EACH (difference, AT(result, "differences")) {
		gboolean declared = FLAG(difference, "declared");

		if (IS(difference, "kind", kind))
			report_put(
				html,
				"<tr><th scope=\"row\">%s <span class=\"badge %s\">%s</span></th>"
				"<td>%s</td><td>%s</td></tr>\n",
				TEXT(difference, "key"), declared ? "none" : "unsure",
				declared ? "declared" : "not declared",
				report_value(difference, BASELINE),
				report_value(difference, PATCHED));
	}
	report_put(html, "</table></div></details>\n");
}

static void write_shared(Markup *html, json_object *result)
{
	json_object *manifest = AT(kernel_of(result, BASELINE), "manifest");

	report_put(html, "<details><summary>The same on both sides</summary>\n<dl>\n");
	json_object_object_foreach(manifest, key, value)
	{
		if (value &&
		    json_object_equal(value, AT(AT(kernel_of(result, PATCHED), "manifest"), key)))
			report_put(html, "<dt>%s</dt><dd>%s</dd>\n", key,
				   *TEXT(manifest, key) ? TEXT(manifest, key) : "(none)");
	}
	report_put(html,
		   "<dt>emulator</dt><dd>%s</dd>\n<dt>backend</dt><dd>%s</dd>\n</dl></details>\n",
		   TEXT(result, "emulator"), TEXT(result, "backend"));
}

void report_html_kernels(Markup *html, json_object *result)
{
	gboolean matched = FLAG(result, "matched");

	report_put(html, "<article>\n<h3>Kernels <span class=\"badge %s\">%s</span></h3>\n<dl>\n",
		   matched ? "good" : "unsure", matched ? "matched" : "not matched");
	for (int role = BASELINE; role <= PATCHED; role++) {
		json_object *dropped = AT(kernel_of(result, role), "dropped");

		report_put(html, "<dt>%s</dt><dd>%s", report_side_name(result, role),
			   report_kernel(html->pool, result, role));
		if (lab_json_length(dropped))
			report_put(html, "<small>Kconfig dropped from the profile: %s</small>",
				   report_list(html->pool, dropped, G_MAXUINT));
		report_put(html, "</dd>\n");
	}
	if (LENGTH(result, "instrumentation"))
		report_put(html, "<dt>instrumentation</dt><dd>%s</dd>\n",
			   report_list(html->pool, AT(result, "instrumentation"), G_MAXUINT));
	report_put(html, "<dt>accelerator</dt><dd>%s</dd>\n</dl>\n",
		   report_accelerator(html->pool, result));
	write_differences(html, result, "manifest", "how they were made");
	write_differences(html, result, "config", "the final .config");
	write_shared(html, result);
	report_put(html, "</article>\n");
}
