/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * base: what every host-side module stands on, with a header for each subject.
 *
 * Throughout the project a function that can fail takes a GError ** last and returns FALSE or
 * NULL; a returned pointer is the caller's unless it is const. Everything here is safe to call
 * from several threads.
 */
#pragma once

#include "lab/base/cache.h"
#include "lab/base/env.h"
#include "lab/base/error.h"
#include "lab/base/file.h"
#include "lab/base/json.h"
#include "lab/base/lease.h"
#include "lab/base/list.h"
#include "lab/base/lock.h"
#include "lab/base/process.h"
#include "lab/base/progress.h"
#include "lab/base/record.h"
#include "lab/base/text.h"
#include "lab/base/units.h"
