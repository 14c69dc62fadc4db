/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports that no captured log holds, written to the kernel's format strings. */
#include "common.h"

#define F(name) " " name "+0x1c/0x80\n"
#define TRACE(frames)                                                  \
	"Call Trace:\n" F("dump_stack_lvl") frames F("culprit.isra.0") \
		F("do_syscall_64") " </TASK>\n"
#define RIP(name) "RIP: 0010:" name "+0x5/0x40\n"
#define CUT "------------[ cut here ]------------\n"
#define END "---[ end trace 0000000000000000 ]---\n"
#define RULER "==================================================================\n"
#define LOCKING F("__lock_acquire") F("lock_acquire") F("__mutex_lock") F("mutex_lock_nested")

static const char *const cases[][3] = {
	{ "gpf",
	  "Oops: general protection fault, probably for non-canonical address 0xdffffc0000000001: "
	  "0000 [#1] SMP KASAN\n"
	  "KASAN: null-ptr-deref in range [0x0000000000000008-0x000000000000000f]\n" RIP(
		  "walk.part.0.cold") END
	  "Kernel panic - not syncing: Fatal exception in interrupt\n",
	  "oops: general protection fault in walk" },
	{ "divide", "divide error: 0000 [#1] SMP\n" RIP("scale"), "oops: divide error in scale" },
	{ "undefined",
	  "Internal error: Oops - Undefined instruction: 0000000002000000 [#1] SMP\npc : "
	  "jump+0x0/0x8\n",
	  "oops: Oops - Undefined instruction in jump" },
	{ "machine-check",
	  "Oops: Machine check, sig: 7 [#1]\nNIP [c000000000001234] poke+0x4/0x8\n",
	  "oops: Machine check in poke" },
	{ "bare-oops", "Oops: 0002 [#1] SMP\n" RIP("poke"), "oops: Oops in poke" },
	{ "stack",
	  "BUG: TASK stack guard page was hit at ffffc90000013ff8 (stack is "
	  "ffffc90000014000..ffffc90000018000)\n"
	  "stack guard page: 0000 [#1] SMP\n" RIP("recurse"),
	  "oops: stack overflow in recurse" },
	{ "leaf",
	  "Unable to handle kernel paging request at virtual address ffff0000dead0000\npc : "
	  "__pi_memcpy+0x10/0x200\n"
	  "lr : fill+0x20/0x40\nCall trace:\n __pi_memcpy+0x10/0x200 (P)\n fill+0x20/0x40 (L)\n" F(
		  "outer"),
	  "oops: bad kernel access in fill" },
	{ "list-bug",
	  "list_del corruption. prev->next should be ffff888001234560, but was "
	  "dead000000000100\n" CUT
	  "kernel BUG at lib/list_debug.c:62!\ninvalid opcode: 0000 [#1] SMP\n" RIP(
		  "__list_del_entry_valid_or_report") "Call Trace:\n" F("unlink") END,
	  "oops: list corruption in unlink" },
	{ "list-warning",
	  CUT "list_add double add: new=ffff888001234560, prev=ffff888001234560, "
	      "next=ffff888001234000.\n"
	      "WARNING: CPU: 0 PID: 7 at lib/list_debug.c:35 __list_add_valid+0x9/0x80\nCall "
	      "Trace:\n" F("enqueue") END,
	  "oops: list corruption in enqueue" },
	{ "bad-page",
	  "BUG: Bad page state in process sh  pfn:0a1b2\n" TRACE(F("bad_page") F("free_unref_page")
									 F("__folio_put")),
	  "oops: bad page state in culprit" },
	{ "bad-map",
	  "BUG: Bad page map in process a b  pte:800000000a1b2067 pmd:0a1b3067\n" TRACE(
		  F("print_bad_pte")),
	  "oops: bad page map in culprit" },
	{ "sleeping",
	  "BUG: sleeping function called from invalid context at "
	  "kernel/locking/mutex.c:585\nPreemption disabled at:\n[<ffffffff81001234>] "
	  "elsewhere+0x1/0x2\n" TRACE(F("__might_resched") F("__mutex_lock")),
	  "oops: sleeping while atomic in culprit" },
	{ "rss",
	  "BUG: Bad rss-counter state mm:00000000a1b2c3d4 type:MM_FILEPAGES val:512\nBUG: Bad "
	  "rss-counter state mm:00000000a1b2c3d4 type:MM_ANONPAGES val:-512\n"
	  "BUG: non-zero pgtables_bytes on freeing mm: 4096\n",
	  "oops: bad rss-counter state x2; +oops: page tables leaked" },
	{ "bad-pmd", "mm/pgtable-generic.c:54: bad pmd 00000000a1b2c3d4(80000000fe0000e7)\n",
	  "oops: bad page table entry" },
	{ "slab",
	  RULER "BUG kmalloc-64 (Tainted: G    B ): Right Redzone overwritten\n" TRACE(
		  F("check_object") F("kfree")),
	  "oops: slab corruption in culprit" },
	{ "kfence", RULER "BUG: KFENCE: use-after-free read in peek+0x1/0x20\n" F("peek") RULER,
	  "oops: KFENCE: use-after-free read in peek" },
	{ "spinlock",
	  "BUG: spinlock bad magic on CPU#1, sh/77\n" TRACE(F("do_raw_spin_lock")
								    F("_raw_spin_lock")),
	  "oops: BUG: spinlock bad magic in culprit" },
	{ "unknown-bug", "BUG: frobnicator out of step by 12 at ffff888001234560\n",
	  "oops: BUG: frobnicator out of step" },
	{ "driver-bug", "frob 0000:00:03.0: BUG: ring is full\n" TRACE(""),
	  "oops: BUG: ring is full in culprit" },
	{ "unknown-warning",
	  "WARNING: frobnicator 3 is upset\nCPU: 0 PID: 1 Comm: init\n" TRACE(""),
	  "warning: WARNING: frobnicator in culprit" },
	{ "module", "WARNING: fs/x/y.c:9 at y_get+0x4/0x10 [ymod], CPU#1: sh/5\n",
	  "warning: WARNING in y_get" },
	{ "panic-on-warn",
	  CUT "WARNING: CPU: 0 PID: 1 at mm/a.c:1 check+0x1/0x2\nKernel panic - not syncing: "
	      "panic_on_warn set ...\n",
	  "warning: WARNING in check; +panic: kernel panic: panic_on_warn set" },
	{ "init",
	  "Kernel panic - not syncing: Attempted to kill init! exitcode=0x0000000b\n" TRACE(
		  F("panic")) "---[ end Kernel panic - not syncing: Attempted to kill init! "
			      "exitcode=0x0000000b ]---\n",
	  "panic: kernel panic: Attempted to kill init in culprit" },
	{ "lone-fatal-exception", "Kernel panic - not syncing: Fatal exception\n",
	  "panic: kernel panic: Fatal exception" },
	{ "kasan-memcpy",
	  RULER "BUG: KASAN: slab-out-of-bounds in memcpy+0x20/0x60\n" TRACE(F("kasan_report") F(
		  "check_memory_region") F("memcpy")) "Allocated by task 7:\n" F("kasan_save_stack")
		  F("maker") RULER,
	  "kasan: KASAN: slab-out-of-bounds in culprit" },
	{ "kasan-free",
	  "BUG: KASAN: double-free or invalid-free in kfree+0x20/0x60\n" TRACE(
		  F("kasan_report_invalid_free") F("__kasan_slab_free") F("kfree")),
	  "kasan: KASAN: double-free in culprit" },
	{ "ubsan",
	  RULER "UBSAN: shift-out-of-bounds in mm/a.c:12:3\n" TRACE(
		  F("ubsan_epilogue") F("__ubsan_handle_shift_out_of_bounds.cold")) RULER,
	  "ubsan: UBSAN: shift-out-of-bounds in culprit" },
	{ "ubsan-trap",
	  "Internal error: UBSAN: shift out of bounds: 00000000f2005514 [#1] SMP\npc : "
	  "shift+0x4/0x8\n",
	  "ubsan: UBSAN: shift out of bounds in shift" },
	{ "circular",
	  RULER
	  "WARNING: possible circular locking dependency detected\n-> #1 (b){+.+.}-{3:3}:\n" LOCKING
		  F("earlier") "stack backtrace:\n" TRACE(F("check_noncircular") LOCKING),
	  "lockdep: possible circular locking in culprit" },
	{ "irq-order",
	  "WARNING: HARDIRQ-safe -> HARDIRQ-unsafe lock order detected\n" TRACE(LOCKING),
	  "lockdep: irq-unsafe lock order in culprit" },
	{ "rcu-usage", "WARNING: suspicious RCU usage\n" TRACE(F("lockdep_rcu_suspicious")),
	  "lockdep: suspicious RCU usage in culprit" },
	{ "held", "WARNING: sh/77 still has locks held!\n" TRACE(F("debug_check_no_locks_held")),
	  "lockdep: locks still held in culprit" },
	{ "to-user",
	  "WARNING: lock held when returning to user space!\n1 lock held by sh/7:\n"
	  " #0: ffffffff82001234 (a){+.+.}-{2:2}, at: taker+0x15/0x20\n" TRACE(""),
	  "lockdep: lock held on return to user space in taker" },
	{ "wait-context", "[ BUG: Invalid wait context ]\n" TRACE(LOCKING),
	  "lockdep: invalid wait context in culprit" },
	{ "lockdep-full", "BUG: MAX_LOCKDEP_CHAINS too low!\n",
	  "lockdep: MAX_LOCKDEP_CHAINS too low" },
	{ "unknown-lockdep", RULER "WARNING: novel lock abuse\n" TRACE(LOCKING),
	  "lockdep: novel lock abuse in culprit" },
	{ "hard-lockup",
	  "watchdog: CPU1: Watchdog detected hard LOCKUP on cpu 1\n" RIP(
		  "native_queued_spin_lock_slowpath") "Call Trace:\n <NMI>\n ? "
						      "nmi_handle+0x1/0x2\n </NMI>\n" F("_raw_spin_"
											"lock")
							      F("spinner"),
	  "lockup: hard lockup in spinner" },
	{ "hard-lockup-ppc", "watchdog: CPU 1 self-detected hard LOCKUP @ spinner+0x8/0x10\n",
	  "lockup: hard lockup in spinner" },
	{ "workqueue",
	  "BUG: workqueue lockup - pool cpus=0 node=0 flags=0x0 nice=0 stuck for 31s!\n",
	  "lockup: workqueue lockup" },
	{ "stall-arm64",
	  "rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:\nCall trace:\n" F("dump_backtrace")
		  F("arch_timer_handler_virt") F("el1_irq") " spinner+0x0/0x8\n" F("outer"),
	  "rcu-stall: RCU stall in spinner" },
	{ "stall-ppc",
	  "rcu: INFO: rcu_sched self-detected stall on CPU\nCall Trace:\n[c000000001230000] "
	  "[c000000000001000] timer_interrupt+0x4/0x8\n"
	  "--- interrupt: 900 at spinner+0x4/0x8\n    LR = outer+0x4/0x8\n",
	  "rcu-stall: RCU stall in spinner" },
	{ "hung-on-lock",
	  "INFO: task kworker/0:1:9 blocked in I/O wait for more than 120 seconds.\ntask:other "
	  "state:S stack:0 pid:8 ppid:2\nCall Trace:\n" F(
		  "bystander") "task:kworker/0:1 state:D stack:0 pid:9 ppid:2\nCall Trace:\n" F("__"
												"sc"
												"he"
												"du"
												"l"
												"e")
		  F("schedule") F("rwsem_down_write_slowpath") F("down_write")
			  F("waiter") " </TASK>\n"
				      "INFO: task kworker/0:1:9 is blocked on a mutex likely owned "
				      "by task sh:7.\n" TRACE(""),
	  "hung-task: hung task in waiter" },
	{ "oom-without-dump",
	  "Memory cgroup out of memory: Killed process 77 (hog) total-vm:1024kB\n",
	  "oom: out of memory" },
	{ "cut-short", CUT, "warning: WARNING" },
	{ "second-boot",
	  "Oops: 0002 [#1]\n" RIP("one") "Linux version 6.12.0\nOops: 0002 [#1]\n" RIP("two"),
	  "oops: Oops in one; oops: Oops in two" },
	{ "two-callers",
	  "[ 1.000000][  T7] BUG: scheduling while atomic: sh/7/0x00000002\n[ 1.000000][  T7] Call "
	  "Trace:\n[ 1.000000][  T8] " F("bystander") "[ 1.000000][  T7] " F("sleeper"),
	  "oops: scheduling while atomic in sleeper" },
	{ "harmless",
	  "WARNING: nvram corruption detected: 0-length partition\nsysrq: Show Blocked "
	  "State\n" TRACE("") "[Firmware Bug]: TSC doesn't count with P0 frequency!\nSpectre V2 : "
			      "WARNING: Unprivileged eBPF is enabled with eIBRS on\n"
			      "frob: DEBUG: ready\nfrob: BUG: reports are welcome\nKernel command "
			      "line: oops=panic panic=-1\nINFO: lockdep is turned off.\n"
			      "INFO: NMI handler (x) took too long to run: 1.2 msecs\npstore: "
			      "Using crash dump compression: deflate [#1]\n"
			      "traps: a.out[7] general protection fault ip:401000 sp:7ffc0000 "
			      "error:0\n" RULER "WARNING: this build is for debugging\n" RULER,
	  "" },
};

static void test_case(const void *data)
{
	const char *const *row = data;

	expect(row[1], NULL, row[2]);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = g_strconcat("/wording/", cases[i][0], NULL);

		g_test_add_data_func(name, cases[i], test_case);
	}
	return g_test_run();
}
