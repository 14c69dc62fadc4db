/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Locks on files. Closing the descriptor unlocks, and so does the death of the holder. */
#pragma once

#include "lab/base/env.h"

/*
 * Waits for an exclusive lock on `path`, saying what for and who has it. A path that ends in
 * ".lock" is also held, as by lab_cache_hold().
 */
int lab_lock(const LabEnv *env, const char *path, const char *what, GError **error);

/*
 * The same for work that can be done elsewhere. It gives up, with LAB_ERROR_NOT_FOUND, after
 * `seconds`, or as soon as the holder is a stopped process.
 */
int lab_lock_or_give_up(const LabEnv *env, const char *path, const char *what, double seconds,
			GError **error);

/*
 * Locks STEM.lock, or while stopped processes have that, STEM-2.lock and so on. *stem is changed to
 * the one that was locked.
 */
int lab_lock_stem(const LabEnv *env, char **stem, const char *what, GError **error);
