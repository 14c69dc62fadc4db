/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A module's code as a guest runs it: as in the file, but for what is relocated or patched. */
#include "map.h"

#include "lab/base/elf.h"

#include <fcntl.h>
#include <inttypes.h>

#define FIELD 4	    /* bytes that a relocation fills in, or that an instruction has */
#define PATCHABLE 8 /* at a place that another section points to, as for ftrace or a static key */

/* These list the instructions that the kernel rewrites. */
static const char *const patch_sites[] = {
	"__patchable_function_entries",
	"__mcount_loc",
	"__jump_table",
	".altinstructions",
	".ibt_endbr_seal",
	".smp_locks",
	NULL,
};

typedef struct {
	Elf *elf;
	const LabCallEncoding *call;
	gsize names;   /* the section of the sections' names */
	GString **hex; /* by section; NULL unless it has code */
	gsize count;
} Module;

static void blank(const Module *module, gsize section, guint64 from, guint64 size)
{
	GString *hex = section < module->count ? module->hex[section] : NULL;

	if (hex && from < hex->len / 2)
		memset(hex->str + 2 * from, '?', MIN(2 * size, hex->len - 2 * from));
}

/* A call may become a nop or a return, so its opcode is as unknown as its distance. */
static void blank_field(const Module *module, gsize section, const GElf_Rela *relocation)
{
	guint type = (guint)GELF_R_TYPE(relocation->r_info);
	guint64 opcode = type == module->call->relative[0] ? module->call->opcode_size : 0;

	blank(module, section, relocation->r_offset - opcode, FIELD + opcode);
}

static void read_relocations(const Module *module, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(module->elf, header->sh_link), NULL);
	GElf_Shdr target;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!gelf_getshdr(elf_getscn(module->elf, header->sh_info), &target))
		return;
	gboolean sites = g_strv_contains(
		patch_sites, elf_strptr(module->elf, module->names, target.sh_name) ?: "");

	for (int i = 0;
	     (sites || (target.sh_flags & SHF_EXECINSTR)) && gelf_getrela(data, i, &relocation);
	     i++) {
		if (!sites)
			blank_field(module, header->sh_info, &relocation);
		else if (gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
			blank(module, symbol.st_shndx,
			      symbol.st_value + (guint64)relocation.r_addend,
			      module->call->opcode_size ? FIELD + module->call->opcode_size :
							  PATCHABLE);
	}
}

static GString *code_of(Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;

	if (!data || !data->d_buf || !data->d_size || !gelf_getshdr(section, &header) ||
	    !(header.sh_flags & SHF_EXECINSTR))
		return NULL;
	GString *hex = g_string_sized_new(2 * data->d_size);

	lab_hex_append(hex, data->d_buf, data->d_size);
	return hex;
}

void lab_module_sections_put(GString *text, const char *file, guint number, const GArray *addresses)
{
	g_auto(LabFd) fd = open(file, O_RDONLY | O_CLOEXEC);
	g_autoptr(Elf) elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	g_autofree GString **hex = g_new0(GString *, addresses->len);
	Module module = { .elf = elf, .hex = hex, .count = addresses->len };
	const LabArch *arch;
	GElf_Ehdr top;
	GElf_Shdr header;

	for (gsize i = 0; gelf_getehdr(elf, &top) && (arch = lab_arch_at(i)); i++)
		if (arch->elf_machine == top.e_machine)
			module.call = &arch->call;
	if (!module.call || elf_getshdrstrndx(elf, &module.names))
		return;
	for (gsize i = 1; i < module.count; i++)
		hex[i] = code_of(elf_getscn(elf, i));
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
			read_relocations(&module, section, &header);
	for (gsize i = 1; i < module.count; i++) {
		if (!hex[i])
			continue;
		gelf_getshdr(elf_getscn(elf, i), &header);
		g_string_append_printf(text, "S %" PRIx64 " %" PRIx64 " %x %s\n",
				       g_array_index(addresses, guint64, i), header.sh_addralign,
				       number, hex[i]->str);
		g_string_free(hex[i], TRUE);
	}
}
