/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives the guest the shared libraries that the programs under /lab ask for. */
#include "program.h"

#include <fcntl.h>
#include <gelf.h>

typedef struct {
	const LabEnv *env;
	const LabArch *arch;
	LabTree *tree;
	LabStrings *queue; /* the host's files whose needs are still to be read */
	LabStrings *tried;
} Linking;

typedef struct {
	char *loader;
	LabStrings *libraries;
	LabStrings *folders; /* of its RUNPATH */
} Needs;

static void read_dynamic(Elf *elf, Elf_Scn *section, size_t strings, const char *file, Needs *needs)
{
	g_autofree char *home = g_path_get_dirname(file);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
		gboolean path = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
		const char *text = path || entry.d_tag == DT_NEEDED ?
					   elf_strptr(elf, strings, entry.d_un.d_val) :
					   NULL;
		g_autoptr(GString) value = g_string_new(text);

		g_string_replace(value, "$ORIGIN", home, 0);
		g_auto(GStrv) parts = g_strsplit(value->str, ":", -1);

		for (char **part = parts; *part; part++)
			lab_strings_add(path ? needs->folders : needs->libraries, *part, NULL);
	}
}

static void read_needs(const char *file, Needs *needs)
{
	g_auto(LabFd) fd = open(file, O_RDONLY | O_CLOEXEC);
	GElf_Shdr header;
	GElf_Phdr segment;

	elf_version(EV_CURRENT);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNAMIC)
			read_dynamic(elf, section, header.sh_link, file, needs);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		Elf_Data *data = segment.p_type != PT_INTERP ?
					 NULL :
					 elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
							      segment.p_filesz, ELF_T_BYTE);

		if (data && !needs->loader)
			needs->loader = g_strndup(data->d_buf, data->d_size);
	}
	elf_end(elf);
}

/* The compiler knows where this host keeps the libraries of each architecture. */
static char *find_library(const Linking *linking, const char *name, const LabStrings *folders)
{
	LAB_EACH (const char, folder, folders) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (*folder == '/' && lab_elf_kind(path, linking->arch) > LAB_ELF_FOREIGN)
			return g_steal_pointer(&path);
	}
	g_autofree char *compiler = lab_user_tool(linking->env, linking->arch, "gcc");
	g_autofree char *option = g_strconcat("-print-file-name=", name, NULL);
	g_autofree char *answer = lab_command_output(
		linking->env, &(LabCommand){ .argv = LAB_ARGV(compiler, option) }, NULL);

	/* It knows folders too, and the name may come from an untrusted build. */
	return answer && *answer == '/' &&
			       lab_elf_kind(g_strchomp(answer), linking->arch) > LAB_ELF_FOREIGN ?
		       realpath(answer, NULL) :
		       NULL;
}

/* One that cannot be found is left for the guest's loader to name. */
static gboolean add_library(Linking *linking, const char *place, const LabStrings *folders,
			    GError **error)
{
	if (g_tree_lookup(linking->tree, place) || lab_strings_contain(linking->tried, place))
		return TRUE;
	g_autofree char *name = g_path_get_basename(place);
	g_autofree char *file = find_library(linking, name, folders);

	lab_strings_add(linking->tried, place, NULL);
	lab_strings_add(linking->queue, file, NULL);
	return !file ||
	       lab_tree_add(linking->tree, place, file, &(LabWalk){ .follow = TRUE }, error);
}

static gboolean add_needs(Linking *linking, const char *file, GError **error)
{
	g_autoptr(LabStrings) libraries = lab_strings_new(), folders = lab_strings_new();
	g_autoptr(LabStrings) places = lab_strings_new();
	Needs needs = { NULL, libraries, folders };

	read_needs(file, &needs);
	if (needs.loader && g_str_has_prefix(needs.loader, "/lib") && !strstr(needs.loader, "..")) {
		lab_strings_addf(places, "usr%s", needs.loader);
		/* The C library loads this one by hand, to cancel a thread. */
		lab_strings_add(libraries, "libgcc_s.so.1", NULL);
	}
	g_free(needs.loader);
	/* Only the user's own programs may point to folders of this host. */
	if (g_str_has_prefix(file, linking->env->cache_dir))
		g_ptr_array_set_size(folders, 0);
	lab_strings_add(folders, "/usr/local/lib", NULL);
	LAB_EACH (const char, name, libraries)
		if (!strchr(name, '/'))
			lab_strings_addf(places, "usr/lib/%s/%s", linking->arch->triplet, name);
	LAB_EACH (const char, place, places)
		if (!add_library(linking, place, folders, error))
			return FALSE;
	return TRUE;
}

gboolean lab_image_add_libraries(const LabEnv *env, const LabArch *arch, LabTree *tree,
				 GError **error)
{
	g_autoptr(LabStrings) queue = lab_strings_new(), tried = lab_strings_new();
	Linking linking = { env, arch, tree, queue, tried };

	for (GTreeNode *at = g_tree_node_first(tree); at; at = g_tree_node_next(at)) {
		const LabNode *node = g_tree_node_value(at);

		if (node->source && node->mode & S_IXUSR &&
		    g_str_has_prefix(g_tree_node_key(at), "lab/") &&
		    lab_elf_kind(node->source, arch) == LAB_ELF_DYNAMIC)
			lab_strings_add(queue, node->source, NULL);
	}
	LAB_EACH (const char, file, queue)
		if (!add_needs(&linking, file, error))
			return FALSE;
	return TRUE;
}
