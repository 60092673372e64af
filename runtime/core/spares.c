// Scratch in host memory, for kernels on the CPU. Each thread keeps the blocks that it returns as spares, so that a
// later call takes no lock and meets no page fault. A thread never keeps more blocks than it once used at the same
// time.
#include "core/internal.h"

#include <pthread.h>
#include <stdlib.h>

enum { ALIGNMENT = 64 };

struct block {
  struct block *next;
  size_t bytes;
  _Alignas(ALIGNMENT) char memory[];
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key; // holds each thread's list of spare blocks
static bool has_key;

static void free_blocks(void *first) {
  for (struct block *block = first, *next; block; block = next) {
    next = block->next;
    free(block);
  }
}

static void create_key(void) { has_key = pthread_key_create(&key, free_blocks) == 0; }

// A thread that ends after the library has been unloaded must not call into it.
__attribute__((destructor)) static void delete_key(void) {
  if (has_key)
    pthread_key_delete(key);
  has_key = false;
}

// Takes the thread's list of spare blocks away, until put_back returns it.
static struct block *remove_spares(void) {
  pthread_once(&once, create_key);
  struct block *const first = has_key ? pthread_getspecific(key) : NULL;
  if (first)
    pthread_setspecific(key, NULL);
  return first;
}

static void put_back(struct block *first) {
  if (!has_key || pthread_setspecific(key, first) != 0)
    free_blocks(first);
}

// The spares are in order of size. If none is large enough, the largest makes way for a new one.
void *td_spare_take(size_t bytes) {
  struct block *first = remove_spares(), **link = &first;
  while (*link && (*link)->bytes < bytes && (*link)->next)
    link = &(*link)->next;
  struct block *block = *link;
  *link = block ? block->next : NULL;
  put_back(first);
  if (block && block->bytes >= bytes)
    return block->memory;
  free(block);
  block = aligned_alloc(ALIGNMENT, sizeof *block + (bytes / ALIGNMENT + 1) * ALIGNMENT);
  if (!block)
    return NULL;
  block->bytes = bytes;
  return block->memory;
}

void td_spare_return(void *memory) {
  if (!memory)
    return;
  struct block *const block = (struct block *)((char *)memory - offsetof(struct block, memory));
  struct block *first = remove_spares(), **link = &first;
  while (*link && (*link)->bytes < block->bytes)
    link = &(*link)->next;
  block->next = *link;
  *link = block;
  put_back(first);
}

void td_spares_free(void) { free_blocks(remove_spares()); }
