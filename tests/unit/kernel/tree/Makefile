# SPDX-License-Identifier: GPL-2.0-or-later
# A kernel in miniature, which builds in a moment and can be made to fail in any way. It follows
# Kbuild where labctl relies on it. Its vmlinux is a program that prints what went into it.
VERSION = 1
PATCHLEVEL = 2

ifneq ($(wildcard .config include/generated),)
$(error The source tree is not clean)
endif

.PHONY: tinyconfig olddefconfig bzImage Image headers
tinyconfig olddefconfig bzImage Image headers:
	@$(MAKE) --no-print-directory -r -C $(O) -f ../scripts/Makefile.build $@
