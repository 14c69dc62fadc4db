/* SPDX-License-Identifier: GPL-2.0-or-later */
/* QEMU's command lines and libvirt's XML, against golden files. TEST_REGENERATE=1 writes those. */
#include "libvirt.h"

static void expect(const char *name, const char *suffix, const char *text)
{
	g_autofree char *path =
		g_strdup_printf(LAB_SOURCE_DIR "/tests/unit/vm/golden/%s.%s", name, suffix);

	if (g_getenv("TEST_REGENERATE"))
		g_assert_true(lab_file_write(path, text, -1, NULL));
	g_autofree char *golden = lab_file_read(path, LAB_MIB, NULL, NULL);

	g_assert_cmpstr(text, ==, golden);
}

static void compare_xml(const char *name, const LabVmSpec *spec)
{
	g_autoptr(GArray) cores = g_array_new(FALSE, FALSE, sizeof(double));
	LabSite site = { .name = "labctl-0123-45-6",
			 .owner = "0123-45-6",
			 .kernel = "/a, <b>/kernel",
			 .initramfs = "/a, <b>/initramfs",
			 .overlay = "/a, 'b'/overlay",
			 .console = "/a, 'b'/console",
			 .cores = g_array_append_vals(cores, (double[]){ 0, 2, 5 }, 3) };
	g_autofree char *xml = lab_libvirt_xml(spec, &site);

	expect(name, "xml", xml);
}

static void compare(const char *name, const char *arch, const LabMachine *machine, LabVmSpec spec)
{
	spec.arch = lab_arch_find(arch);
	g_autoptr(LabEmulator) emulator = lab_emulator_new();

	emulator->tsc_khz = 2400000;
	spec.emulator = emulator;
	spec.machine = machine;
	spec.kernel = "/a, b/kernel";
	spec.initramfs = "/a, b/initramfs";
	spec.seed = 7;
	g_autoptr(LabStrings) argv = lab_vm_qemu_command(&spec);
	g_autoptr(GString) text = g_string_new(NULL);

	LAB_EACH (const char, word, argv)
		g_string_append_printf(text, "%s%s",
				       !text->len   ? "" :
				       *word == '-' ? "\n" :
						      " ",
				       word);
	g_string_append_c(text, '\n');
	expect(name, "args", text->str);
	compare_xml(name, &spec);
}

static LabMachine *with_ivshmem(void)
{
	LabMachine *machine = lab_machine_new();
	LabDevice *device = lab_device_new();

	machine->cpus = 4;
	machine->memory = LAB_GIB;
	machine->iommu = TRUE;
	device->type = g_strdup("ivshmem");
	device->model = g_strdup("ivshmem-plain");
	device->memory_property = g_strdup("memdev");
	device->size = 64 * LAB_MIB;
	g_ptr_array_add(machine->devices, device);
	return machine;
}

static void each_architecture_under_kvm(void)
{
	g_autoptr(LabMachine) machine = with_ivshmem();

	for (gsize i = 0; lab_arch_at(i); i++) {
		g_autofree char *name = g_strconcat(lab_arch_at(i)->name, "-kvm", NULL);

		compare(name, lab_arch_at(i)->name, machine,
			(LabVmSpec){ .kvm = TRUE, .pin = TRUE });
	}
}

static void the_instruction_clock(void)
{
	g_autoptr(LabMachine) machine = lab_machine_new();

	machine->cpus = 1;
	machine->memory = 512 * LAB_MIB;
	compare("x86_64-instructions", "x86_64", machine,
		(LabVmSpec){ .instructions = TRUE, .cmdline = "side=1" });
}

static void a_shaped_machine_with_a_debugger(void)
{
	g_autoptr(LabMachine) machine = with_ivshmem();

	machine->numa_nodes = 2;
	machine->mmu = g_strdup("hash");
	machine->firmware = g_strdup("slof");
	machine->cpu = g_strdup("POWER8");
	lab_strings_add(machine->options, "cap-hpt-max-page-size=16M", NULL);
	compare("ppc64le-shaped", "ppc64le", machine,
		(LabVmSpec){ .debugger = "/a, b/gdb", .survive = TRUE });
}

static void a_disk_and_text_that_is_markup(void)
{
	g_autoptr(LabMachine) machine = lab_machine_new();

	machine->cpus = 2;
	machine->threads = 2;
	machine->numa_nodes = 3;
	machine->memory = LAB_GIB;
	machine->cmdline = g_strdup("a=\"</cmdline> &amp;\"");
	lab_strings_add(machine->qemu_args, "-fw_cfg", "name=opt/a,string='/>\t<b\n", NULL);
	compare("arm64-disk", "arm64", machine,
		(LabVmSpec){ .disk = "/disk", .overlay = "/a, b/overlay" });
}

static void a_topology_is_completed_as_qemu_would(void)
{
	static const LabTopology shapes[][2] = {
		{ { 0, 0, 0 }, { 1, 8, 1 } }, { { 2, 0, 0 }, { 2, 4, 1 } },
		{ { 0, 2, 0 }, { 4, 2, 1 } }, { { 0, 0, 2 }, { 1, 4, 2 } },
		{ { 2, 2, 0 }, { 2, 2, 2 } }, { { 0, 1, 2 }, { 4, 1, 2 } },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(shapes); i++) {
		LabTopology shape =
			lab_vm_topology(&(LabMachine){ .cpus = 8,
						       .sockets = shapes[i][0].sockets,
						       .cores = shapes[i][0].cores,
						       .threads = shapes[i][0].threads });

		g_assert_cmpmem(&shape, sizeof(shape), &shapes[i][1], sizeof(shape));
	}
}

static void a_device_that_qemu_lacks_is_refused_by_name(void)
{
	g_autoptr(LabMachine) machine = with_ivshmem();
	g_autoptr(LabEmulator) emulator = lab_emulator_new();
	g_autoptr(GError) error = NULL;

	emulator->version = g_strdup("QEMU 7.2");
	g_assert_false(lab_vm_check(NULL, emulator, lab_arch_at(0), machine, &error));
	g_assert_error(error, LAB_ERROR, LAB_ERROR_INPUT);
	g_assert_nonnull(strstr(error->message, "\"ivshmem\""));
	lab_strings_add(emulator->devices, "ivshmem-plain", NULL);
	g_assert_true(lab_vm_check(NULL, emulator, lab_arch_at(0), machine, NULL));
}

static void kvm_keeps_to_cores_of_one_kind(void)
{
	g_autofree char *cpus = g_dir_make_tmp("labctl-cpus-XXXXXX", NULL);
	const char *const kinds[] = { "little", "big", "little", "big", "little" };
	cpu_set_t cores = { 0 };

	for (int core = 0; core < 4; core++)
		CPU_SET(core, &cores);
	lab_vm_keep_like_cores(cpus, &cores);
	g_assert_cmpint(CPU_COUNT(&cores), ==, 4);
	for (int core = 0; core < 5; core++) {
		g_autofree char *dir = g_strdup_printf("%s/cpu%d/regs/identification", cpus, core);
		g_autofree char *file = g_build_filename(dir, "midr_el1", NULL);

		g_assert_true(lab_dir_make(dir, NULL) &&
			      lab_file_write(file, kinds[core], -1, NULL));
	}
	lab_vm_keep_like_cores(cpus, &cores);
	g_assert_true(CPU_COUNT(&cores) == 2 && CPU_ISSET(1, &cores) && CPU_ISSET(3, &cores));
	g_assert_true(lab_remove(cpus, NULL));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/each-architecture-under-kvm", each_architecture_under_kvm);
	g_test_add_func("/the-instruction-clock", the_instruction_clock);
	g_test_add_func("/a-shaped-machine-with-a-debugger", a_shaped_machine_with_a_debugger);
	g_test_add_func("/a-disk-and-text-that-is-markup", a_disk_and_text_that_is_markup);
	g_test_add_func("/a-topology-is-completed-as-qemu-would",
			a_topology_is_completed_as_qemu_would);
	g_test_add_func("/a-device-that-qemu-lacks-is-refused-by-name",
			a_device_that_qemu_lacks_is_refused_by_name);
	g_test_add_func("/kvm-keeps-to-cores-of-one-kind", kvm_keeps_to_cores_of_one_kind);
	return g_test_run();
}
