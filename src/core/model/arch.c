/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One descriptor for each architecture. tools/arches reads them too, for meson and ./setup. */
#include "lab/model.h"

#include <elf.h>
#include <sys/utsname.h>

#define PAGE_SIZES(...) ((const LabPageSize[]){ __VA_ARGS__, { 0 } })
#define CHOICES(...) ((const LabArchChoice[]){ __VA_ARGS__, { 0 } })

/* An instruction that does nothing, with the mark's number at `shift`; as LAB_MARK in labctl.h. */
#define MARK(number, mask, value, shift)                                                   \
	{                                                                                  \
		LAB_RUN_BEGINS + (number), (mask), (value) | (uint64_t)(number) << (shift) \
	}
#define MARKS(...) \
	MARK(0, __VA_ARGS__), MARK(1, __VA_ARGS__), MARK(2, __VA_ARGS__), MARK(3, __VA_ARGS__)

/* The bytes read from right to left. A REX prefix is 4x, and c0 in a ModRM byte means a register.
 */
static const LabOpcode x86_64_opcodes[] = {
	{ LAB_UNCOUNTED, 0xc0ffff, 0xc0010f },		  /* swapgs, rdtscp, clac... */
	{ LAB_TLBI_LOCAL, 0x38ffff, 0x38010f },		  /* invlpg */
	{ LAB_TLBI_LOCAL, 0x38fffff0, 0x38010f40 },	  /* with REX */
	{ LAB_TLBI_LOCAL, 0xffffffff, 0x82380f66 },	  /* invpcid */
	{ LAB_TLBI_LOCAL, 0xfffffff0ff, 0x82380f4066 },	  /* with REX */
	{ LAB_TLBI_LOCAL, 0xf8ffff, 0xd8220f },		  /* mov to cr3 */
	{ LAB_TLBI_LOCAL, 0xf8fffff0, 0xd8220f40 },	  /* with REX */
	{ LAB_BARRIERS, 0xffffffffffff, 0x00fc244483f0 }, /* lock addl $0,-4(%rsp) */
	{ LAB_BARRIERS, 0xf0ffff, 0xf0ae0f },		  /* mfence, sfence */
	{ LAB_BARRIERS, 0xf8ffff, 0xe8ae0f },		  /* lfence */
	{ LAB_ATOMICS, 0xff, 0xf0 },			  /* lock */
	{ LAB_ATOMICS, 0xffff, 0xf066 },		  /* of 16 bits */
	{ LAB_UNCOUNTED, 0xc0fe, 0xc086 },		  /* xchg of registers */
	{ LAB_UNCOUNTED, 0xc0fef0, 0xc08640 },		  /* with REX */
	{ LAB_ATOMICS, 0xfe, 0x86 },			  /* xchg with memory */
	{ LAB_ATOMICS, 0xfef0, 0x8640 },		  /* with REX */
	{ LAB_ATOMICS, 0xffff, 0x8766 },		  /* of 16 bits */
	MARKS(0xffffffffffffff, 0x42414c00801f0f, 24),	  /* nopl */
	{ 0 },
};

static const LabOpcode arm64_opcodes[] = {
	{ LAB_TLBI_LOCAL, 0xfff8fe00, 0xd5088600 },	/* tlbi with a CRm of 6 or 7 */
	{ LAB_TLBI_BROADCAST, 0xfff8f000, 0xd5088000 }, /* any other */
	{ LAB_BARRIERS, 0xfffff0df, 0xd503309f },	/* dsb, dmb */
	{ LAB_BARRIERS, 0xfffff0ff, 0xd50330df },	/* isb */
	{ LAB_ATOMICS, 0x3fc00000, 0x08000000 },	/* stxr, stxp, casp */
	{ LAB_ATOMICS, 0xbfe00000, 0x08600000 },	/* caspa */
	{ LAB_ATOMICS, 0x3fa00000, 0x08a00000 },	/* cas */
	{ LAB_ATOMICS, 0x3f208c00, 0x38200000 },	/* ldadd and its kin */
	{ LAB_ATOMICS, 0x3f20fc00, 0x38208000 },	/* swp */
	MARKS(0xffffffff, 0xf2e9801f, 5),		/* movk xzr */
	{ 0 },
};

static const LabOpcode ppc64le_opcodes[] = {
	{ LAB_TLBI_BROADCAST, 0xfc0007fe, 0x7c000264 }, /* tlbie */
	{ LAB_TLBI_LOCAL, 0xfc0007fe, 0x7c000224 },	/* tlbiel */
	{ LAB_BARRIERS, 0xfc0007fe, 0x7c0004ac },	/* sync, lwsync, ptesync */
	{ LAB_BARRIERS, 0xfc0007fe, 0x7c0006ac },	/* eieio */
	{ LAB_BARRIERS, 0xfc0007fe, 0x4c00012c },	/* isync */
	{ LAB_ATOMICS, 0xfc00077f, 0x7c00012d },	/* stwcx., stdcx. */
	{ LAB_ATOMICS, 0xfc0003ff, 0x7c00016d },	/* stqcx., stbcx. */
	{ LAB_ATOMICS, 0xfc0007ff, 0x7c0005ad },	/* sthcx. */
	MARKS(0xffffffff, 0x0c004c00, 0),		/* twi that never traps */
	{ 0 },
};

static const LabArch arches[] = {
	{
		.name = "x86_64",
		.aliases = LAB_ARGV("x86-64", "amd64"),
		.debian = "amd64",
		.triplet = "x86_64-linux-gnu",
		.elf_machine = EM_X86_64,
		.call = { 1, 1, 0xfe, 0xe8, 0xffffffff, 1, 4, { R_X86_64_PLT32, R_X86_64_PC32 } },
		.opcodes = x86_64_opcodes,
		.broadcast_counter = "tlb-shootdowns",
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
		/* QEMU never passes this on by itself, and AMD's CPUs show their threads by it. */
		.kvm_threaded_cpu = "host,topoext=on",
		.console_option = "-serial",
		.console = "chardev:console",
		/* The timer checks fail at random on a busy host. Only the host sends NMIs. */
		.cmdline = "console=ttyS0 tsc=reliable no_timer_check reboot=t unknown_nmi_panic",
		/*
		 * Calibrating that timer spins for 200 million instructions, most of a boot. And on
		 * one CPU the kernel would remove the lock prefixes that `insn.atomic` counts.
		 */
		.counted_cmdline = "noapictimer noreplace-smp",
		/* Each further CPU would calibrate its delay loop. This is 1 GHz at an HZ of 250.
		 */
		.counted_smp_cmdline = "lpj=4000000",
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
		.opcodes = arm64_opcodes,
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
		.opcodes = ppc64le_opcodes,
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
		/* Speculation controls that emulation lacks, and some hosts, where KVM would fail.
		 */
		.machine = "pseries,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,"
			   "cap-ccf-assist=off",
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
