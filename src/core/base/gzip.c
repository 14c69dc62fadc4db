/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/base.h"

#define LEVEL 3 /* twice as quick as the default, for files a tenth larger */

gboolean lab_file_write_gzip(const char *path, const void *data, gsize length, GError **error)
{
	g_autoptr(GZlibCompressor) zlib =
		g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, LEVEL);
	g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
	g_autoptr(GOutputStream) stream = g_converter_output_stream_new(memory, G_CONVERTER(zlib));
	GMemoryOutputStream *packed = G_MEMORY_OUTPUT_STREAM(memory);

	return g_output_stream_write_all(stream, data, length, NULL, NULL, error) &&
	       g_output_stream_close(stream, NULL, error) &&
	       lab_file_write(path, g_memory_output_stream_get_data(packed),
			      (gssize)g_memory_output_stream_get_data_size(packed), error);
}

gboolean lab_gunzip(const void *data, gsize length, gint64 limit, GString *text, GError **error)
{
	g_autoptr(GZlibDecompressor) zlib = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP);
	GConverterResult result = G_CONVERTER_CONVERTED;
	gsize left = length, read, written;
	char buffer[16 * LAB_KIB];

	for (const char *at = data; left || result != G_CONVERTER_FINISHED;
	     at += read, left -= read) {
		if (result == G_CONVERTER_FINISHED)
			g_converter_reset(G_CONVERTER(zlib));
		result = g_converter_convert(G_CONVERTER(zlib), at, left, buffer, sizeof(buffer),
					     G_CONVERTER_INPUT_AT_END, &read, &written, NULL);
		if (result == G_CONVERTER_ERROR)
			return lab_fail(error, LAB_ERROR_INPUT,
					"its gzip data is damaged or cut short; get it again");
		if (g_string_append_len(text, buffer, (gssize)written)->len > (gsize)limit)
			return lab_fail(error, LAB_ERROR_INPUT,
					"it unpacks to more than the limit of %d MiB",
					(int)(limit / LAB_MIB));
	}
	return TRUE;
}

GString *lab_file_read_gzip(const char *path, gint64 limit, GError **error)
{
	gsize length = 0;
	g_autofree char *packed = lab_file_read(path, limit, &length, error);
	g_autoptr(GString) text = g_string_new(NULL);

	if (!packed)
		return NULL;
	if (lab_gunzip(packed, length, limit, text, error))
		return g_steal_pointer(&text);
	g_prefix_error(error, "%s: ", path);
	return NULL;
}
