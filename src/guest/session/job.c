/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frames that go to the agent. */
#include "scripts.h"

#include "lab/wire.h"

/* Nanoseconds between call chain samples. Emulated samples are slow, unless time is counted. */
#define SAMPLE_PERIOD 40000
#define SAMPLE_PERIOD_EMULATED 1000000
#define SAMPLE_JITTER 997

static void put(GByteArray *out, LabFrameType type, const void *data, gsize length)
{
	guint8 header[LAB_WIRE_HEADER];

	lab_wire_header(header, type, (guint32)length);
	g_byte_array_append(out, header, sizeof(header));
	if (length)
		g_byte_array_append(out, data, (guint)length);
}

static void put_fields(GByteArray *out, LabFrameType type, LabFields *fields)
{
	put(out, type, fields->data, fields->length);
	free(fields->data);
}

static void add_measure(LabFields *fields, const LabJob *job, const LabTrial *trial)
{
	const LabMeasure *measure = job->spec->measure;
	gboolean emulated = !job->instructions && g_strcmp0(trial->accel, "kvm") != 0;

	if (!measure) {
		/* For images/lib/line-buffer.c. */
		lab_fields_add(fields, "env=LAB_LINE_BUFFERED=1");
		return;
	}
	lab_fields_add(fields, "measure=1");
	lab_fields_add(fields, "patience=%d", (int)(job->spec->timeout * 1000 / 2) + 1);
	lab_fields_add(fields, "warmup=%" G_GINT64_FORMAT, measure->warmup);
	if (trial->mode == LAB_MODE_CALLGRAPH) {
		/* A fixed period could fall into step with a loop, and see one spot of it. */
		lab_fields_add(fields, "sample_period=%d",
			       (emulated ? SAMPLE_PERIOD_EMULATED : SAMPLE_PERIOD) +
				       (int)(trial->seed % SAMPLE_JITTER));
		return;
	}
	LAB_EACH (const char, counter, measure->counters)
		lab_fields_add(fields, "counter=%s", counter);
}

static void add_proofs(LabFields *fields, const LabCase *spec)
{
	for (guint i = 0; i < spec->evidence->len; i++) {
		const LabProof *proof = spec->evidence->pdata[i];

		if (proof->kind != LAB_PROOF_MESSAGE)
			lab_fields_add(fields, "proof=%u %s %s%s%s", i,
				       lab_proof_kind_names[proof->kind], proof->target,
				       proof->filter ? " " : "", proof->filter ?: "");
	}
}

/* A restored guest has the random numbers of the one that was saved. */
static void add_entropy(LabFields *fields)
{
	g_autofree char *first = g_uuid_string_random(), *second = g_uuid_string_random();

	lab_fields_add(fields, "entropy=%s%s", first, second);
}

void lab_guest_put_job(GByteArray *out, const LabJob *job, const LabTrial *trial)
{
	const LabCase *spec = job->spec;
	g_autoptr(LabScript) setup = lab_session_script(spec, LAB_PHASE_SETUP);
	g_autoptr(LabScript) run = lab_session_script(spec, LAB_PHASE_CASE);
	LabFields fields = { 0 };

	lab_fields_add(&fields, "marker=%s", trial->marker);
	lab_fields_add(&fields, "password=%s", job->password ?: "");
	lab_fields_add(&fields, "seed=%" G_GINT64_FORMAT, trial->seed);
	lab_fields_add(&fields, "instructions=%d", job->instructions);
	lab_fields_add(&fields, "stdin=%d", job->input);
	lab_fields_add(&fields, "terminal=%d", job->terminal);
	lab_fields_add(&fields, "rows=%d", job->rows);
	lab_fields_add(&fields, "columns=%d", job->columns);
	if (trial->restored)
		add_entropy(&fields);
	if (trial->mode == LAB_MODE_PLAIN)
		lab_fields_add(&fields, "time=%" G_GINT64_FORMAT, g_get_real_time() * 1000);
	lab_fields_add(&fields, "runs=%" G_GINT64_FORMAT, lab_case_runs(spec));
	add_measure(&fields, job, trial);
	add_proofs(&fields, spec);
	LAB_EACH (const LabPair, param, spec->params)
		lab_fields_add(&fields, "env=%s=%s", param->name, param->value ?: "");
	LAB_EACH (const LabDevice, device, spec->machine->devices)
		lab_fields_add(&fields, "device=%s%s%s", device->pci_id, device->bind ? " " : "",
			       device->bind ?: "");
	LAB_EACH (const char, path, spec->collect)
		lab_fields_add(&fields, "collect=%s", path);
	if (spec->setup)
		lab_fields_add(&fields, "setup=%s", setup->text);
	lab_fields_add(&fields, "run=%s", run->text);
	lab_fields_add(&fields, "strict=%d", spec->strict);
	if (run->bash)
		lab_fields_add(&fields, "shell=/bin/bash");
	lab_fields_add(&fields, "scratch=%u", spec->machine->scratch->len);
	lab_fields_add(&fields, "unmount=%d", spec->then && spec->then->after == LAB_AFTER_REBOOT);
	if (spec->fail_allocations)
		lab_fields_add(&fields, "inject=%s", spec->run);
	if (spec->fail_within)
		lab_fields_add(&fields, "within=%s", spec->fail_within);
	put_fields(out, LAB_FRAME_JOB, &fields);
}

void lab_guest_put_input(GByteArray *out, const void *data, gsize length)
{
	put(out, LAB_FRAME_STDIN, data, length);
}

void lab_guest_put_resize(GByteArray *out, int rows, int columns)
{
	LabFields fields = { 0 };

	lab_fields_add(&fields, "rows=%d", rows);
	lab_fields_add(&fields, "columns=%d", columns);
	put_fields(out, LAB_FRAME_RESIZE, &fields);
}
