/* SPDX-License-Identifier: GPL-2.0-or-later */
#warning extra is old
int extra;
