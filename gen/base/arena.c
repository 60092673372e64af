#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Under AddressSanitizer every allocation gets a block of its own, and no block is reused, so that the sanitizer sees
// overruns and uses after a release.
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_BYTES = 4, MOST_SPARES = 0 };
#else
enum { BLOCK_BYTES = 1 << 16, MOST_SPARES = 512 };
#endif

struct arena_block {
  struct arena_block *previous;
  size_t bytes;
  max_align_t data[];
};

// Released blocks of BLOCK_BYTES, which later arenas reuse. The planner fills and releases an arena for each plan that
// it tries, and malloc would give those pages back to the system each time.
static _Thread_local struct {
  struct arena_block *latest;
  int count;
} spares;

// Returns a zeroed block, or NULL.
static struct arena_block *take_block(size_t bytes) {
  struct arena_block *block = bytes == BLOCK_BYTES ? spares.latest : NULL;
  if (!block)
    return calloc(1, sizeof *block + bytes);
  spares.latest = block->previous;
  spares.count--;
  return memset(block, 0, sizeof *block + bytes);
}

static void return_block(struct arena_block *block) {
  if (block->bytes != BLOCK_BYTES || spares.count == MOST_SPARES) {
    free(block);
    return;
  }
  block->previous = spares.latest;
  spares.latest = block;
  spares.count++;
}

void *arena_alloc_alone(struct arena *arena, size_t count, size_t size) {
  const bool possible = size == 0 || count < PTRDIFF_MAX / 2 / size;
  struct arena_block *block = possible ? take_block(count * size) : NULL;
  if (!block) {
    fputs("tendril: error: out of memory\n", stderr);
    exit(1);
  }
  block->bytes = count * size;
  block->previous = arena->blocks;
  arena->blocks = block;
  arena->bytes += count * size;
  return block->data;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size) {
  if (count >= BLOCK_BYTES || size >= BLOCK_BYTES || count * size >= BLOCK_BYTES / 4)
    return arena_alloc_alone(arena, count, size);
  const size_t bytes = (count * size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  if (!arena->next || bytes > (size_t)(arena->end - arena->next)) {
    arena->next = arena_alloc_alone(arena, BLOCK_BYTES, 1);
    arena->end = arena->next + BLOCK_BYTES;
  }
  arena->next += bytes;
  return arena->next - bytes;
}

void arena_release(struct arena *arena) {
  for (struct arena_block *block = arena->blocks, *previous; block; block = previous) {
    previous = block->previous;
    return_block(block);
  }
  *arena = (struct arena){0};
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
  void *copy = arena_alloc(arena, size, 1);
  return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(struct arena *arena, const char *start, size_t length) {
  return memcpy(NEW(arena, char, length + 1), start, length);
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  const size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
  va_end(again);
  char *string = NEW(arena, char, size);
  vsnprintf(string, size, format, arguments);
  return string;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *string = arena_vprintf(arena, format, arguments);
  va_end(arguments);
  return string;
}

void *arena_make_room(struct arena *arena, void *items, int count, int *capacity, size_t size) {
  if (count < *capacity)
    return items;
  *capacity = count ? 2 * count : 2;
  void *larger = arena_alloc(arena, (size_t)*capacity, size);
  return count ? memcpy(larger, items, (size_t)count * size) : larger;
}
