#include "run/fence.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

// A stray index along the slowest axis lands whole planes away, and a small array may be a single plane. So a fence is
// many times as wide as its array. It takes addresses, but no memory.
static size_t fence_width(size_t array_bytes) {
  const size_t least = 1 << 20, most = 256 << 20, times = 32;
  return array_bytes < most / times ? least + times * array_bytes : most;
}

static size_t whole_pages(size_t bytes) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  return (bytes + page - 1) / page * page;
}

void *enclose(struct arena *arena, struct enclosures *enclosures, const char *name, size_t bytes, enum fenced_end end) {
  const size_t fence = whole_pages(fence_width(bytes)), inside = whole_pages(bytes), total = inside + 2 * fence;
  char *mapping = mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    return NULL;
  char *array = mapping + fence + (end == FENCED_END ? inside - bytes : 0);
  PUSH(arena, enclosures, (struct enclosure){name, array, mapping, bytes, total});
  return mprotect(mapping + fence, inside, PROT_READ | PROT_WRITE) == 0 ? array : NULL;
}

void release_enclosures(struct enclosures *enclosures) {
  for (int n = 0; n < enclosures->count; n++)
    munmap(enclosures->items[n].mapping, enclosures->items[n].mapping_bytes);
  enclosures->count = 0;
}

// A signal handler takes no argument of ours, so this is global.
static struct {
  const struct enclosures *enclosures;
  struct sigaction earlier;
  _Atomic(char *) first_address;
} watch;

static const struct enclosure *enclosure_around(const char *address) {
  for (int n = 0; n < watch.enclosures->count; n++) {
    const struct enclosure *enclosure = &watch.enclosures->items[n];
    if ((uintptr_t)address - (uintptr_t)enclosure->mapping < enclosure->mapping_bytes)
      return enclosure;
  }
  return NULL;
}

// When the handler returns, the access is tried again. It then finds the fence open, or else goes to the earlier
// handler.
static void on_fault(int signal_number, siginfo_t *fault, void *registers) {
  (void)registers;
  const struct enclosure *enclosure = enclosure_around(fault->si_addr);
  char *none = NULL;
  if (enclosure && mprotect(enclosure->mapping, enclosure->mapping_bytes, PROT_READ | PROT_WRITE) == 0)
    atomic_compare_exchange_strong(&watch.first_address, &none, fault->si_addr);
  else
    sigaction(signal_number, &watch.earlier, NULL);
}

void start_watch(const struct enclosures *enclosures) {
  watch.enclosures = enclosures;
  watch.first_address = NULL;
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, &watch.earlier);
}

struct stray end_watch(void) {
  sigaction(SIGSEGV, &watch.earlier, NULL);
  const char *address = watch.first_address;
  const struct enclosure *enclosure = address ? enclosure_around(address) : NULL;
  return (struct stray){enclosure, enclosure ? address - enclosure->array : 0};
}
