#include "channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clock.h"
#include "process.h"

/* A Cortex-A9 needs a system call to read the clock, so a board first polls by count, for far
 * longer than a packet takes. */
#define LOOKS_WITHOUT_CLOCK 100000
/* An emulator needs the processor, and usually answers within this time. */
#define YIELDING (PYNQ_ECC_MILLISECOND / 2)
/* A probe holds a tunnel up, so it has this part of a packet's deadline. */
#define PROBE_SHARE 20

/* Where the engine beside a core is. */
typedef struct {
  char path[256];
  const pynq_ecc_backend* backend;
} pynq_ecc_engine;

/* Let time pass between two looks. Returns false once there is none left. */
static inline bool linger(const pynq_ecc_channel* channel, pynq_ecc_countdown* countdown) {
  if (countdown->left == 0) return false;
  const int64_t waited = channel->patience - pynq_ecc_time_left(countdown);
  if (waited < YIELDING) {
    sched_yield();
  } else {
    pynq_ecc_nap(waited);
  }
  return true;
}

__attribute__((noipa, flatten)) bool pynq_ecc_wait_for_engine(void* context,
                                                              const volatile uint32_t* slot) {
  pynq_ecc_channel* const channel = context;
  for (unsigned looks = channel->backend->spin > 0 ? LOOKS_WITHOUT_CLOCK : 0; looks > 0; looks--) {
    if (pynq_ecc_is_complete(slot)) return true;
  }
  pynq_ecc_countdown countdown = pynq_ecc_count_down(channel->patience);
  do {
    if (pynq_ecc_is_complete(slot)) return true;
  } while (linger(channel, &countdown));
  channel->timed_out = true;
  return false;
}

static __attribute__((noipa, flatten)) bool pynq_ecc_wait_for_channel(pynq_ecc_channel* channel,
                                                                      bool running) {
  pynq_ecc_countdown countdown = pynq_ecc_count_down(channel->patience);
  do {
    if (pynq_ecc_is_running(channel->window, channel->number) == running) return true;
  } while (linger(channel, &countdown));
  channel->timed_out = true;
  return false;
}

static void* map(int descriptor, size_t bytes, off_t offset) {
  const int flags = MAP_SHARED | (descriptor < 0 ? MAP_ANONYMOUS : 0);
  void* const address = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, descriptor, offset);
  return address == MAP_FAILED ? NULL : address;
}

static void unmap(volatile void* address, size_t bytes) {
  if (address != NULL) munmap((void*)address, bytes);
}

static void leave(pynq_ecc_channel* channel) {
  unmap(channel->port.memory, PYNQ_ECC_CIPHER_CHANNEL_BYTES);
  unmap(channel->port.ring.page, PYNQ_ECC_CIPHER_PAGE_BYTES);
  unmap(channel->window, PYNQ_ECC_CIPHER_WINDOW_BYTES);
  unmap(channel->tenure, sizeof *channel->tenure);
  *channel = (pynq_ecc_channel){0};
}

static uint32_t emulated_base_of(unsigned number) {
  return (number + 1) * PYNQ_ECC_CIPHER_CHANNEL_BYTES;
}

/* The lock belongs to the open file, so it lasts as long as any mapping of it. */
static bool claim(pynq_ecc_channel* channel, int descriptor) {
  for (channel->number = 0; channel->number < PYNQ_ECC_CIPHER_CHANNELS; channel->number++) {
    struct flock byte = {.l_type = F_WRLCK, .l_start = channel->number, .l_len = 1};
    if (fcntl(descriptor, F_OFD_SETLK, &byte) == 0) return true;
  }
  errno = EBUSY;
  return false;
}

/* These two return false with errno set. */
static bool map_descriptor(pynq_ecc_channel* channel, int descriptor) {
  struct stat file;
  if (fstat(descriptor, &file) != 0) return false;
  off_t page_at = PYNQ_ECC_CIPHER_MAP_DOORBELL, memory_at = PYNQ_ECC_CIPHER_MAP_MEMORY;
  if (!S_ISCHR(file.st_mode)) {
    errno = ENODEV;
    if (file.st_size < emulated_base_of(PYNQ_ECC_CIPHER_CHANNELS) || !claim(channel, descriptor) ||
        (channel->window = map(descriptor, PYNQ_ECC_CIPHER_WINDOW_BYTES, 0)) == NULL) {
      return false;
    }
    page_at = PYNQ_ECC_CIPHER_DOORBELL_PAGES + channel->number * PYNQ_ECC_CIPHER_PAGE_BYTES;
    memory_at = emulated_base_of(channel->number);
  }
  pynq_ecc_port* const port = &channel->port;
  return (channel->tenure = map(-1, sizeof *channel->tenure, 0)) != NULL &&
         (port->ring.page = map(descriptor, PYNQ_ECC_CIPHER_PAGE_BYTES, page_at)) != NULL &&
         (port->memory = map(descriptor, PYNQ_ECC_CIPHER_CHANNEL_BYTES, memory_at)) != NULL;
}

static bool map_path(pynq_ecc_channel* channel, const char* path) {
  const pynq_ecc_placeholders streams = pynq_ecc_reserve_streams();
  const int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
  const bool mapped = descriptor >= 0 && map_descriptor(channel, descriptor);
  const int error = errno;
  if (descriptor >= 0) close(descriptor);
  pynq_ecc_release_streams(&streams);
  errno = error;
  return mapped;
}

/* What the kernel module does on a board. A killed client leaves its channel running. */
static bool restart(pynq_ecc_channel* channel) {
  pynq_ecc_stop_channel(channel->window, channel->number);
  if (!pynq_ecc_wait_for_channel(channel, false)) return false;
  memset(channel->port.memory, 0, PYNQ_ECC_CIPHER_CHANNEL_BYTES);
  const uint32_t base = emulated_base_of(channel->number);
  const pynq_ecc_bounds bounds = {base, PYNQ_ECC_CIPHER_CHANNEL_BYTES, base};
  pynq_ecc_start_channel(channel->window, channel->number, bounds, PYNQ_ECC_CIPHER_CONTROL_RUN);
  return pynq_ecc_wait_for_channel(channel, true);
}

static bool start_and_test(pynq_ecc_channel* channel, pynq_ecc_reason* reason) {
  pynq_ecc_port* const port = &channel->port;
  port->ring.slots = (volatile uint32_t*)port->memory;
  port->context = channel;
  port->wait = pynq_ecc_wait_for_engine;
  if ((channel->window == NULL || restart(channel)) && pynq_ecc_passes_packet_test(port)) {
    return true;
  }
  if (!channel->timed_out) return pynq_ecc_fail(reason, "it failed its known-answer test");
  return pynq_ecc_fail(reason, "it did not answer in %d ms",
                       (int)(channel->patience / PYNQ_ECC_MILLISECOND));
}

static pynq_ecc_opening open_at(pynq_ecc_channel* channel, const pynq_ecc_engine* engine,
                                pynq_ecc_reason* reason) {
  if (!map_path(channel, engine->path)) {
    const int error = errno;
    pynq_ecc_fail(reason, "cannot open %.160s: %s", engine->path,
                  error == EBUSY ? "all its channels are in use" : strerror(error));
    return error == ENOENT || error == ENODEV ? PYNQ_ECC_NO_ENGINE : PYNQ_ECC_NO_CHANNEL;
  }
  const volatile uint32_t* const page = channel->port.ring.page;
  if (page[PYNQ_ECC_CIPHER_REGISTER_IDENTITY / 4] != PYNQ_ECC_CIPHER_IDENTITY ||
      page[PYNQ_ECC_CIPHER_REGISTER_VERSION / 4] != PYNQ_ECC_CIPHER_VERSION) {
    pynq_ecc_fail(reason, "%.160s is no packet engine of layout %u", engine->path,
                  PYNQ_ECC_CIPHER_VERSION);
    return PYNQ_ECC_NO_CHANNEL;
  }
  return start_and_test(channel, reason) ? PYNQ_ECC_CHANNEL_OPEN : PYNQ_ECC_ENGINE_FAULT;
}

/* An emulator has the path of the engine's file after the core's window. */
static bool find_behind(pynq_ecc_window* window, pynq_ecc_engine* engine, pynq_ecc_reason* reason) {
  if (!pynq_ecc_window_is_intact(window, reason)) return false;
  *engine = (pynq_ecc_engine){PYNQ_ECC_CIPHER_DEVICE_PATH, window->backend};
  if (window->manager >= 0) return true;
  memset(engine->path, 0, sizeof engine->path);
  return pread(window->descriptor, engine->path, sizeof engine->path - 1, PYNQ_ECC_WINDOW_BYTES) >
             0 ||
         pynq_ecc_fail(reason, "this emulator has only the core");
}

static bool find(pynq_ecc_device* core, pynq_ecc_engine* engine, pynq_ecc_reason* reason) {
  pynq_ecc_countdown countdown = pynq_ecc_count_down(core->lock_wait);
  if (!pynq_ecc_lock_threads(&core->threads, &countdown, reason)) return false;
  const bool found = find_behind(&core->window, engine, reason);
  pynq_ecc_unlock_threads(&core->threads);
  return found;
}

pynq_ecc_opening pynq_ecc_open_channel(pynq_ecc_channel* channel, pynq_ecc_device* core,
                                       pynq_ecc_patience patience, pynq_ecc_reason* reason) {
  pynq_ecc_engine engine;
  if (!find(core, &engine, reason)) return PYNQ_ECC_NO_ENGINE;
  const int64_t deadline = engine.backend->deadline;
  pynq_ecc_channel fresh = {.backend = engine.backend,
                            .patience = deadline / (patience == PYNQ_ECC_PROBE ? PROBE_SHARE : 1)};
  const pynq_ecc_opening opening = open_at(&fresh, &engine, reason);
  if (opening != PYNQ_ECC_CHANNEL_OPEN) {
    leave(&fresh);
    return opening;
  }
  leave(channel);
  *channel = fresh;
  channel->port.context = channel;
  channel->patience = deadline;
  channel->tenure->turn = 2 * channel->port.ring.count;
  channel->tenure->holder = getpid();
  return opening;
}

/* A pid is only a hint. It is the turn that keeps two processes from using one channel. */
bool pynq_ecc_adopt_channel(pynq_ecc_channel* channel) {
  pynq_ecc_tenure* const tenure = channel->tenure;
  if (tenure == NULL) return false;
  pid_t holder = tenure->holder;
  if (kill(holder, 0) == 0 || errno != ESRCH) return false;
  const uint32_t turn = tenure->turn;
  if (turn % 2 != 0 || !atomic_compare_exchange_strong(&tenure->holder, &holder, getpid())) {
    return false;
  }
  channel->port.ring.count = turn / 2;
  /* It may have been suspended at the fork, and taken back since. */
  channel->timed_out = false;
  channel->suspended_by = 0;
  channel->patience = channel->backend->deadline;
  return true;
}

bool pynq_ecc_run_packet(pynq_ecc_channel* channel, const pynq_ecc_packet* packet,
                         pynq_ecc_completion* completion) {
  _Atomic uint32_t* const turn = &channel->tenure->turn;
  uint32_t expected = 2 * channel->port.ring.count;
  if (!atomic_compare_exchange_strong(turn, &expected, expected + 1)) return false;
  *completion = pynq_ecc_exchange_packet(&channel->port, packet);
  if (!channel->timed_out) atomic_store_explicit(turn, expected + 2, memory_order_release);
  return true;
}

void pynq_ecc_suspend_channel(pynq_ecc_channel* channel) {
  uint32_t idle = 2 * channel->port.ring.count;
  if (channel->timed_out ||
      atomic_compare_exchange_strong(&channel->tenure->turn, &idle, idle + 1)) {
    channel->suspended_by = getpid();
  }
}

bool pynq_ecc_resume_channel(pynq_ecc_channel* channel) {
  pynq_ecc_port* const port = &channel->port;
  if (channel->suspended_by != getpid() ||
      !pynq_ecc_is_complete(pynq_ecc_slot_of(&port->ring, port->ring.count - 1))) {
    return false;
  }
  /* A late engine has written after the packet's own wipe. */
  memset(port->memory + PYNQ_ECC_RING_BYTES, 0,
         PYNQ_ECC_CIPHER_CHANNEL_BYTES - PYNQ_ECC_RING_BYTES);
  channel->timed_out = false;
  channel->patience = channel->backend->deadline / PROBE_SHARE;
  if (!pynq_ecc_passes_packet_test(port)) return false;
  channel->patience = channel->backend->deadline;
  channel->suspended_by = 0;
  channel->tenure->turn = 2 * port->ring.count;
  return true;
}
