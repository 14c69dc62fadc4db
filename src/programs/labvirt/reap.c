/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Removes what crashes have left on a host, and uploads that nobody has used for long. */
#include "labvirt.h"

#include "lab/vm.h"

/* Ages are in seconds before the pool's last write, which needs no clock but the host's. */
#define DAY ((gint64)24 * 3600)
#define UPLOAD_AGE (7 * DAY)
#define UPLOAD_ROOM (32 * LAB_GIB)
#define LEAST_AGE ((gint64)2 * 3600) /* more than a used upload can be, unmarked */
#define STRAY_AGE DAY		     /* for a file of another machine's guest that is gone */

typedef struct {
	virStorageVol *volume;
	gint64 time;
} Dated;

static gboolean is_orphan(const Virt *virt, virDomain *domain)
{
	const char *name = virDomainGetName(domain);

	if (!g_str_has_prefix(name, PREFIX))
		return FALSE;
	g_autofree char *tag =
		virDomainGetMetadata(domain, VIR_DOMAIN_METADATA_ELEMENT, LAB_VM_DOMAIN_TAG, 0);
	g_autofree char *owner = virt_xml_find(tag, "guest", "owner");

	return g_strcmp0(owner, name + strlen(PREFIX)) == 0 &&
	       virt_owner_is_dead(virt->owner, owner);
}

static int reap_domains(Virt *virt, GError **error)
{
	g_autofree virDomain **domains = NULL;
	int count = virConnectListAllDomains(virt->connection, &domains,
					     VIR_CONNECT_LIST_DOMAINS_TRANSIENT);
	int ended = 0;

	if (count < 0) {
		virt_fail(virt, error, "cannot list the domains");
		return -1;
	}
	for (int i = 0; i < count; i++) {
		g_autoptr(virDomain) domain = domains[i];

		virt_allow(virt, PATIENCE);
		ended += is_orphan(virt, domain) && virDomainDestroy(domain) == 0;
	}
	return ended;
}

/* Of a console or an overlay. */
static gboolean is_stray(const Virt *virt, const char *name, gint64 age)
{
	if (!g_str_has_prefix(name, PREFIX) ||
	    !(g_str_has_suffix(name, CONSOLE_SUFFIX) || g_str_has_suffix(name, OVERLAY_SUFFIX)))
		return FALSE;
	g_autofree char *guest = g_strndup(name, (gsize)(strrchr(name, '.') - name));

	if (virt_owner_is_dead(virt->owner, guest + strlen(PREFIX)))
		return TRUE;
	if (age < STRAY_AGE)
		return FALSE;
	g_autoptr(virDomain) domain = virDomainLookupByName(virt->connection, guest);

	return !domain && virGetLastErrorCode() == VIR_ERR_NO_DOMAIN;
}

static gboolean is_upload(const char *name)
{
	return g_regex_match_simple("^" UPLOAD_PREFIX "[0-9a-f]{64}$", name, G_REGEX_RAW, 0);
}

static int newest_first(const void *one, const void *other)
{
	gint64 a = ((const Dated *)one)->time, b = ((const Dated *)other)->time;

	return (a < b) - (a > b);
}

static gboolean reap_volumes(Virt *virt, GError **error)
{
	g_autofree virStorageVol **volumes = NULL;
	int count = virStoragePoolListAllVolumes(virt->pool, &volumes, 0);
	gint64 kept = 0;

	if (count < 0)
		return virt_fail(virt, error, "cannot list the volumes");
	g_autofree Dated *dated = g_new0(Dated, count + 1);

	for (int i = 0; i < count; i++) {
		virt_allow(virt, PATIENCE);
		dated[i] = (Dated){ volumes[i], virt_volume_time(volumes[i]) };
	}
	qsort(dated, (gsize)count, sizeof(*dated), newest_first);
	/* One that has no time is being made, or has gone. */
	for (int i = 0; i < count && dated[i].time; i++) {
		virStorageVol *volume = dated[i].volume;
		const char *name = virStorageVolGetName(volume);
		gint64 age = dated[0].time - dated[i].time;
		gboolean upload = is_upload(name);

		virt_allow(virt, PATIENCE);
		kept += upload ? virt_volume_size(volume) : 0;
		gboolean expired = age > UPLOAD_AGE || (kept > UPLOAD_ROOM && age > LEAST_AGE);

		/* A guest may have taken it up since the list was made. */
		if (upload ? expired && virt_volume_time(volume) == dated[i].time :
			     is_stray(virt, name, age))
			virStorageVolDelete(volume, 0);
	}
	for (int i = 0; i < count; i++)
		virStorageVolFree(volumes[i]);
	return TRUE;
}

gboolean virt_reap(Virt *virt, json_object *request, json_object *answer, GError **error)
{
	if (virt->uri && !virt_pool_open(virt, error))
		return FALSE;
	int guests = virt->uri ? reap_domains(virt, error) : virt_embed_reap(error);

	lab_json_set_int(answer, "guests", guests);
	return guests >= 0 && (!virt->uri || reap_volumes(virt, error));
}
