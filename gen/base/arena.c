#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Under AddressSanitizer every allocation gets a block of its own, so that the sanitizer sees overruns.
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_BYTES = 4 };
#else
enum { BLOCK_BYTES = 1 << 16 };
#endif

struct arena_block {
  struct arena_block *previous;
  max_align_t data[];
};

void *arena_alloc_alone(struct arena *arena, size_t count, size_t size) {
  const bool possible = size == 0 || count < PTRDIFF_MAX / 2 / size;
  struct arena_block *block = possible ? calloc(1, sizeof *block + count * size) : NULL;
  if (!block) {
    fputs("tendril: error: out of memory\n", stderr);
    exit(1);
  }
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
    free(block);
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
