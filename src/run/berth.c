/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which hosts can run a rig, and which of them gets a case. */
#include "internal.h"

void lab_berth_free(LabBerth *berth)
{
	lab_emulator_free(berth->emulator);
	g_free(berth->problem);
	g_free(berth);
}

static LabEmulator *examine(const LabEnv *env, const LabRig *rig, const LabPlace *place,
			    GError **error)
{
	if (lab_place_is_lost(place)) {
		lab_fail(error, LAB_ERROR_HOST_LOST, "%s", place->problem);
		return NULL;
	}
	g_autoptr(LabEmulator) emulator = lab_vm_probe(env, place->host, rig->arch, error);

	if (!emulator)
		return NULL;
	LAB_EACH (const LabCase, spec, rig->group->scenario->cases)
		if (!lab_vm_check(emulator, rig->arch, spec->machine, error))
			return NULL;
	return g_steal_pointer(&emulator);
}

gboolean lab_rig_find_berths(const LabEnv *env, LabRig *rig, GError **error)
{
	g_autoptr(LabStrings) problems = lab_strings_new();
	LabErrorCode code = LAB_ERROR_INPUT;

	LAB_EACH (LabPlace, place, rig->farm) {
		g_autoptr(GError) cause = NULL;
		LabBerth berth = { .place = place, .emulator = examine(env, rig, place, &cause) };

		if (berth.emulator) {
			g_ptr_array_add(rig->berths, g_memdup2(&berth, sizeof(berth)));
			continue;
		}
		if (!place->host || cause->code == LAB_ERROR_CANCELLED) {
			g_propagate_error(error, g_steal_pointer(&cause));
			return FALSE;
		}
		if (rig->farm->len > 1)
			lab_place_note_loss(env, place, cause);
		if (cause->code != LAB_ERROR_INPUT)
			code = LAB_ERROR_FAILED;
		lab_strings_addf(problems, "%s: %s", lab_place_name(place), cause->message);
	}
	g_autofree char *list = lab_strings_join(problems, "; ");

	return rig->berths->len ||
	       lab_fail(error, code, "no host can run this on %s (%s)", rig->arch->name, list);
}

/* Wall times from KVM and from emulation have nothing in common, not even their threshold. */
static gboolean suits(const LabRig *rig, const LabBerth *berth, const LabCase *spec)
{
	gboolean timed = (lab_case_modes(spec, rig->group->accel) & 1U << LAB_MODE_WALL) != 0;

	return !lab_place_is_lost(berth->place) && !berth->problem &&
	       (berth->kvm || !timed || !g_str_equal(rig->group->accel, "kvm"));
}

static gboolean is_better(const LabBerth *a, const LabBerth *b)
{
	if (a->kvm != b->kvm)
		return a->kvm;
	gint64 load = a->place->load * b->place->slots, other = b->place->load * a->place->slots;

	return load < other || (load == other && a->place->slots > b->place->slots);
}

const LabBerth *lab_rig_berth(const LabRig *rig, const LabCase *spec, const char *preferred)
{
	const LabBerth *best = NULL;

	LAB_EACH (const LabBerth, berth, rig->berths) {
		if (!suits(rig, berth, spec))
			continue;
		if (preferred && g_strcmp0(lab_place_name(berth->place), preferred) == 0)
			return berth;
		if (!best || is_better(berth, best))
			best = berth;
	}
	return best;
}

gboolean lab_rig_has_spare(const LabRig *rig, const LabCase *spec, const LabBerth *besides)
{
	LAB_EACH (const LabBerth, berth, rig->berths)
		if (berth != besides && suits(rig, berth, spec))
			return TRUE;
	return FALSE;
}

gboolean lab_rig_fail_stranded(const LabRig *rig, GError **error)
{
	g_autoptr(LabStrings) problems = lab_strings_new();

	LAB_EACH (const LabBerth, berth, rig->berths) {
		if (lab_place_is_lost(berth->place) || berth->problem)
			lab_strings_add(problems, berth->problem ?: berth->place->problem, NULL);
		else
			lab_strings_addf(problems, "%s has no KVM to go on timing with",
					 lab_place_name(berth->place) ?: "this host");
	}
	g_autofree char *list = lab_strings_join(problems, "; ");

	return lab_fail(error, LAB_ERROR_FAILED, "no host is left for %s on %s (%s)",
			rig->group->scenario->name, rig->arch->name, list);
}
