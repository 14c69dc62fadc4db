/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a guest had its modules. It is never asked, as a module may be gone before anyone could
 * ask, and another may have taken its addresses. Instead each block is looked up by its first
 * bytes, which suggests a *placement* of some section. A placement is believed if most of the
 * blocks in its range fit, and no other section explains them as well.
 */
#include "map.h"

#define UNKNOWN (-1)
#define WINDOW 4 /* bytes by which a block is looked up */
#define HASH_BITS 22
#define MOST_TRIED 32 /* places with the same window; a commoner one says nothing */
#define TINY 256      /* a section that may have no rare window, and is tried on every block */
#define LEAST_SUGGESTING 10 /* known bytes of a block that suggests a place inside a section */
#define LEAST_EVIDENCE 4    /* known bytes of all the blocks of a placement */

typedef struct {
	guint64 address; /* in the map */
	guint64 alignment;
	guint module;
	guint start, size; /* in Modules.code */
} Section;

struct Modules {
	GArray *sections;
	GArray *code; /* gint16: a byte, or UNKNOWN */
	/* Made when first needed. From a window's hash to its last position, and on to the earlier.
	 */
	guint *last, *earlier;
};

typedef struct {
	const Section *section;
	guint64 base; /* in the guest */
	guint first;  /* the blocks in its range */
	guint end;
	guint evidence;
} Placement;

/* The search for one trial. */
typedef struct {
	const Modules *modules;
	GArray *blocks; /* by address */
	GArray *placements;
	const Placement **owners; /* by block */
} Search;

Modules *lab_modules_code_new(void)
{
	Modules *modules = g_new0(Modules, 1);

	modules->sections = g_array_new(FALSE, FALSE, sizeof(Section));
	modules->code = g_array_new(FALSE, FALSE, sizeof(gint16));
	return modules;
}

void lab_modules_code_free(Modules *modules)
{
	g_array_unref(modules->sections);
	g_array_unref(modules->code);
	g_free(modules->last);
	g_free(modules->earlier);
	g_free(modules);
}

void lab_modules_code_add(Modules *modules, const char *line)
{
	char *at;
	Section section = { .address = g_ascii_strtoull(line, &at, 16),
			    .start = modules->code->len };

	section.alignment = g_ascii_strtoull(at, &at, 16) ?: 1;
	section.module = (guint)g_ascii_strtoull(at, &at, 16);
	at += *at == ' ';
	section.size = (guint)strlen(at) / 2;
	g_array_set_size(modules->code, section.start + section.size);
	for (guint i = 0; i < section.size; i++, at += 2)
		g_array_index(modules->code, gint16, section.start + i) =
			(gint16)(*at == '?' ? UNKNOWN : lab_hex_byte(at));
	if (section.size)
		g_array_append_val(modules->sections, section);
}

static guint hash_of(guint32 window)
{
	return window * 2654435761U >> (32 - HASH_BITS);
}

/* Positions count from 1 in the tables. */
static void make_tables(Modules *modules)
{
	guint32 window = 0;
	guint known = 0;

	modules->last = g_new0(guint, 1U << HASH_BITS);
	modules->earlier = g_new0(guint, modules->code->len + 1);
	for (guint i = 0; i < modules->code->len; i++) {
		gint16 byte = g_array_index(modules->code, gint16, i);

		window = window << 8 | (guint8)byte;
		known = byte == UNKNOWN ? 0 : known + 1;
		if (known < WINDOW)
			continue;
		modules->earlier[i + 2 - WINDOW] = modules->last[hash_of(window)];
		modules->last[hash_of(window)] = i + 2 - WINDOW;
	}
}

static const Section *section_at(const Modules *modules, guint position)
{
	const Section *all = (const Section *)modules->sections->data;
	guint low = 0, high = modules->sections->len;

	while (high - low > 1)
		*(all[(low + high) / 2].start <= position ? &low : &high) = (low + high) / 2;
	return &all[low];
}

/* How many known bytes show that the block is the code at `offset`; -1 if it is not. */
static int compare(const Modules *modules, const Section *section, guint64 offset,
		   const LabBlock *block)
{
	int same = 0;

	if (offset >= section->size || block->size > section->size - offset)
		return -1;
	const gint16 *code = &g_array_index(modules->code, gint16, section->start + offset);

	for (int i = 0; i < MIN(block->known, block->size); i++) {
		if (code[i] != UNKNOWN && code[i] != block->bytes[i])
			return -1;
		same += code[i] != UNKNOWN;
	}
	return same;
}

static void suggest(Search *search, const Section *section, guint64 base)
{
	if (base % section->alignment == 0)
		g_array_append_val(search->placements,
				   ((Placement){ .section = section, .base = base }));
}

static void look_up(Search *search, const LabBlock *block)
{
	const Modules *modules = search->modules;
	guint32 window = 0;

	for (guint i = 0; i < block->known; i++) {
		guint position, tried = 0;

		window = window << 8 | block->bytes[i];
		if (i + 1 < WINDOW)
			continue;
		for (position = modules->last[hash_of(window)]; position && tried <= MOST_TRIED;
		     position = modules->earlier[position])
			tried++;
		for (position = modules->last[hash_of(window)]; position && tried <= MOST_TRIED;
		     position = modules->earlier[position]) {
			const Section *section = section_at(modules, position - 1);
			guint64 offset = (guint64)position - 1 - section->start - (i + 1 - WINDOW);

			if (compare(modules, section, offset, block) >= LEAST_SUGGESTING)
				suggest(search, section, block->address - offset);
		}
	}
	for (guint i = 0; i < modules->sections->len; i++) {
		const Section *section = &g_array_index(modules->sections, Section, i);

		if (section->size <= TINY && compare(modules, section, 0, block) >= 0)
			suggest(search, section, block->address);
	}
}

static int by_base(const void *left, const void *right)
{
	const Placement *a = left, *b = right;

	if (a->base != b->base)
		return a->base < b->base ? -1 : 1;
	return (a->section > b->section) - (a->section < b->section);
}

static int by_evidence(const void *left, const void *right)
{
	const Placement *a = left, *b = right;

	return a->evidence != b->evidence ? (a->evidence > b->evidence ? -1 : 1) : by_base(a, b);
}

static int fit(const Search *search, const Placement *placement, guint index)
{
	const LabBlock *block = &g_array_index(search->blocks, LabBlock, index);

	return compare(search->modules, placement->section, block->address - placement->base,
		       block);
}

/* Counts the blocks that no placement owns yet. Gives 0 unless most of those in range fit. */
static guint weigh(const Search *search, const Placement *placement)
{
	guint evidence = 0, fitting = 0, free = 0;

	for (guint i = placement->first; i < placement->end; i++) {
		int same = search->owners[i] ? -1 : fit(search, placement, i);

		free += !search->owners[i];
		fitting += same >= 0;
		evidence += (guint)MAX(same, 0);
	}
	return 4 * fitting >= 3 * free && evidence >= LEAST_EVIDENCE ? evidence : 0;
}

/* Leaves each placement once, the likeliest first. */
static void weigh_all(Search *search)
{
	Placement *all = (Placement *)search->placements->data;
	const LabBlock *blocks = (const LabBlock *)search->blocks->data;
	guint count = search->blocks->len, first = 0, kept = 0;
	Placement previous = { 0 };

	g_array_sort(search->placements, by_base);
	for (guint i = 0; i < search->placements->len; i++) {
		if (!by_base(&previous, &all[i]))
			continue;
		Placement placement = previous = all[i];

		while (first < count && blocks[first].address < placement.base)
			first++;
		for (placement.first = placement.end = first;
		     placement.end < count &&
		     blocks[placement.end].address - placement.base < placement.section->size;)
			placement.end++;
		if ((placement.evidence = weigh(search, &placement)))
			all[kept++] = placement;
	}
	g_array_set_size(search->placements, kept);
	g_array_sort(search->placements, by_evidence);
}

static gboolean is_loaded(const Search *search, const Placement *placement)
{
	for (guint i = 0; i < search->blocks->len; i++)
		if (search->owners[i] &&
		    search->owners[i]->section->module == placement->section->module)
			return TRUE;
	return FALSE;
}

/* Modules' start-up code is much alike. It goes to the one whose other code has run. */
static gboolean has_rival(const Search *search, const Placement *placement)
{
	for (guint i = 0; i < search->placements->len; i++) {
		const Placement *other = &g_array_index(search->placements, Placement, i);

		if (other != placement && other->evidence == placement->evidence &&
		    other->first < placement->end && placement->first < other->end &&
		    (is_loaded(search, other) || !is_loaded(search, placement)))
			return TRUE;
	}
	return FALSE;
}

static void believe(Search *search)
{
	for (guint i = 0; i < search->placements->len; i++) {
		const Placement *placement = &g_array_index(search->placements, Placement, i);

		if (2 * weigh(search, placement) <= placement->evidence ||
		    has_rival(search, placement))
			continue;
		for (guint block = placement->first; block < placement->end; block++)
			if (!search->owners[block] && fit(search, placement, block) >= 0)
				search->owners[block] = placement;
	}
}

void lab_modules_code_locate(Modules *modules, GArray *blocks)
{
	g_autoptr(GArray) placements = g_array_new(FALSE, FALSE, sizeof(Placement));
	g_autofree const Placement **owners = g_new0(const Placement *, blocks->len);
	Search search = { modules, blocks, placements, owners };

	for (guint i = 0; modules->sections->len && i < blocks->len; i++) {
		if (!g_array_index(blocks, LabBlock, i).known)
			continue;
		if (!modules->last)
			make_tables(modules);
		look_up(&search, &g_array_index(blocks, LabBlock, i));
	}
	weigh_all(&search);
	believe(&search);
	for (guint i = 0; i < blocks->len; i++)
		if (owners[i])
			g_array_index(blocks, LabBlock, i).address +=
				owners[i]->section->address - owners[i]->base;
}
