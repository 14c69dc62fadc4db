/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A sum of each function's code. It is taken from objects that are not linked yet, and holds names
 * in place of addresses, so it stays the same when other code moves.
 */
#include "changes.h"

#include "lab/base/elf.h"

#include <fcntl.h>
#include <inttypes.h>
#include <xxhash.h>

#define LONGEST_ENTRY 8 /* bytes of a function that a call from the same file may skip */

typedef struct {
	gsize section;
	guint64 start, size;
	const char *name;
	const char *file; /* of a static function; else NULL */
	gboolean function;
	guint64 sum;
} Symbol;

typedef struct {
	const LabArch *arch;
	Elf *elf;
	Elf_Data *table;
	gsize names;	 /* the section of the symbols' names */
	GArray *symbols; /* Symbol, by place */
} Object;

static int by_place(const void *left, const void *right)
{
	const Symbol *a = left, *b = right;

	if (a->section != b->section)
		return a->section < b->section ? -1 : 1;
	return a->start != b->start ? (a->start < b->start ? -1 : 1) : strcmp(a->name, b->name);
}

static Symbol *symbol_at(const Object *object, gsize section, guint64 offset)
{
	Symbol *all = (Symbol *)object->symbols->data;
	guint low = 0, high = object->symbols->len;

	while (low < high) {
		guint middle = (low + high) / 2;

		if (all[middle].section < section ||
		    (all[middle].section == section && all[middle].start <= offset))
			low = middle + 1;
		else
			high = middle;
	}
	return low && all[low - 1].section == section &&
			       offset - all[low - 1].start < all[low - 1].size ?
		       &all[low - 1] :
		       NULL;
}

static void read_symbols(Object *object)
{
	const char *file = NULL;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(object->table, i, &symbol); i++) {
		const char *name = elf_strptr(object->elf, object->names, symbol.st_name) ?: "";
		int type = GELF_ST_TYPE(symbol.st_info);
		Symbol found = { .section = symbol.st_shndx,
				 .start = symbol.st_value,
				 .size = symbol.st_size,
				 .name = name,
				 .file = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? file : NULL,
				 .function = type == STT_FUNC || type == STT_NOTYPE };

		if (type == STT_FILE)
			file = name;
		else if (symbol.st_size && symbol.st_shndx && symbol.st_shndx < SHN_LORESERVE &&
			 !g_str_has_prefix(name, "__pfx_"))
			g_array_append_val(object->symbols, found);
	}
	g_array_sort(object->symbols, by_place);
}

/* The compiler numbers static variables and clones, as in key.12, by what comes before them. */
static void add_name(Symbol *symbol, const char *name, guint64 detail)
{
	symbol->sum = XXH3_64bits_withSeed(name, strcspn(name, "."), symbol->sum + detail + 1);
}

/* A reference to what is static names only a section and an offset. */
static void add_reference(const Object *object, Symbol *from, const GElf_Rela *relocation)
{
	guint64 addend = (guint64)relocation->r_addend;
	GElf_Sym target;
	GElf_Shdr header;

	if (!gelf_getsym(object->table, (int)GELF_R_SYM(relocation->r_info), &target))
		return;
	Elf_Scn *section = elf_getscn(object->elf, target.st_shndx);
	Elf_Data *data = elf_getdata(section, NULL);
	guint64 offset = target.st_value + addend;

	if (GELF_R_TYPE(relocation->r_info) == object->arch->call.relative[0] ||
	    GELF_R_TYPE(relocation->r_info) == object->arch->call.relative[1])
		offset += object->arch->call.bias;
	const Symbol *inside = symbol_at(object, target.st_shndx, offset);

	if (data && data->d_buf && gelf_getshdr(section, &header) &&
	    (header.sh_flags & SHF_STRINGS) && offset < data->d_size)
		from->sum = XXH3_64bits_withSeed(
			(char *)data->d_buf + offset,
			strnlen((char *)data->d_buf + offset, data->d_size - offset), from->sum);
	else if (GELF_ST_TYPE(target.st_info) != STT_SECTION)
		add_name(from, elf_strptr(object->elf, object->names, target.st_name) ?: "",
			 addend);
	else if (inside)
		add_name(from, inside->name, 0);
}

static void read_relocations(const Object *object, Elf_Scn *section, gsize target)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Rela relocation;

	if (!gelf_getshdr(elf_getscn(object->elf, target), &header) ||
	    !(header.sh_flags & SHF_EXECINSTR))
		return;
	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		Symbol *from = symbol_at(object, target, relocation.r_offset);

		if (from)
			add_reference(object, from, &relocation);
	}
}

/*
 * The assembler has settled the calls within a file, so their distances give way to names here.
 * Other bytes can look like such a call, so the sum of the code as it stands is kept too.
 */
static void add_code(const Object *object, Symbol *function, const guint8 *section)
{
	const LabCallEncoding *call = &object->arch->call;
	g_autofree guint8 *code = g_memdup2(section + function->start, function->size);
	int unused = __builtin_clz(call->distance);

	for (guint64 at = call->opcode_size; at + 4 <= function->size; at += call->step) {
		guint32 word;

		memcpy(&word, code + at, sizeof(word));
		word = GUINT32_FROM_LE(word);
		if (((call->opcode_size ? code[at - 1] : word) & call->opcode_mask) != call->opcode)
			continue;
		gint64 distance = (gint32)((word & call->distance) << unused) >> unused;
		guint64 to = function->start + at + call->bias + (guint64)(distance * call->unit);
		const Symbol *callee = symbol_at(object, function->section, to);

		if (!callee || callee == function || to - callee->start > LONGEST_ENTRY)
			continue;
		add_name(function, callee->name, to - callee->start);
		word = GUINT32_TO_LE(word & ~call->distance);
		memcpy(code + at, &word, sizeof(word));
	}
	function->sum = XXH3_64bits_withSeed(code, function->size, function->sum);
}

static void sum_functions(const LabArch *arch, Elf *elf, GString *text)
{
	g_autoptr(GArray) symbols = g_array_new(FALSE, FALSE, sizeof(Symbol));
	Object object = { .arch = arch, .elf = elf, .symbols = symbols };
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB) {
			object.table = elf_getdata(section, NULL);
			object.names = header.sh_link;
		}
	}
	read_symbols(&object);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
			read_relocations(&object, section, header.sh_info);
	for (guint i = 0; i < symbols->len; i++) {
		Symbol *symbol = &g_array_index(symbols, Symbol, i);
		Elf_Data *data = elf_getdata(elf_getscn(elf, symbol->section), NULL);

		if (!symbol->function || !data || !data->d_buf || symbol->start > data->d_size ||
		    symbol->size > data->d_size - symbol->start)
			continue;
		guint64 plain = XXH3_64bits_withSeed((char *)data->d_buf + symbol->start,
						     symbol->size, symbol->sum);

		add_code(&object, symbol, data->d_buf);
		g_string_append_printf(text, "%016" PRIx64 " %016" PRIx64 " %s%s%s\n", plain,
				       symbol->sum, symbol->file ?: "", symbol->file ? ":" : "",
				       symbol->name);
	}
}

/* Where a warning stands in its file is no code, and the notes hold a sum of the line tables. */
static guint64 sum_sections(Elf *elf, guint64 sum)
{
	gsize names = 0;
	GElf_Shdr header, target;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		gboolean relocates = header.sh_type == SHT_RELA &&
				     gelf_getshdr(elf_getscn(elf, header.sh_info), &target) &&
				     (target.sh_flags & SHF_ALLOC);
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
		Elf_Data *data = elf_rawdata(section, NULL);

		if (data && (relocates || (header.sh_flags & SHF_ALLOC)) &&
		    !g_str_has_prefix(name, ".note") && !g_str_equal(name, "__bug_table"))
			sum = XXH3_64bits_withSeed(data->d_buf, data->d_buf ? data->d_size : 0,
						   sum + data->d_size);
	}
	return sum;
}

/* `sum` or `text` may be NULL. */
static gboolean read_object(const LabArch *arch, const char *objects, const char *name,
			    guint64 *sum, GString *text, GError **error)
{
	g_autofree char *file = lab_path_plain(objects, name, error);
	g_auto(LabFd) fd = file ? open(file, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return file && lab_fail_errno(error, "cannot read %s", file);
	g_autoptr(Elf) elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (sum)
		*sum = sum_sections(elf, *sum);
	if (text)
		sum_functions(arch, elf, text);
	return TRUE;
}

gboolean lab_functions_write(const LabArch *arch, const char *objects, const LabStrings *modules,
			     const char *path, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	guint64 sum = 0;

	elf_version(EV_CURRENT);
	if (!read_object(arch, objects, "vmlinux", &sum, NULL, error))
		return FALSE;
	/* Without it no function is known to differ, and so no change of a macro counts as run. */
	read_object(arch, objects, "vmlinux.o", NULL, text, NULL);
	LAB_EACH (const char, module, modules)
		if (!read_object(arch, objects, module, &sum, text, error))
			return FALSE;
	g_autofree char *first = g_strdup_printf(
		"%016" PRIx64 " %016" PRIx64 " " LAB_FUNCTIONS_WHOLE "\n", sum, sum);

	g_string_prepend(text, first);
	return lab_file_write_gzip(path, text->str, text->len, error);
}
