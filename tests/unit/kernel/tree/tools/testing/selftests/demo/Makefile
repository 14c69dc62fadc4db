# SPDX-License-Identifier: GPL-2.0-or-later
all: $(OUTPUT)/first $(OUTPUT)/second

$(OUTPUT)/%: value.c
	$(CC) $(KHDR_INCLUDES) -o $@ $<
