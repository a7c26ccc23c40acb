// A QEMU plugin for a guest with one ARM processor. Its arguments are two inherited descriptors.
//
// `counts=N` is a file in which it keeps two numbers of 64 bits: the instructions run in user
// space, and those run in the kernel. Before each WFI it sends a byte to the socket `idle=N`, and
// waits for one in return.

#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Distributions do not ship QEMU's plugin header, so the few calls that we use are declared here.
struct qemu_plugin_tb;
struct qemu_plugin_insn;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, struct qemu_plugin_tb*));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb*, void (*)(unsigned, void*),
                                          int flags, void* data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb*);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb*);
struct qemu_plugin_insn* qemu_plugin_tb_get_insn(const struct qemu_plugin_tb*, size_t index);
void* qemu_plugin_insn_haddr(const struct qemu_plugin_insn*);

int qemu_plugin_version = PLUGIN_API_VERSION;

#define FIRST_KERNEL_ADDRESS 0xBF000000u  // where modules begin
static const uint32_t wfi = 0xE320F003u;

static volatile struct {
  uint64_t user, kernel;
}* counts;
static int idle;

static void run_in_user_space(unsigned cpu, void* length) {
  (void)cpu;
  counts->user += (uintptr_t)length;
}

static void run_in_kernel(unsigned cpu, void* length) {
  (void)cpu;
  counts->kernel += (uintptr_t)length;
}

static void run_to_sleep(unsigned cpu, void* length) {
  char byte = 0;
  run_in_kernel(cpu, length);
  if (write(idle, &byte, 1) == 1) (void)TEMP_FAILURE_RETRY(read(idle, &byte, 1));
}

// A WFI is always the last of its block.
static void translate(uint64_t id, struct qemu_plugin_tb* block) {
  (void)id;
  const size_t length = qemu_plugin_tb_n_insns(block);
  const void* const last = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(block, length - 1));
  void (*run)(unsigned, void*) = run_in_user_space;
  if (qemu_plugin_tb_vaddr(block) >= FIRST_KERNEL_ADDRESS) {
    run = last != NULL && memcmp(last, &wfi, sizeof wfi) == 0 ? run_to_sleep : run_in_kernel;
  }
  qemu_plugin_register_vcpu_tb_exec_cb(block, run, 0, (void*)length);
}

int qemu_plugin_install(uint64_t id, const void* about, int count, char** arguments) {
  (void)about;
  int file;
  if (count != 2 || sscanf(arguments[0], "counts=%d", &file) != 1 ||
      sscanf(arguments[1], "idle=%d", &idle) != 1) {
    return 1;
  }
  counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
  return counts == MAP_FAILED;
}
