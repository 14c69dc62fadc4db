/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a machine description to QEMU's command line. */
#include "backend.h"

#include "lab/wire.h"

static void add_property(GString *option, const char *property)
{
	if (property)
		g_string_append_printf(option, ",%s", property);
}

static const LabArchChoice *firmware_of(const LabVmSpec *spec)
{
	const LabArchChoice *usual = spec->arch->firmwares;
	gboolean unfit = spec->machine->devices->len ||
			 (usual && usual->bios &&
			  lab_strings_contain(spec->emulator->missing_firmware, usual->bios));
	const char *fitting = unfit ? spec->arch->device_firmware : NULL;

	return lab_arch_choice(usual, spec->machine->firmware ?: fitting);
}

static void add_machine(LabStrings *argv, const LabVmSpec *spec)
{
	const LabMachine *machine = spec->machine;
	const LabArchChoice *firmware = firmware_of(spec);
	g_autoptr(GString) option = g_string_new(spec->arch->machine);

	add_property(option, spec->kvm ? spec->arch->kvm_machine : spec->arch->tcg_machine);
	add_property(option, machine->iommu ? spec->arch->iommu_machine : NULL);
	add_property(option, firmware ? firmware->machine : NULL);
	if (firmware && firmware->bios)
		lab_strings_add(argv, "-bios", firmware->bios, NULL);
	LAB_EACH (const char, property, machine->options)
		add_property(option, property);
	lab_strings_add(argv, "-machine", option->str, NULL);
	if (spec->instructions)
		lab_strings_add(argv, "-icount", "shift=0,sleep=off", "-rtc", "clock=vm", NULL);
}

static const char *cpu_model(const LabVmSpec *spec)
{
	const LabPageSize *pages = lab_arch_page_size(spec->arch, spec->machine->page_size);
	const char *emulated = (pages ? pages->cpu : NULL) ?:
				       spec->emulator->cpu ?:
							     spec->arch->cpu;
	const char *threaded =
		lab_vm_topology(spec->machine).threads > 1 ? spec->arch->kvm_threaded_cpu : NULL;

	if (spec->machine->cpu)
		return spec->machine->cpu;
	return spec->kvm ? threaded ?: "host" : emulated;
}

static void add_cpus(LabStrings *argv, const LabMachine *machine)
{
	LabTopology shape = lab_vm_topology(machine);

	lab_strings_add(argv, "-smp", NULL);
	lab_strings_addf(argv, "%d,sockets=%d,cores=%d,threads=%d", (int)machine->cpus,
			 shape.sockets, shape.cores, shape.threads);
}

static void add_memory(LabStrings *argv, const LabMachine *machine)
{
	lab_strings_add(argv, "-m", NULL);
	lab_strings_addf(argv, "%" G_GINT64_FORMAT "M", machine->memory / LAB_MIB);
	for (int id = 0; machine->numa_nodes > 1 && id < machine->numa_nodes; id++) {
		LabNode node = lab_vm_node(machine, id);
		g_autofree char *range = g_strdup_printf(",cpus=%d-%d", node.first, node.last);

		lab_strings_add(argv, "-object", NULL);
		lab_strings_addf(argv, "memory-backend-ram,id=node%d,size=%" G_GINT64_FORMAT "M",
				 id, node.mebibytes);
		lab_strings_add(argv, "-numa", NULL);
		lab_strings_addf(argv, "node,nodeid=%d,memdev=node%d%s", id, id,
				 node.first <= node.last ? range : "");
	}
}

char *lab_qemu_escape(const char *text)
{
	GString *escaped = g_string_new(text);

	g_string_replace(escaped, ",", ",,", 0);
	return g_string_free(escaped, FALSE);
}

/* The overlay is thrown away, so the host need never wait for its own disk. */
static void add_disk(LabStrings *argv, const LabVmSpec *spec)
{
	g_autofree char *path = lab_qemu_escape(spec->overlay);

	lab_strings_add(argv, "-drive", NULL);
	lab_strings_addf(argv,
			 "if=none,id=root,format=qcow2,cache=unsafe,werror=stop,file.filename=%s",
			 path);
	lab_strings_add(argv, "-device", NULL);
	lab_strings_addf(argv, "virtio-blk-pci,drive=root,addr=%#x", LAB_VM_DISK_SLOT);
}

/* Makes the device's backend, if it has one, and names it in the device's `option`. */
static void add_backend(LabStrings *argv, const LabDevice *device, int index, GString *option)
{
	const LabDeviceBackend *backend = lab_device_backend(device);

	if (!backend)
		return;
	g_autofree char *id = g_strdup_printf("%s%d", backend->id, index);
	g_autofree char *size = g_strdup_printf("%" G_GINT64_FORMAT, device->size);
	g_autoptr(GString) value = g_string_new(backend->value);

	g_string_replace(value, "{id}", id, 0);
	g_string_replace(value, "{size}", size, 0);
	lab_strings_add(argv, backend->option, value->str, NULL);
	g_string_append_printf(option, ",%s=%s", LAB_DEVICE_PROPERTY(device, backend), id);
}

static void add_devices(LabStrings *argv, const LabVmSpec *spec)
{
	const LabMachine *machine = spec->machine;
	int index = 0;

	if (machine->iommu && spec->arch->iommu_device)
		lab_strings_add(argv, "-device", spec->arch->iommu_device, NULL);
	if (machine->devices->len && spec->arch->device_bridge)
		lab_strings_add(argv, "-device", spec->arch->device_bridge, NULL);
	LAB_EACH (const LabDevice, device, machine->devices) {
		g_autoptr(GString) option = g_string_new(device->model);

		add_property(option, spec->arch->device_bridge ? "bus=fixtures.0" : NULL);
		g_string_append_printf(option, ",addr=%#x", LAB_WIRE_FIRST_SLOT + index);
		add_backend(argv, device, index, option);
		LAB_EACH (const char, property, device->properties)
			add_property(option, property);
		lab_strings_add(argv, "-device", option->str, NULL);
		index++;
	}
}

static void add_streams(LabStrings *argv, const LabVmSpec *spec)
{
	lab_strings_add(argv, "-chardev", "stdio,id=console,signal=off", spec->arch->console_option,
			spec->arch->console, "-chardev", NULL);
	lab_strings_addf(argv, "socket,id=monitor,fd=%d", LAB_QEMU_FD_MONITOR);
	lab_strings_add(argv, "-mon", "chardev=monitor,mode=control", "-chardev", NULL);
	lab_strings_addf(argv, "socket,id=channel,fd=%d", LAB_QEMU_FD_CHANNEL);
	lab_strings_add(argv, "-device", NULL);
	lab_strings_addf(argv, "virtio-serial-pci,max_ports=2,addr=%#x", LAB_VM_CHANNEL_SLOT);
	lab_strings_add(argv, "-device", "virtserialport,chardev=channel,name=" LAB_WIRE_PORT,
			NULL);
}

static void add_debugger(LabStrings *argv, const LabVmSpec *spec)
{
	g_autofree char *path = lab_qemu_escape(spec->debugger);

	lab_strings_add(argv, "-chardev", NULL);
	lab_strings_addf(argv, "socket,id=gdb,server=on,wait=off,path=%s", path);
	lab_strings_add(argv, "-gdb", "chardev:gdb", NULL);
}

void lab_qemu_add_shared(LabStrings *argv, const LabVmSpec *spec)
{
	lab_strings_add(argv, "-seed", NULL);
	lab_strings_addf(argv, "%" G_GINT64_FORMAT, spec->seed);
	add_machine(argv, spec);
	lab_strings_add(argv, "-cpu", cpu_model(spec), NULL);
	add_devices(argv, spec);
	if (spec->debugger)
		add_debugger(argv, spec);
	lab_strings_extend(argv, spec->machine->qemu_args);
}

LabStrings *lab_vm_qemu_command(const LabVmSpec *spec)
{
	g_autofree char *cmdline = lab_vm_kernel_cmdline(spec);
	const char *tcg = spec->one_thread ? "tcg,thread=single" : "tcg";
	LabStrings *argv = lab_strings_new();

	/* libvirt-xml.c says the same in XML, up to the shared part. */
	lab_strings_add(argv, spec->emulator->program ?: spec->arch->qemu, "-nodefaults",
			"-no-user-config", "-display", "none", "-no-reboot", "-S", "-accel",
			spec->kvm ? "kvm" : tcg, NULL);
	add_cpus(argv, spec->machine);
	add_memory(argv, spec->machine);
	/* Before any other bridge exists, so that these land on the first. */
	add_streams(argv, spec);
	if (spec->disk)
		add_disk(argv, spec);
	lab_qemu_add_scratch(argv, spec);
	if (spec->coverage && !spec->emulator->plugin)
		lab_qemu_add_block_log(argv);
	else if (spec->coverage || spec->counting)
		lab_qemu_add_plugin(argv, spec);
	lab_strings_add(argv, "-kernel", spec->kernel, "-initrd", spec->initramfs, "-append",
			cmdline, NULL);
	lab_qemu_add_shared(argv, spec);
	return argv;
}
