/* SPDX-License-Identifier: GPL-2.0-or-later */
/* UNWRITTEN */
#include "backend.h"

const LabVmBackend lab_vm_libvirt = { 0 };
