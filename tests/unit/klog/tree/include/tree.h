/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stdint.h>

/* A call that the compiler has made: where it returns to, and the line that it is on. */
typedef struct {
	uintptr_t function;
	uintptr_t returns_to;
	int line;
	int inlined_line;
} Call;

void tree_record(Call *call);
void tree_plain(Call *call);
void tree_inlining(Call *call);
void tree_first_twin(Call *call);
void tree_second_twin(Call *call);

/* Followed by a store, so that it is no tail call. */
#define RECORD(call, field) (tree_record(call), (call)->field = __LINE__)

static inline __attribute__((always_inline)) void tree_inlined(Call *call)
{
	RECORD(call, inlined_line);
}
