/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a machine description to libvirt's XML. It has what libvirt must know of: sizes, files and
 * streams. The rest goes to QEMU in the same words as without libvirt, after libvirt's own and so
 * overriding them, which keeps the two machines alike.
 */
#include "libvirt.h"

#include "lab/wire.h"

LAB_RECORD_DEFINE(LabSite, lab_site, LAB_FIELD(LabSite, name), LAB_FIELD(LabSite, owner),
		  LAB_FIELD(LabSite, kernel), LAB_FIELD(LabSite, initramfs),
		  LAB_FIELD(LabSite, overlay), LAB_FIELD(LabSite, console),
		  LAB_FIELD(LabSite, cores));

/* Adds a line, escaping each argument. */
G_GNUC_PRINTF(2, 3)
static void put(GString *xml, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *line = g_markup_vprintf_escaped(format, args);
	va_end(args);
	/* A parser turns these into spaces in an attribute. */
	for (const char *at = line; *at; at++) {
		if (strchr("\t\n\r", *at))
			g_string_append_printf(xml, "&#%d;", *at);
		else
			g_string_append_c(xml, *at);
	}
	g_string_append_c(xml, '\n');
}

char *lab_libvirt_machine(const LabArch *arch)
{
	return g_strndup(arch->machine, strcspn(arch->machine, ","));
}

/* Starts a domain, and leaves its <os> element open. */
static GString *begin(const LabArch *arch, const LabSite *site, gboolean kvm, gint64 memory)
{
	g_autofree char *machine = lab_libvirt_machine(arch);
	GString *xml = g_string_new(NULL);

	put(xml, "<domain type='%s' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>",
	    kvm ? "kvm" : "qemu");
	put(xml, "  <name>%s</name>", site->name);
	put(xml, "  <metadata>");
	put(xml, "    <labctl:guest xmlns:labctl='" LAB_VM_DOMAIN_TAG "' owner='%s'/>",
	    site->owner);
	put(xml, "  </metadata>");
	put(xml, "  <memory unit='MiB'>%" G_GINT64_FORMAT "</memory>", memory / LAB_MIB);
	put(xml, "  <on_poweroff>destroy</on_poweroff>");
	put(xml, "  <on_reboot>destroy</on_reboot>");
	put(xml, "  <on_crash>destroy</on_crash>");
	if (arch->acpi)
		put(xml, "  <features><acpi/></features>");
	put(xml, "  <os>");
	put(xml, "    <type arch='%s' machine='%s'>hvm</type>", arch->libvirt_arch, machine);
	return xml;
}

/* Opens <devices>, and turns off the devices that libvirt would add by default. */
static void begin_devices(GString *xml)
{
	put(xml, "  <devices>");
	put(xml, "    <controller type='usb' model='none'/>");
	put(xml, "    <memballoon model='none'/>");
}

static void put_nodes(GString *xml, const LabMachine *machine)
{
	put(xml, "    <numa>");
	for (int id = 0; id < machine->numa_nodes; id++) {
		LabNode node = lab_vm_node(machine, id);

		if (node.first <= node.last)
			put(xml,
			    "      <cell id='%d' cpus='%d-%d' memory='%" G_GINT64_FORMAT
			    "' unit='MiB'/>",
			    id, node.first, node.last, node.mebibytes);
		else
			put(xml, "      <cell id='%d' memory='%" G_GINT64_FORMAT "' unit='MiB'/>",
			    id, node.mebibytes);
	}
	put(xml, "    </numa>");
}

/* Each vCPU gets one of the host's cores, from the last down. */
static void put_pinning(GString *xml, const LabMachine *machine, const GArray *cores)
{
	put(xml, "  <cputune>");
	for (guint cpu = 0; cpu < machine->cpus; cpu++)
		put(xml, "    <vcpupin vcpu='%u' cpuset='%d'/>", cpu,
		    (int)g_array_index(cores, double, cores->len - 1 - cpu % cores->len));
	put(xml, "  </cputune>");
}

static void put_cpus(GString *xml, const LabVmSpec *spec, const LabSite *site)
{
	LabTopology shape = lab_vm_topology(spec->machine);

	put(xml, "  <vcpu>%d</vcpu>", (int)spec->machine->cpus);
	put(xml, "  <cpu mode='%s' check='none'>", spec->kvm ? "host-passthrough" : "custom");
	put(xml, "    <topology sockets='%d' cores='%d' threads='%d'/>", shape.sockets, shape.cores,
	    shape.threads);
	if (spec->machine->numa_nodes > 1)
		put_nodes(xml, spec->machine);
	put(xml, "  </cpu>");
	if (spec->pin && site->cores->len)
		put_pinning(xml, spec->machine, site->cores);
}

static void put_streams(GString *xml, const LabSite *site)
{
	put(xml, "    <serial type='pty'/>");
	put(xml, "    <controller type='virtio-serial' index='0' ports='2'>");
	put(xml, "      <address type='pci' bus='0' slot='%d'/>", LAB_VM_CHANNEL_SLOT);
	put(xml, "    </controller>");
	put(xml, "    <channel type='unix'>");
	put(xml, "      <target type='virtio' name='" LAB_WIRE_PORT "'/>");
	put(xml, "    </channel>");
	/*
	 * QEMU writes the console's log itself, as libvirt's <log> is rotated and lags. It may open
	 * only files that libvirt knows of, and this is the one way to name a file that shows the
	 * guest no device: a port on a network that nothing is plugged into. As a pipe, AppArmor
	 * would grant it only PATH.in and PATH.out.
	 */
	put(xml, "    <channel type='dev'>");
	put(xml, "      <source path='%s'/>", site->console);
	put(xml, "      <target type='guestfwd' address='10.0.2.1' port='1'/>");
	put(xml, "    </channel>");
}

static void put_disk(GString *xml, const LabSite *site)
{
	put(xml, "    <disk type='file' device='disk'>");
	put(xml, "      <driver name='qemu' type='qcow2' cache='unsafe' error_policy='stop'/>");
	put(xml, "      <source file='%s'/>", site->overlay);
	put(xml, "      <target dev='vda' bus='virtio'/>");
	put(xml, "      <address type='pci' bus='0' slot='%d'/>", LAB_VM_DISK_SLOT);
	put(xml, "    </disk>");
}

static void put_arguments(GString *xml, const LabVmSpec *spec, const LabSite *site)
{
	g_autoptr(LabStrings) argv = lab_strings_new();

	lab_strings_add(argv, "-set", NULL);
	lab_strings_addf(argv, "chardev." LAB_VM_DOMAIN_CONSOLE ".logfile=%s", site->console);
	lab_qemu_add_shared(argv, spec);
	put(xml, "  <qemu:commandline>");
	LAB_EACH (const char, word, argv)
		put(xml, "    <qemu:arg value='%s'/>", word);
	put(xml, "  </qemu:commandline>");
	/* QEMU makes devices in JSON last, when those of the arguments have taken their slots. */
	put(xml, "  <qemu:capabilities>");
	put(xml, "    <qemu:del capability='device.json+hotplug'/>");
	put(xml, "  </qemu:capabilities>");
}

char *lab_libvirt_xml(const LabVmSpec *spec, const LabSite *site)
{
	GString *xml = begin(spec->arch, site, spec->kvm, spec->machine->memory);
	g_autofree char *cmdline = lab_vm_kernel_cmdline(spec);

	put(xml, "    <kernel>%s</kernel>", site->kernel);
	put(xml, "    <initrd>%s</initrd>", site->initramfs);
	put(xml, "    <cmdline>%s</cmdline>", cmdline);
	put(xml, "  </os>");
	put_cpus(xml, spec, site);
	begin_devices(xml);
	put_streams(xml, site);
	if (spec->disk)
		put_disk(xml, site);
	put(xml, "  </devices>");
	put_arguments(xml, spec, site);
	put(xml, "</domain>");
	return g_string_free(xml, FALSE);
}

char *lab_libvirt_idle_xml(const LabArch *arch, const LabSite *site, const char *firmware)
{
	GString *xml = begin(arch, site, FALSE, 512 * LAB_MIB);

	if (firmware)
		put(xml, "    <loader type='rom'>%s</loader>", firmware);
	put(xml, "  </os>");
	begin_devices(xml);
	put(xml, "  </devices>");
	put(xml, "</domain>");
	return g_string_free(xml, FALSE);
}
