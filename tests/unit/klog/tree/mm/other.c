/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "../include/tree.h"

__attribute__((noinline)) void tree_record(Call *call)
{
	call->returns_to = (uintptr_t)__builtin_return_address(0);
}

static __attribute__((noinline)) void twin(Call *call)
{
	call->function = (uintptr_t)twin;
}

void tree_second_twin(Call *call)
{
	twin(call);
}
