/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "../include/tree.h"

void tree_plain(Call *call)
{
	RECORD(call, line);
	call->function = (uintptr_t)tree_plain;
}

void tree_inlining(Call *call)
{
	tree_inlined(call), call->line = __LINE__;
	call->function = (uintptr_t)tree_inlining;
}

static __attribute__((noinline)) void twin(Call *call)
{
	RECORD(call, line);
	call->function = (uintptr_t)twin;
}

void tree_first_twin(Call *call)
{
	twin(call);
}
