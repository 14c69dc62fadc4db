/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libelf, for the modules that link it. */
#pragma once

#include <gelf.h>
#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)
