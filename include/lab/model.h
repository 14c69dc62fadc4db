/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * model: the nouns that modules hand each other, with a header for each subject. Nearly all are
 * records (see base/record.h), and their member names are the keys of the files in a run folder:
 * add members, never rename them.
 */
#pragma once

#include "lab/model/arch.h"
#include "lab/model/change.h"
#include "lab/model/finding.h"
#include "lab/model/kernel.h"
#include "lab/model/machine.h"
#include "lab/model/outcome.h"
#include "lab/model/pairs.h"
#include "lab/model/plan.h"
#include "lab/model/scenario.h"
#include "lab/model/tools.h"
#include "lab/model/trial.h"
