/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One function for each format. Each gives a whole document. */
#pragma once

#include "lab/report.h"

typedef struct {
	const LabRunFolder *folder;
	json_object *report;
	LabReportStyle style;
	GError **error; /* set by a format that gives NULL */
} Rendering;

char *report_as_text(const Rendering *rendering);
char *report_as_html(const Rendering *rendering);
char *report_as_mail(const Rendering *rendering);
char *report_as_junit(const Rendering *rendering);
char *report_as_kcidb(const Rendering *rendering);
char *report_as_lcov(const Rendering *rendering);

/* Indented JSON in which no character can steer a terminal. */
char *report_json_document(json_object *document);
