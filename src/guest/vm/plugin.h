/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that labctl shares with its plugin. */
#pragma once

#include "lab/vm.h"

typedef struct {
	int fd;
	gsize size;
	void *table; /* NULL if the size is 0 */
} PluginFile;

/* A file in memory, zeroed. Only the pages that are written to take room. */
PluginFile *lab_plugin_file_new(gsize size, GError **error);
void lab_plugin_file_free(PluginFile *file);
/* One that holds a LabCountTable, ready for that guest. */
PluginFile *lab_plugin_counts_new(const LabVmSpec *spec, GError **error);
