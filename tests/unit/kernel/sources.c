/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "fixture.h"

#define FINGERPRINT "find . -printf '%p %s %T@ %C@\\n' | sort | sha256sum"

static const char *source_id(const LabBuild *made)
{
	return lab_pairs_get(made->manifest, "source_id");
}

static void every_form_has_one_id(Fixture *f, const void *data)
{
	shell(f,
	      "ln -s main.c mm/link.c; mkdir -p ../deb/usr/src ../deb/DEBIAN; chmod 755 ../deb/*;"
	      "tar -C .. -cJf ../deb/usr/src/linux-source-1.2.tar.xz tree; tar -czf ../flat.tgz .;"
	      "printf 'Package: s\\nVersion: 1\\nArchitecture: all\\n' > ../deb/DEBIAN/control;"
	      "dpkg-deb -b ../deb ../source.deb");
	const LabBuild *plain = build(f);
	g_autofree char *url = g_strconcat("file://", f->tree, NULL);

	commit_tree(f);
	g_assert_cmpstr(source_id(build(f)), ==, source_id(plain));
	set_source(f, LAB_SOURCE_TREE, f->tree, "main");
	g_assert_cmpstr(source_id(build(f)), ==, source_id(plain));
	set_source(f, LAB_SOURCE_GIT, url, "main");
	g_assert_cmpstr(source_id(build(f)), ==, source_id(plain));
	set_source(f, LAB_SOURCE_FILE, path_of(f, "flat.tgz"), NULL);
	g_assert_cmpstr(source_id(build(f)), ==, source_id(plain));
	set_source(f, LAB_SOURCE_FILE, path_of(f, "source.deb"), NULL);
	g_assert_cmpstr(build(f)->image, ==, plain->image);
}

static void user_tree_counts_and_stays(Fixture *f, const void *ignore)
{
	write_file(f, "tree/.gitignore", ignore);
	commit_tree(f);
	write_file(f, "tree/mm/untracked.h", "#define VALUE 6\n");
	shell(f, "sed -i 's/<linux.value.h>/\"untracked.h\"/' mm/memory.c");
	const char *before = shell(f, FINGERPRINT);
	const LabBuild *made = build(f);

	g_assert_cmpstr(boot(f, made), ==, "6");
	set_source(f, LAB_SOURCE_TREE, f->tree, "HEAD");
	g_assert_cmpstr(boot(f, build(f)), ==, "1");
	g_assert_cmpstr(shell(f, FINGERPRINT), ==, before);
	set_source(f, LAB_SOURCE_TREE, f->tree, NULL);
	write_file(f, "tree/mm/notes.log", "ignored");
	g_assert_cmpstr(source_id(build(f)), ==, source_id(made));
}

static void edit_that_keeps_size_and_time(Fixture *f, const void *data)
{
	shell(f, "cp -p " HEADER " ../old; sleep 3.1");
	build(f);
	shell(f, "sed 's/VALUE 1/VALUE 2/' ../old > " HEADER "; touch -r ../old " HEADER);
	g_assert_cmpstr(boot(f, build(f)), ==, "2");
}

static void build_products_stay_out(Fixture *f, const void *data)
{
	const LabBuild *clean = build(f);

	shell(f, "mkdir -p include/generated include/config out; ln -s .. out/source;"
		 "touch .config mm/main.o include/generated/a.h include/config/A out/System.map "
		 "mm/table.c mm/.table.c.cmd");
	g_assert_cmpstr(source_id(build(f)), ==, source_id(clean));
}

static void add_origin(Fixture *f, const char *location, gboolean fallback)
{
	LabSource *origin = lab_source_new();

	origin->kind = LAB_SOURCE_FILE;
	origin->location = g_strdup(location);
	origin->fallback = fallback;
	g_ptr_array_add(f->side->source->origins, origin);
}

static void name_falls_back_once(Fixture *f, const void *data)
{
	set_source(f, LAB_SOURCE_NAMED, NULL, NULL);
	add_origin(f, path_of(f, "pinned.tar"), FALSE);
	add_origin(f, path_of(f, "newest.tar"), TRUE);
	refuse(f, LAB_ERROR_NOT_FOUND, "pinned.tar");
	shell(f, "tar -cf ../newest.tar .");
	assert_holds(build(f)->notices->pdata[0], "newest.tar stands in");
	/* Reading this one would now be an error. */
	write_file(f, "pinned.tar", "damaged");
	assert_holds(build(f)->notices->pdata[0], "newest.tar stands in");
}

static void bad_sources_are_refused(Fixture *f, const void *data)
{
	commit_tree(f);
	set_source(f, LAB_SOURCE_TREE, f->tree, "v9.9");
	refuse(f, LAB_ERROR_INPUT, "no commit v9.9");
	set_source(f, LAB_SOURCE_TREE, path_of(f, "tree/mm"), NULL);
	refuse(f, LAB_ERROR_INPUT, "not a kernel tree");
	shell(f, "tar -cf ../other.tar mm");
	set_source(f, LAB_SOURCE_FILE, path_of(f, "other.tar"), NULL);
	refuse(f, LAB_ERROR_INPUT, "neither a kernel tree nor");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	fixture_add("/every-form-has-one-id", NULL, every_form_has_one_id);
	fixture_add("/user-tree/usual-rules", "*.log\n", user_tree_counts_and_stays);
	fixture_add("/user-tree/debian-rules", "*.log\n/*\n!/debian/\n",
		    user_tree_counts_and_stays);
	fixture_add("/edit-that-keeps-size-and-time", NULL, edit_that_keeps_size_and_time);
	fixture_add("/build-products-stay-out", NULL, build_products_stay_out);
	fixture_add("/name-falls-back-once", NULL, name_falls_back_once);
	fixture_add("/bad-sources-are-refused", NULL, bad_sources_are_refused);
	return g_test_run();
}
