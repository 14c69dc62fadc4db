/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From function+offset to source lines, by the symbol table and the DWARF of a vmlinux. */
#include "lab/klog.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>

/* Every kernel has this file, so its path gives away the root of the tree. */
#define LANDMARK "/init/main.c"
#define NESTING_LIMIT 64

typedef struct {
	guint64 start;
	guint64 end;
	const char *name; /* of a function */
	Dwarf_Off unit;	  /* or the compilation unit that the range is from */
} Range;

struct LabSymbols {
	LabFd fd;
	Elf *elf;
	Dwarf *dwarf;	   /* NULL without debug information */
	GArray *functions; /* Range, by address */
	GArray *units;	   /* likewise; read when first needed */
	char *root;	   /* of the source tree, with a final slash; NULL if unknown */
};

static int by_address(gconstpointer left, gconstpointer right)
{
	const Range *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->end > b->end) - (a->end < b->end);
}

/* The last range that starts at or before `address`, if it reaches that far. */
static const Range *range_at(const GArray *ranges, guint64 address)
{
	guint low = 0, high = ranges->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (g_array_index(ranges, Range, middle).start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	const Range *range = low ? &g_array_index(ranges, Range, low - 1) : NULL;

	return range && address < range->end ? range : NULL;
}

static gboolean is_code(Elf *elf, const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr header;

	return (type == STT_FUNC || type == STT_NOTYPE) && symbol->st_shndx < SHN_LORESERVE &&
	       gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header) &&
	       (header.sh_flags & SHF_EXECINSTR);
}

static void read_functions(LabSymbols *symbols, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(symbols->elf, header->sh_link, symbol.st_name);
		Range range = { symbol.st_value, symbol.st_value + symbol.st_size, name, 0 };

		/* arm64 marks code and data with $x and $d. */
		if (name && *name && *name != '$' && is_code(symbols->elf, &symbol))
			g_array_append_val(symbols->functions, range);
	}
}

/* Assembler labels have no size: as in kallsyms, they reach to the next symbol. */
static void size_labels(GArray *functions)
{
	guint64 next = 0;

	for (guint i = functions->len; i-- > 1;) {
		Range *range = &g_array_index(functions, Range, i - 1);

		if (range[1].start > range->start)
			next = range[1].start;
		if (range->end == range->start)
			range->end = MAX(next, range->start);
	}
}

LabSymbols *lab_symbols_open(const char *vmlinux, GError **error)
{
	g_autoptr(LabSymbols) symbols = g_new0(LabSymbols, 1);
	GElf_Shdr header;

	symbols->functions = g_array_new(FALSE, FALSE, sizeof(Range));
	symbols->fd = open(vmlinux, O_RDONLY | O_CLOEXEC);
	if (symbols->fd < 0) {
		lab_fail(error, LAB_ERROR_INPUT, "cannot read %s: %s", vmlinux, g_strerror(errno));
		return NULL;
	}
	elf_version(EV_CURRENT);
	symbols->elf = elf_begin(symbols->fd, ELF_C_READ_MMAP, NULL);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(symbols->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
			read_functions(symbols, section, &header);
	if (!symbols->functions->len) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "%s is not an ELF file with symbols; give the vmlinux at the top of the "
			 "build folder",
			 vmlinux);
		return NULL;
	}
	g_array_sort(symbols->functions, by_address);
	size_labels(symbols->functions);
	symbols->dwarf = dwarf_begin_elf(symbols->elf, DWARF_C_READ, NULL);
	return g_steal_pointer(&symbols);
}

void lab_symbols_free(LabSymbols *symbols)
{
	if (!symbols)
		return;
	dwarf_end(symbols->dwarf);
	elf_end(symbols->elf);
	if (symbols->fd >= 0)
		lab_fd_close(symbols->fd);
	g_array_unref(symbols->functions);
	g_clear_pointer(&symbols->units, g_array_unref);
	g_free(symbols->root);
	g_free(symbols);
}

char *lab_symbols_function_at(LabSymbols *symbols, guint64 address)
{
	const Range *function = range_at(symbols->functions, address);

	return function ? g_strdup(function->name) : NULL;
}

static char *absolute_path(Dwarf_Die *unit, const char *path)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	return g_canonicalize_filename(path, folder && *folder == '/' ? folder : "/");
}

static char *tree_path(const LabSymbols *symbols, Dwarf_Die *unit, const char *path)
{
	g_autofree char *absolute = absolute_path(unit, path);

	if (!symbols->root || !g_str_has_prefix(absolute, symbols->root))
		return g_steal_pointer(&absolute);
	g_autofree char *objects = absolute_path(unit, ".");
	gsize length = strlen(objects);

	/* A generated file is named as in a build without O=. */
	if (length >= strlen(symbols->root) && g_str_has_prefix(absolute, objects) &&
	    absolute[length] == '/')
		return g_strdup(absolute + length + 1);
	return g_strdup(absolute + strlen(symbols->root));
}

/* From the units themselves, as clang writes no .debug_aranges. */
static void read_units(LabSymbols *symbols)
{
	Dwarf_Die unit;

	symbols->units = g_array_new(FALSE, FALSE, sizeof(Range));
	for (Dwarf_CU *at = NULL;
	     !dwarf_get_units(symbols->dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		const char *name = dwarf_diename(&unit);
		Dwarf_Addr base, start, end;

		for (ptrdiff_t next = 0;
		     (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;) {
			Range range = { start, end, NULL, dwarf_dieoffset(&unit) };

			if (start < end)
				g_array_append_val(symbols->units, range);
		}
		if (symbols->root || !name)
			continue;
		g_autofree char *path = absolute_path(&unit, name);

		if (g_str_has_suffix(path, LANDMARK))
			symbols->root = g_strndup(path, strlen(path) - strlen(LANDMARK) + 1);
	}
	g_array_sort(symbols->units, by_address);
}

const char *lab_symbols_root(LabSymbols *symbols)
{
	if (symbols->dwarf && !symbols->units)
		read_units(symbols);
	return symbols->root;
}

/* Where the frame's instruction is; 0 unless exactly one function of that name can hold it. */
static guint64 address_of(const LabSymbols *symbols, const LabFrame *frame)
{
	guint64 found = 0;

	for (guint i = 0; i < symbols->functions->len; i++) {
		const Range *function = &g_array_index(symbols->functions, Range, i);

		if (!g_str_equal(function->name, frame->function))
			continue;
		/* A return address follows its call, which may be the last instruction. */
		guint64 address = function->start + frame->offset - !frame->exact;

		if (address >= function->end)
			continue;
		if (found && found != address)
			return 0;
		found = address;
	}
	return found;
}

/* The inlined calls under `parent` that hold the address, outermost first. */
static void find_inlined(Dwarf_Die *parent, guint64 address, GArray *calls)
{
	Dwarf_Die die;
	int depth = 0;

	for (int end = dwarf_child(parent, &die); !end && depth < NESTING_LIMIT;) {
		if (dwarf_haspc(&die, address) != 1) {
			end = dwarf_siblingof(&die, &die);
			continue;
		}
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			g_array_append_val(calls, die);
		end = dwarf_child(&die, &die);
		depth++;
	}
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

static gboolean fill_place(LabSymbols *symbols, Dwarf_Die *unit, guint64 address, LabFrame *frame)
{
	g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	g_autoptr(LabStrings) inlined = lab_strings_new();
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	Dwarf_Files *files;
	int line;

	if (!file || dwarf_lineno(row, &line) || dwarf_getsrcfiles(unit, &files, NULL))
		return FALSE;
	find_inlined(unit, address, calls);
	/* gcc splits a function, and then inlines the part back into it. */
	if (calls->len && !g_strcmp0(dwarf_diename((Dwarf_Die *)calls->data), frame->function))
		g_array_remove_index(calls, 0);
	for (guint i = calls->len; file && i--;) {
		Dwarf_Die *call = &g_array_index(calls, Dwarf_Die, i);
		g_autofree char *path = tree_path(symbols, unit, file);

		lab_strings_addf(inlined, "%s %s:%d", dwarf_diename(call) ?: "?", path, line);
		file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL);
		line = (int)number_of(call, DW_AT_call_line);
	}
	if (!file || line <= 0)
		return FALSE;
	g_free(frame->file);
	frame->file = tree_path(symbols, unit, file);
	frame->line = line;
	g_ptr_array_set_size(frame->inlined, 0);
	lab_strings_extend(frame->inlined, inlined);
	return TRUE;
}

gboolean lab_symbols_locate(LabSymbols *symbols, LabFrame *frame)
{
	if (!symbols->dwarf || !frame->function || frame->module || frame->offset < 0)
		return FALSE;
	if (!symbols->units)
		read_units(symbols);
	guint64 address = address_of(symbols, frame);
	const Range *function = address ? range_at(symbols->functions, address) : NULL;
	const Range *range = function ? range_at(symbols->units, address) : NULL;
	Dwarf_Die unit;

	if (!range || !dwarf_offdie(symbols->dwarf, range->unit, &unit) ||
	    !fill_place(symbols, &unit, address, frame))
		return FALSE;
	if (!frame->exact && !frame->offset) {
		lab_text_set(&frame->function, function->name);
		frame->offset = (gint64)(address + 1 - function->start);
	}
	return TRUE;
}

static void list_inlined(Dwarf_Die *parent, int depth, LabStrings *inlined)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end && depth < NESTING_LIMIT;
	     end = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine && dwarf_diename(&die))
			lab_strings_add_unique(inlined, dwarf_diename(&die));
		list_inlined(&die, depth + 1, inlined);
	}
}

char *lab_symbols_inlined(LabSymbols *symbols, guint64 address, LabStrings *inlined)
{
	if (symbols->dwarf && !symbols->units)
		read_units(symbols);
	const Range *range = symbols->units ? range_at(symbols->units, address) : NULL;
	Dwarf_Die unit, die;

	if (!range || !dwarf_offdie(symbols->dwarf, range->unit, &unit) || !dwarf_diename(&unit))
		return NULL;
	for (int end = dwarf_child(&unit, &die); !end; end = dwarf_siblingof(&die, &die))
		if (dwarf_haspc(&die, address) == 1)
			list_inlined(&die, 0, inlined);
	return tree_path(symbols, &unit, dwarf_diename(&unit));
}
