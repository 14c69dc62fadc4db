/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Guest architectures. All that differs between them is in their descriptors, in arch.c. */
#pragma once

#include "lab/base.h"
#include "lab/model/counters.h"

typedef struct {
	gint64 size;
	const char *option; /* the Kconfig line that selects it, or NULL if there is no choice */
	const char *cpu;    /* a CPU model that has it, where the default one does not */
} LabPageSize;

/* A value of machine.firmware or machine.mmu, and what it adds to the guest. */
typedef struct {
	const char *name;
	const char *machine; /* a property of QEMU's machine */
	const char *bios;    /* the file for -bios */
	const char *cmdline; /* kernel parameters */
} LabArchChoice;

/* How a call or a jump holds the distance to its target, in a little-endian word of 32 bits. */
typedef struct {
	guint step;	   /* bytes from one place where such a word can be to the next */
	guint opcode_size; /* 1 if the opcode is the byte before the word; 0 if it is in the word */
	guint32 opcode_mask;
	guint32 opcode;
	guint32 distance;  /* the bits of the word that hold it, with its sign */
	int unit;	   /* in bytes */
	guint bias;	   /* from the word to where the distance counts from */
	guint relative[2]; /* the relocations that have that bias in their addend; a call's first */
} LabCallEncoding;

typedef struct {
	const char *name;
	const char *const *aliases;
	const char *debian;  /* Debian's name for the architecture */
	const char *triplet; /* Debian's cross compiler is TRIPLET-gcc */
	int elf_machine;
	LabCallEncoding call;
	const LabOpcode *opcodes; /* the first that fits decides; ends with a mask of 0 */
	/* Where no instruction flushes other CPUs' TLBs: the kernel's own count of doing so. */
	const char *broadcast_counter;

	/* The kernel. */
	const char *kbuild;  /* ARCH= */
	const char *srcarch; /* the folder under arch/ */
	const char *make_target;
	const char *make_image;	 /* what that leaves in the build folder */
	const char *image_magic; /* identifies a raw Image; NULL for a bzImage or an ELF file */
	gsize image_magic_at;
	const char *essentials;	       /* options that a user's .config needs to boot the machine */
	const char *prebuilt;	       /* Debian's stock kernel package */
	const LabPageSize *page_sizes; /* the default first; ends with size 0 */

	/* The machine, for QEMU and libvirt alike. Whatever it does not have is NULL. */
	const char *qemu; /* the emulator's program */
	const char *qemu_package;
	const char *libvirt_arch;
	gboolean acpi;
	const char *machine;	 /* QEMU's name for it, with properties */
	const char *tcg_machine; /* more properties, under emulation */
	const char *kvm_machine;
	const char *cpu;	      /* the emulated model */
	const char *kvm_threaded_cpu; /* the model under KVM if cores have several threads */
	const char *console_option;   /* the option that puts a console on the chardev "console" */
	const char *console;	      /* that option's value */
	const char *cmdline;	      /* no early console: its lines would lack the syslog format */
	const char *counted_cmdline;  /* more parameters, on the instruction clock */
	const char *counted_smp_cmdline; /* and with several vCPUs on it */
	const LabArchChoice *mmus;	 /* the default first; ends with a NULL name */
	const LabArchChoice *firmwares;	 /* likewise */
	const char *device_firmware; /* the default firmware with devices, or if the usual one is
					missing */
	const char *iommu_machine;   /* the IOMMU, as a property of the machine */
	const char *iommu_device;    /* or as a device */
	const char *device_bridge; /* a host bridge, "fixtures", for the scenario's devices alone */
	const char *sysrq_prefix;  /* typed before a sysrq key; NULL for a serial break */
	gboolean tsc;		   /* the kernel is told the rate of the time stamp counter */
	gboolean restorable;	   /* the machine's timers survive a saved state */
	gboolean int3_race;	   /* QEMU's threads can keep a stale int3; see vm/threads.c */
	const char *counter_label; /* precedes the program counter in QEMU's register dump */
} LabArch;

const LabArch *lab_arch_find(const char *name); /* by name or alias; NULL if unknown */
/* The same for a name that a user gave: the error lists the known ones. */
const LabArch *lab_arch_require(const char *name, GError **error);
const LabArch *lab_arch_at(gsize index); /* NULL past the last */
const LabArch *lab_arch_host(void);	 /* NULL if labctl has no such guests */
LabStrings *lab_arch_names(void);
const LabPageSize *lab_arch_page_size(const LabArch *arch, gint64 size);
/* The choice called `name`, or for NULL the default. NULL if there is no such choice. */
const LabArchChoice *lab_arch_choice(const LabArchChoice *choices, const char *name);
