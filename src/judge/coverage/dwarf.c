/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a code map from symbol tables and DWARF. */
#include "map.h"

#include "lab/base/elf.h"
#include "lab/klog.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>

#define MAX_DEPTH 64
#define MODULE_SHIFT 32 /* each module gets so many bits of addresses */

/* Of a line's addresses only those of the best kind are kept. */
typedef enum {
	RANK_FUNCTION,	/* no address, but the start of a function */
	RANK_STATEMENT, /* the compiler says that the statement begins here */
	RANK_PART,	/* an instruction of it, which may have been moved ahead of a branch */
	RANK_CALL,	/* the start of a function that was inlined there */
} Rank;

typedef struct {
	guint file;
	guint line;
	Rank rank;
	union {
		guint64 address;
		const char *name;
	};
} Row;

typedef struct {
	const char *root; /* of the source tree, as the line tables have it */
	GString *text;
	GStringChunk *names;
	LabStrings *paths;
	GHashTable *indices; /* in `paths`, from 1 */
	GArray *rows;
	/* Of the object that is being read: */
	guint64 bias;
	guint64 lowest; /* code that the linker discarded has an address below this */
	/* Of the unit: */
	const char *folder;
	Dwarf_Files *files;
	GHashTable *known; /* from libdw's own strings to `indices` */
} Reader;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwarf, dwarf_end)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwfl, dwfl_end)

static guint index_of(Reader *reader, const char *file)
{
	guint index = GPOINTER_TO_UINT(g_hash_table_lookup(reader->known, file));

	if (index)
		return index - 1;
	g_autofree char *absolute = g_canonicalize_filename(file, reader->folder);
	gboolean inside = reader->root && g_str_has_prefix(absolute, reader->root);
	const char *path = g_strdelimit(absolute, "\n", ' ') + (inside ? strlen(reader->root) : 0);

	index = GPOINTER_TO_UINT(g_hash_table_lookup(reader->indices, path));
	if (!index) {
		lab_strings_add(reader->paths, path, NULL);
		index = reader->paths->len;
		g_hash_table_insert(reader->indices, reader->paths->pdata[index - 1],
				    GUINT_TO_POINTER(index));
	}
	g_hash_table_insert(reader->known, (char *)file, GUINT_TO_POINTER(index));
	return index - 1;
}

static void add_row(Reader *reader, const char *file, guint64 line, Rank rank, guint64 address)
{
	if (!file || !line || address < reader->lowest)
		return;
	Row row = { index_of(reader, file), (guint)line, rank, { address + reader->bias } };

	g_array_append_val(reader->rows, row);
}

static void read_lines(Reader *reader, Dwarf_Die *unit)
{
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(unit, &lines, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		Dwarf_Addr address;
		bool statement, end;
		int number;

		if (!dwarf_lineendsequence(line, &end) && !end && !dwarf_lineaddr(line, &address) &&
		    !dwarf_lineno(line, &number) && !dwarf_linebeginstatement(line, &statement))
			add_row(reader, dwarf_linesrc(line, NULL, NULL), (guint)number,
				statement ? RANK_STATEMENT : RANK_PART, address);
	}
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

/* One SYSCALL_DEFINE makes __do_sys_open, __x64_sys_open and more, which are all sys_open. */
static const char *plain_name(const char *name)
{
	const char *call = strstr(name, "_compat_sys_") ?: strstr(name, "_sys_");

	return call && g_str_has_prefix(name, "__") && call > name + 2 &&
			       !memchr(name + 2, '_', (gsize)(call - name - 2)) ?
		       call + 1 :
		       name;
}

static void add_function(Reader *reader, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die), *file = dwarf_decl_file(die);
	Row row = { .line = (guint)number_of(die, DW_AT_decl_line), .rank = RANK_FUNCTION };

	if (!name || !file || !row.line || dwarf_hasattr(die, DW_AT_declaration))
		return;
	row.file = index_of(reader, file);
	row.name = g_string_chunk_insert_const(reader->names, plain_name(name));
	g_array_append_val(reader->rows, row);
}

static void add_call(Reader *reader, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	if (dwarf_entrypc(die, &start) == 0 || dwarf_ranges(die, 0, &base, &start, &end) > 0)
		add_row(reader,
			dwarf_filesrc(reader->files, number_of(die, DW_AT_call_file), NULL, NULL),
			number_of(die, DW_AT_call_line), RANK_CALL, start);
}

static void read_children(Reader *reader, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			add_function(reader, &die);
		else if (tag == DW_TAG_inlined_subroutine)
			add_call(reader, &die);
		else if (tag != DW_TAG_lexical_block)
			continue;
		if (depth < MAX_DEPTH)
			read_children(reader, &die, depth + 1);
	}
}

static void read_units(Reader *reader, Dwarf *dwarf)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL; !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		const char *folder =
			dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));

		if (dwarf_getsrcfiles(&unit, &reader->files, NULL))
			continue;
		reader->folder = folder && *folder == '/' ? folder : "/";
		g_hash_table_remove_all(reader->known);
		read_lines(reader, &unit);
		read_children(reader, &unit, 0);
	}
}

/* `addresses` are those of a module's sections, or NULL for the kernel. */
static void put_symbols(const Reader *reader, Elf *elf, const GArray *addresses)
{
	GElf_Shdr header = { 0 };
	Elf_Scn *table = NULL;
	const char *file = "";
	GElf_Sym symbol;

	while ((table = elf_nextscn(elf, table)) &&
	       (!gelf_getshdr(table, &header) || header.sh_type != SHT_SYMTAB))
		;
	for (int i = 0; gelf_getsym(elf_getdata(table, NULL), i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name) ?: "";
		gboolean local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL && *file;
		/* Callers enter a ppc64 function past its first instructions. Elsewhere this is 0.
		 */
		guint64 address = symbol.st_value + PPC64_LOCAL_ENTRY_OFFSET(symbol.st_other);
		int type = GELF_ST_TYPE(symbol.st_info);

		if (type == STT_FILE)
			file = name;
		if ((type != STT_FUNC && type != STT_NOTYPE) || !symbol.st_size ||
		    g_str_has_prefix(name, "__pfx_") || strchr(name, '\n') || strchr(file, '\n') ||
		    (addresses && symbol.st_shndx >= addresses->len))
			continue;
		if (addresses)
			address += g_array_index(addresses, guint64, symbol.st_shndx);
		g_string_append_printf(reader->text, "Y %" PRIx64 " %s%s%s\n", address,
				       local ? file : "", local ? ":" : "", name);
	}
}

static gboolean read_kernel(Reader *reader, const char *vmlinux, GError **error)
{
	g_auto(LabFd) fd = open(vmlinux, O_RDONLY | O_CLOEXEC);
	g_autoptr(Elf) elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	g_autoptr(Dwarf) dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

	reader->lowest = LAB_KERNEL_SPACE;
	if (dwarf)
		read_units(reader, dwarf);
	if (!reader->rows->len)
		return lab_fail(error, LAB_ERROR_INPUT,
				"%s has no line tables; build it with CONFIG_DEBUG_INFO, or let "
				"labctl build it from its source",
				vmlinux);
	put_symbols(reader, elf, NULL);
	return TRUE;
}

static int no_other_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 const char *file, const char *link, GElf_Word sum, char **found)
{
	return -1;
}

/* libdwfl gives the sections addresses, and relocates the DWARF to them. */
static void read_module(Reader *reader, const char *file, guint number)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = no_other_file,
						  .section_address = dwfl_offline_section_address };
	g_autoptr(Dwfl) session = dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl_report_offline(session, "module", file, -1);
	g_autoptr(GArray) addresses = g_array_new(FALSE, TRUE, sizeof(guint64));
	Dwarf_Addr bias = 0;
	GElf_Shdr header;

	dwfl_report_end(session, NULL, NULL);
	Dwarf *dwarf = module ? dwfl_module_getdwarf(module, &bias) : NULL;
	Elf *elf = dwarf_getelf(dwarf);

	if (!dwarf)
		return;
	reader->bias = ((guint64)(number + 1) << MODULE_SHIFT) + bias;
	reader->lowest = 0;
	for (gsize i = 0; gelf_getshdr(elf_getscn(elf, i), &header); i++)
		g_array_append_val(addresses, (guint64){ header.sh_addr + reader->bias });
	read_units(reader, dwarf);
	lab_module_sections_put(reader->text, file, number, addresses);
	g_auto(LabFd) fd = open(file, O_RDONLY | O_CLOEXEC);
	g_autoptr(Elf) pristine = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	put_symbols(reader, pristine, addresses);
}

/* Of several functions on one line, which a macro made, the one with the shortest name comes first.
 */
static int by_place(const void *left, const void *right)
{
	const Row *a = left, *b = right;

	if (a->file != b->file)
		return a->file < b->file ? -1 : 1;
	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	if (a->rank == RANK_FUNCTION)
		return (int)strlen(a->name) - (int)strlen(b->name) ?: strcmp(a->name, b->name);
	return (a->address > b->address) - (a->address < b->address);
}

/* Numbers the files by their names, and sorts the rows. */
static void sort_rows(Reader *reader)
{
	g_autofree guint *moved = g_new(guint, reader->paths->len);

	lab_strings_sort(reader->paths);
	for (guint i = 0; i < reader->paths->len; i++)
		moved[GPOINTER_TO_UINT(
			      g_hash_table_lookup(reader->indices, reader->paths->pdata[i])) -
		      1] = i;
	for (guint i = 0; i < reader->rows->len; i++)
		g_array_index(reader->rows, Row, i).file =
			moved[g_array_index(reader->rows, Row, i).file];
	g_array_sort(reader->rows, by_place);
}

/* Puts the rows of one line, and gives the first of the next. */
static const Row *put_line(GString *text, const Row *first, const Row *end)
{
	const Row *row = first, *last = NULL;
	char number[32];

	if (first->rank == RANK_FUNCTION)
		g_string_append_printf(text, "N %u %s\n", first->line, first->name);
	for (; row < end && row->file == first->file && row->line == first->line; row++) {
		if (row->rank == RANK_FUNCTION ||
		    (last && (row->rank != last->rank || row->address == last->address)))
			continue;
		if (!last)
			g_string_append_printf(text, "L %u", row->line);
		g_snprintf(number, sizeof(number), " %" PRIx64,
			   row->address - (last ? last->address : 0));
		g_string_append(text, number);
		last = row;
	}
	if (last)
		g_string_append_c(text, '\n');
	return row;
}

gboolean lab_code_map_write(const char *vmlinux, const LabStrings *modules, const char *path,
			    GError **error)
{
	g_autoptr(LabSymbols) symbols = lab_symbols_open(vmlinux, error);
	g_autoptr(GString) text = g_string_new(MAP_HEADING);
	g_autoptr(GStringChunk) names = g_string_chunk_new(LAB_MIB);
	g_autoptr(LabStrings) paths = lab_strings_new();
	g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
	Reader reader = { NULL, text, names, paths, indices, rows, .known = known };

	if (!symbols)
		return FALSE;
	reader.root = lab_symbols_root(symbols);
	if (!read_kernel(&reader, vmlinux, error))
		return FALSE;
	for (guint i = 0; i < modules->len; i++)
		read_module(&reader, modules->pdata[i], i);
	sort_rows(&reader);
	const Row *first = (const Row *)rows->data, *end = first + rows->len;

	for (const Row *row = first; row < end; row = put_line(text, row, end))
		if (row == first || row->file != row[-1].file)
			g_string_append_printf(text, "F %s\n", (char *)paths->pdata[row->file]);
	return lab_file_write_gzip(path, text->str, text->len, error);
}
