/* SPDX-License-Identifier: GPL-2.0-or-later */
#define VALUE 1
