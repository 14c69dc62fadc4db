#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The last step of a build, which tests replace.
