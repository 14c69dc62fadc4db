/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A code map in memory. */
#include "map.h"

#define FILE_LIMIT (2 * LAB_GIB)

typedef struct {
	guint64 address;
	guint place;
} Point;

struct LabCodeMap {
	GString *text; /* holds the names */
	GArray *places;
	GArray *points; /* by address; a symbol comes before the lines at its address */
	Modules *modules;
};

void lab_code_map_free(LabCodeMap *map)
{
	if (map->text)
		g_string_free(map->text, TRUE);
	g_array_unref(map->places);
	g_array_unref(map->points);
	lab_modules_code_free(map->modules);
	g_free(map);
}

/* Gives what follows the addresses. */
static char *add_points(LabCodeMap *map, char *at, guint most)
{
	Point point = { 0, map->places->len };

	for (; most && *at == ' '; most--) {
		point.address += strtoull(at + 1, &at, 16);
		g_array_append_val(map->points, point);
	}
	return at + (*at == ' ');
}

/* `place` holds what the F and N lines above have said. */
static void read_line(LabCodeMap *map, char *line, GHashTable *wanted, LabPlace *place)
{
	char *at = line + 1;

	if (!*line || *at != ' ')
		return;
	if (*line == 'S') {
		lab_modules_code_add(map->modules, at);
	} else if (*line == 'Y') {
		LabPlace symbol = { .function = add_points(map, at, 1) };

		g_array_append_val(map->places, symbol);
	} else if (*line == 'F') {
		gboolean kept = !wanted || g_hash_table_contains(wanted, at + 1);

		*place = (LabPlace){ .path = kept ? at + 1 : NULL };
	} else if (*line == 'N' && place->path) {
		place->function_line = (guint)strtoul(at, &at, 10);
		place->function = at + (*at == ' ');
	} else if (*line == 'L' && place->path) {
		place->line = (guint)strtoul(at, &at, 10);
		add_points(map, at, G_MAXUINT);
		g_array_append_val(map->places, *place);
	}
}

static int by_address(const void *left, const void *right)
{
	const Point *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->place > b->place) - (a->place < b->place);
}

LabCodeMap *lab_code_map_read(const char *path, const LabStrings *paths, GError **error)
{
	g_autoptr(LabCodeMap) map = g_new0(LabCodeMap, 1);
	g_autoptr(GHashTable) wanted = paths ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
	LabPlace place = { 0 };

	map->places = g_array_new(FALSE, FALSE, sizeof(LabPlace));
	map->points = g_array_new(FALSE, FALSE, sizeof(Point));
	map->modules = lab_modules_code_new();
	if (!(map->text = lab_file_read_gzip(path, FILE_LIMIT, error)))
		return NULL;
	if (!g_str_has_prefix(map->text->str, MAP_HEADING)) {
		lab_fail(error, LAB_ERROR_INPUT, "%s is no code map that this labctl knows", path);
		return NULL;
	}
	for (guint i = 0; paths && i < paths->len; i++)
		g_hash_table_add(wanted, paths->pdata[i]);
	for (char *line = map->text->str, *end; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		read_line(map, line, wanted, &place);
	}
	g_array_sort(map->points, by_address);
	return g_steal_pointer(&map);
}

const GArray *lab_code_map_places(const LabCodeMap *map)
{
	return map->places;
}

guint lab_code_map_seek(const LabCodeMap *map, const char *path, guint line)
{
	guint low = 0, high = map->places->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;
		const LabPlace *place = &g_array_index(map->places, LabPlace, middle);
		int order = g_strcmp0(place->path, path);

		if (order < 0 || (!order && place->line < line))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const Point *first_point_from(const LabCodeMap *map, guint64 address)
{
	const Point *low = (const Point *)map->points->data, *high = low + map->points->len;

	while (low < high) {
		const Point *middle = low + (high - low) / 2;

		if (middle->address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

gboolean lab_code_map_mark(LabCodeMap *map, const char *blocks_file, guint8 *ran, GError **error)
{
	g_autoptr(GArray) blocks = lab_blocks_read(blocks_file, error);
	const Point *end = (const Point *)map->points->data + map->points->len;

	if (!blocks)
		return FALSE;
	lab_modules_code_locate(map->modules, blocks);
	for (guint i = 0; i < blocks->len; i++) {
		const LabBlock *block = &g_array_index(blocks, LabBlock, i);

		for (const Point *point = first_point_from(map, block->address);
		     point < end && point->address - block->address < block->size; point++)
			ran[point->place] = TRUE;
	}
	return TRUE;
}

LabStrings *lab_code_map_symbols(const LabCodeMap *map, const char *path, guint from, guint to,
				 const guint8 *ran)
{
	guint first = lab_code_map_seek(map, path, from),
	      end = lab_code_map_seek(map, path, to + 1);
	LabStrings *names = lab_strings_new();
	const char *symbol = NULL;

	for (guint i = 0; i < map->points->len; i++) {
		guint index = g_array_index(map->points, Point, i).place;
		const LabPlace *place = &g_array_index(map->places, LabPlace, index);

		if (!place->path)
			symbol = ran[index] ? place->function : NULL;
		else if (symbol && index >= first && index < end)
			lab_strings_add_unique(
				names, strchr(symbol, ':') ? strchr(symbol, ':') + 1 : symbol);
	}
	return names;
}
