/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells what a boot image is, and takes off the wrappers that a guest would be slow to undo. */
#include "source.h"

#include "lab/fetch.h"

#include <elf.h>

#define IMAGE_LIMIT (2 * LAB_GIB)
#define CONFIG_LIMIT (16 * LAB_MIB)

/* From the x86 boot protocol and the EFI zboot header. */
enum {
	X86_SETUP_SECTORS = 0x1f1,
	X86_MAGIC = 0x202,
	X86_VERSION_TEXT = 0x20e,
	X86_LOAD_FLAGS = 0x236,
	X86_PAYLOAD = 0x248,
	X86_SECTOR = 512,
	ZBOOT_MAGIC = 4,
	ZBOOT_PAYLOAD = 8,
};

typedef struct {
	char *file;
	char *data;
	gsize size;
} Image;

static void image_clear(Image *image)
{
	g_free(image->file);
	g_free(image->data);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Image, image_clear)

static gboolean load(Image *image, GError **error)
{
	g_free(image->data);
	image->data = lab_file_read(image->file, IMAGE_LIMIT, &image->size, error);
	return image->data != NULL;
}

static gboolean has(const Image *image, gsize offset, const char *magic)
{
	return offset + strlen(magic) <= image->size &&
	       !memcmp(image->data + offset, magic, strlen(magic));
}

/* Little-endian; 0 beyond the end. */
static gsize number(const Image *image, gsize offset, gsize width)
{
	gsize value = 0;

	for (gsize i = 0; i < width && offset + width <= image->size; i++)
		value |= (gsize)(guchar)image->data[offset + i] << (8 * i);
	return value;
}

static gboolean inflate_part(const Image *image, gsize start, gsize length, const char *to,
			     GError **error)
{
	g_autofree char *packed = g_strconcat(to, ".packed", NULL);

	if (start > image->size || length > image->size - start)
		return lab_fail(error, LAB_ERROR_INPUT, "the image is cut short");
	gboolean done = lab_file_write(packed, image->data + start, (gssize)length, error) &&
			lab_fetch_decompress(packed, to, error);

	lab_remove(packed, NULL);
	return done;
}

static char *release_at(const Image *image, gsize offset)
{
	const char *text = image->data + MIN(offset, image->size);
	gsize length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-+_~");

	return g_ascii_isdigit(*text) && text[length] == ' ' ? g_strndup(text, length) : NULL;
}

static char *find_release(const Image *image)
{
	const char *banner = "Linux version ", *end = image->data + image->size;
	char *release = NULL;

	if (has(image, X86_MAGIC, "HdrS"))
		return release_at(image, number(image, X86_VERSION_TEXT, 2) + X86_SECTOR);
	for (const char *at = image->data;
	     !release && (at = memmem(at, (gsize)(end - at), banner, strlen(banner))); at++)
		release = release_at(image, (gsize)(at - image->data) + strlen(banner));
	return release;
}

gboolean lab_pvh_bears_kasan(const char *release)
{
	return strverscmp(release, "6.12") >= 0;
}

static gboolean can_be_entered(const char *file)
{
	const char *banner = "KernelAddressSanitizer initialized";
	g_autoptr(LabElf) elf = lab_elf_read(file);
	g_auto(Image) image = { .file = g_strdup(file) };

	if (!elf || !elf->pvh || !load(&image, NULL))
		return FALSE;
	g_autofree char *release = find_release(&image);

	return lab_pvh_bears_kasan(release ?: "") ||
	       !memmem(image.data, image.size, banner, strlen(banner));
}

/* Replaces a bzImage by the vmlinux in it, where that can be booted. */
static gboolean unwrap_bzimage(Image *image, GError **error)
{
	g_autofree char *inner = g_strconcat(image->file, ".elf", NULL);
	gsize start = (number(image, X86_SETUP_SECTORS, 1) + 1) * X86_SECTOR +
		      number(image, X86_PAYLOAD, 4);
	gsize length = number(image, X86_PAYLOAD + 4, 4);

	if (start + length > image->size)
		return lab_fail(error, LAB_ERROR_INPUT, "the image is cut short");
	/* Kbuild appends the size, which only gzip has as a part of its own format. */
	if (!has(image, start, "\x1f\x8b") && length >= 4)
		length -= 4;
	if (!inflate_part(image, start, length, inner, NULL) || !can_be_entered(inner))
		return lab_remove(inner, error);
	if (rename(inner, image->file) < 0)
		return lab_fail_errno(error, "cannot rename %s", inner);
	return load(image, error);
}

static gboolean check_machine(const LabArch *arch, const Image *image, const LabElf *elf,
			      GError **error)
{
	int machine = EM_NONE;
	const LabArch *other;

	if (elf)
		machine = elf->little_endian ? elf->machine : EM_NUM;
	else if (has(image, X86_MAGIC, "HdrS"))
		machine = number(image, X86_LOAD_FLAGS, 2) & 1 ? EM_X86_64 : EM_386;
	for (gsize i = 0; machine == EM_NONE && (other = lab_arch_at(i)); i++)
		if (other->image_magic && has(image, other->image_magic_at, other->image_magic))
			machine = other->elf_machine;
	if (machine == EM_NONE)
		return lab_fail(error, LAB_ERROR_INPUT,
				"it is not a tarball, a .deb, a bzImage, an Image or a vmlinux");
	if (machine == arch->elf_machine)
		return TRUE;
	for (gsize i = 0; (other = lab_arch_at(i)); i++)
		if (other->elf_machine == machine)
			return lab_fail(error, LAB_ERROR_INPUT,
					"it is a kernel for %s, not %s; try --arch %s", other->name,
					arch->name, other->name);
	return lab_fail(error, LAB_ERROR_INPUT, "it is not a kernel for %s", arch->name);
}

/* CONFIG_IKCONFIG keeps the gzipped .config between two marks. */
static gboolean save_config(const Image *image, const char *folder, GError **error)
{
	const char *opening = "IKCFG_ST\x1f\x8b", *closing = "IKCFG_ED";
	const char *start = memmem(image->data, image->size, opening, strlen(opening));
	gsize offset = start ? (gsize)(start - image->data) + strlen(closing) : image->size;
	const char *data = image->data + offset;
	const char *end = memmem(data, image->size - offset, closing, strlen(closing));
	g_autofree char *config = g_build_filename(folder, "config", NULL);

	return !end || end - data > CONFIG_LIMIT ||
	       inflate_part(image, offset, (gsize)(end - data), config, error);
}

gboolean lab_boot_image_prepare(const LabArch *arch, const char *file, const char *folder,
				LabBuild *build, GError **error)
{
	g_auto(Image) image = { .file = g_build_filename(folder, "image", NULL) };

	if (!lab_fetch_decompress(file, image.file, error) || !load(&image, error))
		return FALSE;
	if (has(&image, 0, "MZ") && has(&image, ZBOOT_MAGIC, "zimg") &&
	    (!inflate_part(&image, number(&image, ZBOOT_PAYLOAD, 4),
			   number(&image, ZBOOT_PAYLOAD + 4, 4), image.file, error) ||
	     !load(&image, error)))
		return FALSE;
	if (has(&image, X86_MAGIC, "HdrS") && !unwrap_bzimage(&image, error))
		return FALSE;
	g_autoptr(LabElf) elf = lab_elf_read(image.file);

	if (!check_machine(arch, &image, elf, error) || !lab_elf_mend_notes(image.file, error))
		return FALSE;
	build->release = find_release(&image);
	if (elf && !build->release)
		return lab_fail(error, LAB_ERROR_INPUT, "it is an ELF file, but not a kernel");
	if (elf && !g_str_equal(arch->make_image, "vmlinux") && !can_be_entered(image.file))
		return lab_fail(error, LAB_ERROR_INPUT,
				"QEMU cannot enter this vmlinux directly; give %s",
				arch->make_image);
	build->build_id = elf ? g_strdup(elf->build_id) : NULL;
	build->vmlinux = elf && elf->symbols ? g_strdup("image") : NULL;
	build->image_sha256 = lab_file_sha256(image.file, error);
	return build->image_sha256 && save_config(&image, folder, error);
}
