/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One descriptor for each architecture. tools/arches reads them too, for meson and ./setup. */
#include "lab/model.h"

#include <elf.h>
#include <sys/utsname.h>

#define PAGE_SIZES(...) ((const LabPageSize[]){ __VA_ARGS__, { 0 } })
#define CHOICES(...) ((const LabArchChoice[]){ __VA_ARGS__, { 0 } })

static const LabArch arches[] = {
	{
		.name = "x86_64",
		.aliases = LAB_ARGV("x86-64", "amd64"),
		.debian = "amd64",
		.triplet = "x86_64-linux-gnu",
		.elf_machine = EM_X86_64,
		.call = { 1, 1, 0xfe, 0xe8, 0xffffffff, 1, 4, { R_X86_64_PLT32, R_X86_64_PC32 } },
		.kbuild = "x86_64",
		.srcarch = "x86",
		.make_target = "bzImage",
		.make_image = "arch/x86/boot/bzImage",
		.essentials = "64BIT=y SERIAL_8250=y SERIAL_8250_CONSOLE=y ACPI=y",
		.prebuilt = "linux-image-cloud-amd64",
		.page_sizes = PAGE_SIZES({ .size = 4 * LAB_KIB }),
		.qemu = "qemu-system-x86_64",
		.qemu_package = "qemu-system-x86",
		.libvirt_arch = "x86_64",
		.acpi = TRUE,
		.machine = "q35,sata=off,smbus=off,vmport=off",
		.cpu = "qemu64,pdpe1gb=on,rdrand=on,smep=on,smap=on",
		.console_option = "-serial",
		.console = "chardev:console",
		/* The timer checks fail at random on a busy host. Only the host sends NMIs. */
		.cmdline = "console=ttyS0 tsc=reliable no_timer_check reboot=t unknown_nmi_panic",
		/* Calibrating that timer spins for 200 million instructions, most of a boot. */
		.counted_cmdline = "noapictimer",
		.firmwares = CHOICES({ "qboot", .bios = "qboot.rom" }, { .name = "seabios" }),
		/* qboot assigns no BARs, and a kernel does not start beside a qxl that has none. */
		.device_firmware = "seabios",
		.iommu_device = "intel-iommu,intremap=off",
		.tsc = TRUE,
		.restorable = TRUE,
		.int3_race = TRUE,
		.counter_label = "RIP=",
	},
	{
		.name = "arm64",
		.aliases = LAB_ARGV("aarch64"),
		.debian = "arm64",
		.triplet = "aarch64-linux-gnu",
		.elf_machine = EM_AARCH64,
		.call = { 4, 0, 0x7c000000, 0x14000000, 0x03ffffff, 4, 0, { 0 } },
		.kbuild = "arm64",
		.srcarch = "arm64",
		.make_target = "Image",
		.make_image = "arch/arm64/boot/Image",
		.image_magic = "ARM\x64",
		.image_magic_at = 0x38,
		.essentials = "SERIAL_AMBA_PL011=y SERIAL_AMBA_PL011_CONSOLE=y PCI_HOST_GENERIC=y",
		.prebuilt = "linux-image-cloud-arm64",
		.page_sizes =
			PAGE_SIZES({ 4 * LAB_KIB, "CONFIG_ARM64_4K_PAGES=y", NULL },
				   { 16 * LAB_KIB, "CONFIG_ARM64_16K_PAGES=y", "neoverse-n1" },
				   { 64 * LAB_KIB, "CONFIG_ARM64_64K_PAGES=y", NULL }),
		.qemu = "qemu-system-aarch64",
		.qemu_package = "qemu-system-arm",
		.libvirt_arch = "aarch64",
		.machine = "virt",
		.tcg_machine = "gic-version=3",
		.kvm_machine = "gic-version=host",
		.cpu = "cortex-a57",
		.console_option = "-serial",
		.console = "chardev:console",
		.cmdline = "console=ttyAMA0",
		.iommu_machine = "iommu=smmuv3",
		.restorable = TRUE,
		.counter_label = " PC=",
	},
	{
		.name = "ppc64le",
		.aliases = LAB_ARGV("ppc64", "ppc64el"),
		.debian = "ppc64el",
		.triplet = "powerpc64le-linux-gnu",
		.elf_machine = EM_PPC64,
		.call = { 4, 0, 0xfc000002, 0x48000000, 0x03fffffc, 1, 0, { 0 } },
		.kbuild = "powerpc",
		.srcarch = "powerpc",
		.make_target = "vmlinux",
		.make_image = "vmlinux",
		.essentials = "PPC64=y CPU_LITTLE_ENDIAN=y PPC_PSERIES=y HVC_CONSOLE=y",
		.prebuilt = "linux-image-powerpc64le",
		.page_sizes = PAGE_SIZES({ 64 * LAB_KIB, "CONFIG_PPC_64K_PAGES=y", NULL },
					 { 4 * LAB_KIB, "CONFIG_PPC_4K_PAGES=y", NULL }),
		.qemu = "qemu-system-ppc64",
		.qemu_package = "qemu-system-ppc",
		.libvirt_arch = "ppc64le",
		.machine = "pseries",
		/* Speculation controls that emulation lacks, and QEMU would warn of. */
		.tcg_machine = "cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off",
		.cpu = "POWER9",
		.console_option = "-device",
		.console = "spapr-vty,chardev=console,reg=0x30000000", /* where libvirt puts it */
		.cmdline = "console=hvc0",
		.mmus = CHOICES({ .name = "radix" }, { "hash", .cmdline = "disable_radix" }),
		.firmwares = CHOICES({ "vof", .machine = "x-vof=on" }, { .name = "slof" }),
		/* All devices of a host bridge are one IOMMU group, which VFIO takes whole. */
		.device_bridge = "spapr-pci-host-bridge,index=1,id=fixtures",
		.sysrq_prefix = "\x0f",
		/* Restored under emulation, its decrementer never fires again. */
		.restorable = FALSE,
		.counter_label = "NIP ",
	},
};

const LabArch *lab_arch_at(gsize index)
{
	return index < G_N_ELEMENTS(arches) ? &arches[index] : NULL;
}

const LabArch *lab_arch_find(const char *name)
{
	for (gsize i = 0; name && i < G_N_ELEMENTS(arches); i++)
		if (g_str_equal(arches[i].name, name) || g_strv_contains(arches[i].aliases, name))
			return &arches[i];
	return NULL;
}

const LabArch *lab_arch_require(const char *name, GError **error)
{
	g_autoptr(LabStrings) names = lab_arch_names();
	g_autofree char *known = lab_strings_join(names, ", ");

	if (!lab_arch_find(name))
		lab_fail(error, LAB_ERROR_INPUT, "there is no architecture \"%s\"; use one of %s",
			 name, known);
	return lab_arch_find(name);
}

LabStrings *lab_arch_names(void)
{
	LabStrings *names = lab_strings_new();

	for (gsize i = 0; i < G_N_ELEMENTS(arches); i++)
		lab_strings_add(names, arches[i].name, NULL);
	return names;
}

const LabArch *lab_arch_host(void)
{
	struct utsname host;

	return uname(&host) == 0 ? lab_arch_find(host.machine) : NULL;
}

const LabPageSize *lab_arch_page_size(const LabArch *arch, gint64 size)
{
	for (const LabPageSize *choice = arch->page_sizes; choice->size; choice++)
		if (choice->size == size)
			return choice;
	return NULL;
}

const LabArchChoice *lab_arch_choice(const LabArchChoice *choices, const char *name)
{
	for (; choices && choices->name; choices++)
		if (!name || g_str_equal(choices->name, name))
			return choices;
	return NULL;
}
