/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source.h"

#include <fcntl.h>
#include <gelf.h>

#define NOTE_PVH_ENTRY 18 /* XEN_ELFNOTE_PHYS32_ENTRY */
#define NOTE_ALIGNMENT 4
#define BUILD_ID_LIMIT 64

void lab_elf_free(LabElf *elf)
{
	g_free(elf->build_id);
	g_ptr_array_unref(elf->modinfo);
	g_free(elf);
}

static void read_notes(LabElf *facts, Elf_Data *data)
{
	const guchar *bytes = data->d_buf;
	size_t name, value;
	GElf_Nhdr note;

	for (size_t at = 0; (at = gelf_getnote(data, at, &note, &name, &value));) {
		if (note.n_namesz != sizeof("GNU"))
			continue;
		if (note.n_type == NOTE_PVH_ENTRY && !memcmp(bytes + name, "Xen", sizeof("Xen")))
			facts->pvh = TRUE;
		if (note.n_type != NT_GNU_BUILD_ID || facts->build_id ||
		    memcmp(bytes + name, "GNU", sizeof("GNU")) != 0)
			continue;
		GString *hex = g_string_new(NULL);

		lab_hex_append(hex, bytes + value, MIN(note.n_descsz, BUILD_ID_LIMIT));
		facts->build_id = g_string_free(hex, FALSE);
	}
}

static void read_modinfo(LabElf *facts, const Elf_Data *data)
{
	const char *text = data->d_buf;

	for (size_t at = 0, length; text && at < data->d_size; at += length + 1) {
		length = strnlen(text + at, data->d_size - at);
		g_ptr_array_add(facts->modinfo, g_strndup(text + at, length));
	}
}

static void read_sections(LabElf *facts, Elf *elf)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		gboolean modinfo = !g_strcmp0(elf_strptr(elf, names, header.sh_name), ".modinfo");
		Elf_Data *data = modinfo ? elf_getdata(section, NULL) : NULL;

		facts->symbols |= header.sh_type == SHT_SYMTAB;
		if (data)
			read_modinfo(facts, data);
	}
}

/* By segment, since some architectures give their notes a section of another type. */
static void read_segments(LabElf *facts, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		Elf_Data *data = header.p_type != PT_NOTE ?
					 NULL :
					 elf_getdata_rawchunk(elf, (int64_t)header.p_offset,
							      header.p_filesz, ELF_T_NHDR);

		if (data)
			read_notes(facts, data);
	}
}

LabElf *lab_elf_read(const char *file)
{
	g_auto(LabFd) fd = open(file, O_RDONLY | O_CLOEXEC);
	LabElf *facts = NULL;
	GElf_Ehdr header;

	elf_version(EV_CURRENT);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);

	if (elf && gelf_getehdr(elf, &header)) {
		facts = g_new0(LabElf, 1);
		facts->machine = header.e_machine;
		facts->little_endian = header.e_ident[EI_DATA] == ELFDATA2LSB;
		facts->modinfo = lab_strings_new();
		read_sections(facts, elf);
		read_segments(facts, elf);
	}
	elf_end(elf);
	return facts;
}

gboolean lab_elf_mend_notes(const char *file, GError **error)
{
	g_auto(LabFd) fd = open(file, O_RDWR | O_CLOEXEC);
	GElf_Phdr header;

	if (fd < 0)
		return lab_fail_errno(error, "cannot write %s", file);
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_RDWR, NULL);
	gboolean changed = FALSE;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type != PT_NOTE || header.p_align <= NOTE_ALIGNMENT)
			continue;
		header.p_align = NOTE_ALIGNMENT;
		changed |= gelf_update_phdr(elf, i, &header) != 0;
	}
	elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
	gboolean done = !changed || elf_update(elf, ELF_C_WRITE) >= 0;

	elf_end(elf);
	return done ||
	       lab_fail(error, LAB_ERROR_FAILED, "cannot write %s: %s", file, elf_errmsg(-1));
}
