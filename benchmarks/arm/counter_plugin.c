// A QEMU plugin that counts a single-threaded program's user-space instructions.
//
// At exit it writes a line for each translated block to the file named by its argument `output`:
// the block's function, the instructions run in it, those run in nameless code (shared libraries
// and their stubs) from there until the next block with a name, and those charged to it.
//
// Each further argument `helper=PREFIX` names functions that work for others. Every instruction is
// charged to the last block that ran and is neither nameless nor a helper's.
//
// Meanwhile the file `output` plus `.live` holds the running total as 64 bits, less what is charged
// to functions that poll the hardware.
//
// QEMU knows only the program's own names. To give it those of one shared object too, put
// `module=PATH` and `symbols=FILE` last. FILE has lines of an address, a size, a kind and a name.

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Distributions do not ship QEMU's plugin header, so the few calls that we use are declared here.
struct qemu_plugin_tb;
struct qemu_plugin_insn;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, struct qemu_plugin_tb*));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb*, void (*)(unsigned, void*),
                                          int flags, void* data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void*), void* data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb*);
struct qemu_plugin_insn* qemu_plugin_tb_get_insn(const struct qemu_plugin_tb*, size_t index);
const char* qemu_plugin_insn_symbol(const struct qemu_plugin_insn*);
void* qemu_plugin_insn_haddr(const struct qemu_plugin_insn*);

// Set by the build, since QEMU 9 refuses version 1 and earlier releases refuse version 2.
int qemu_plugin_version = PLUGIN_API_VERSION;

struct block {
  struct block* next;
  const char* function;
  bool is_helper;
  bool is_wait;
  uint64_t length;
  uint64_t own;
  uint64_t in_libraries;
  uint64_t charged;
};

static struct block start_up = {.function = "(start-up)"};
static struct block* blocks = &start_up;
static struct block* last_named = &start_up;
static struct block* caller = &start_up;
static volatile uint64_t* live_total;

enum { MOST_HELPERS = 32 };
static const char* helpers[MOST_HELPERS + 1];

static void* allocate(size_t size) {
  void* memory = malloc(size);
  if (memory == NULL) {
    abort();
  }
  return memory;
}

static bool starts_with(const char* text, const char* prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_helper(const char* function) {
  for (const char** prefix = helpers; *prefix != NULL; prefix++) {
    if (starts_with(function, *prefix)) {
      return true;
    }
  }
  return false;
}

struct symbol {
  struct symbol* next;
  uintptr_t address, size;
  char* name;
};

static const char* module;
static struct symbol* module_symbols;

static bool read_symbols(const char* path) {
  FILE* file = fopen(path, "r");
  if (file == NULL) {
    return false;
  }
  struct symbol read;
  while (fscanf(file, "%" SCNxPTR " %" SCNxPTR " %*s %ms", &read.address, &read.size, &read.name) ==
         3) {
    read.next = module_symbols;
    module_symbols = memcpy(allocate(sizeof read), &read, sizeof read);
  }
  fclose(file);
  return true;
}

// The guest's mappings are QEMU's own. Returns 0 until the guest has loaded the module.
static uintptr_t module_base(void) {
  static uintptr_t base;
  FILE* maps = base == 0 ? fopen("/proc/self/maps", "r") : NULL;
  if (maps == NULL) {
    return base;
  }
  for (char line[8192]; base == 0 && fgets(line, sizeof line, maps) != NULL;) {
    base = strstr(line, module) != NULL ? strtoul(line, NULL, 16) : 0;
  }
  fclose(maps);
  return base;
}

static const char* function_of(const struct qemu_plugin_insn* instruction) {
  const char* known = qemu_plugin_insn_symbol(instruction);
  if (known != NULL || module == NULL) {
    return known;
  }
  const uintptr_t address = (uintptr_t)qemu_plugin_insn_haddr(instruction) - module_base();
  for (const struct symbol* symbol = module_symbols; symbol != NULL; symbol = symbol->next) {
    if (address - symbol->address < symbol->size) {
      return symbol->name;
    }
  }
  return NULL;
}

static void charge(uint64_t instructions) {
  caller->charged += instructions;
  if (!caller->is_wait) {
    *live_total += instructions;
  }
}

static void run_named(unsigned cpu, void* data) {
  (void)cpu;
  last_named = data;
  last_named->own += last_named->length;
  if (!last_named->is_helper) {
    caller = last_named;
  }
  charge(last_named->length);
}

static void run_nameless(unsigned cpu, void* length) {
  (void)cpu;
  last_named->in_libraries += (uintptr_t)length;
  charge((uintptr_t)length);
}

static void translate(uint64_t id, struct qemu_plugin_tb* translated) {
  (void)id;
  const size_t length = qemu_plugin_tb_n_insns(translated);
  const char* function = function_of(qemu_plugin_tb_get_insn(translated, 0));
  if (function == NULL) {
    qemu_plugin_register_vcpu_tb_exec_cb(translated, run_nameless, 0, (void*)length);
    return;
  }
  struct block* block = allocate(sizeof *block);
  *block = (struct block){.next = blocks,
                          .function = function,
                          .is_helper = is_helper(function),
                          .is_wait = starts_with(function, "pynq_ecc_wait_"),
                          .length = length};
  blocks = block;
  qemu_plugin_register_vcpu_tb_exec_cb(translated, run_named, 0, block);
}

static void report(uint64_t id, void* path) {
  (void)id;
  FILE* output = fopen(path, "w");
  if (output == NULL) {
    perror(path);
    return;
  }
  for (const struct block* block = blocks; block != NULL; block = block->next) {
    fprintf(output, "%s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", block->function, block->own,
            block->in_libraries, block->charged);
  }
  fclose(output);
}

static bool map_live_total(const char* output) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s.live", output);
  const int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (file < 0 || ftruncate(file, sizeof *live_total) != 0 ||
      (live_total = mmap(NULL, sizeof *live_total, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)) ==
          MAP_FAILED) {
    perror(path);
    return false;
  }
  return close(file) == 0;
}

int qemu_plugin_install(uint64_t id, const void* info, int argc, char** argv) {
  (void)info;
  static const char output[] = "output=", helper[] = "helper=";
  static const char named[] = "module=", symbols[] = "symbols=";
  if (argc >= 3 && starts_with(argv[argc - 2], named) && starts_with(argv[argc - 1], symbols) &&
      read_symbols(argv[argc - 1] + strlen(symbols))) {
    module = strdup(argv[argc - 2] + strlen(named));
    argc -= 2;
  }
  bool understood = argc >= 1 && argc <= 1 + MOST_HELPERS && starts_with(argv[0], output);
  for (int i = 1; understood && i < argc; i++) {
    understood = starts_with(argv[i], helper);
    helpers[i - 1] = understood ? strdup(argv[i] + strlen(helper)) : NULL;
  }
  if (!understood) {
    fprintf(stderr,
            "The counter takes output=FILE, then up to %d of helper=PREFIX, then perhaps "
            "module=PATH and symbols=FILE\n",
            MOST_HELPERS);
    return 1;
  }
  const char* path = argv[0] + strlen(output);
  if (!map_live_total(path)) {
    return 1;
  }
  qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
  qemu_plugin_register_atexit_cb(id, report, strdup(path));
  return 0;
}
