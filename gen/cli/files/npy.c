#include "cli/files/npy.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_LENGTH = sizeof MAGIC - 1, ALIGNMENT = 64, LONGEST_HEADER = 1 << 17 };

long long npy_size(const struct npy *array) {
  long long size = 1;
  for (int axis = 0; axis < array->rank; axis++)
    size *= array->shape[axis];
  return size;
}

const char *npy_shape_text(struct arena *arena, const struct npy *array) {
  struct text text = {.arena = arena};
  for (int axis = 0; axis < array->rank; axis++)
    text_printf(&text, "%s%lld", axis ? ", " : "", array->shape[axis]);
  return arena_printf(arena, "(%s%s)", text_string(&text), array->rank == 1 ? "," : "");
}

// The header is a Python dictionary. This returns the start of a key's value, or "" if the key is absent.
static const char *find_value(const char *header, const char *key) {
  const char *at = strstr(header, key);
  return at ? at + strlen(key) + strspn(at + strlen(key), "'\" \t:") : "";
}

static bool parse_type(const char *type, struct npy_encoding *encoding) {
  if (!type[0] || !strchr("<>|=", type[0]) || !type[1])
    return false;
  char *end;
  const long size = strtol(type + 2, &end, 10);
  encoding->kind = type[1];
  encoding->size = size > 0 && size <= 8 ? (int)size : 0;
  encoding->big_endian = type[0] == '>' || (type[0] == '=' && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
  const bool is_float = type[1] == 'f' && size != 1, is_integer = type[1] == 'i' || type[1] == 'u';
  return (*end == '\'' || *end == '"') && (size == 1 || size == 2 || size == 4 || size == 8) &&
         (is_float || is_integer || (type[1] == 'b' && size == 1));
}

static bool parse_shape(const char *at, struct npy *array) {
  if (*at != '(')
    return false;
  double size = 1;
  for (at += 1 + strspn(at + 1, " "); *at != ')'; at += strspn(at, "L, ")) {
    if (!is_digit(*at) || array->rank == NPY_MOST_AXES)
      return false;
    char *end;
    array->shape[array->rank] = strtoll(at, &end, 10);
    size *= fmax((double)array->shape[array->rank++], 1);
    at = end;
  }
  return size < 0x1p56;
}

static uint64_t read_unsigned(const char *bytes, int size, bool big_endian) {
  uint64_t bits = 0;
  for (int n = 0; n < size; n++)
    bits = bits << 8 | (unsigned char)bytes[big_endian ? n : size - 1 - n];
  return bits;
}

static double from_half(uint64_t bits) {
  const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
  const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                      : exponent     ? ldexp(fraction + 1024, exponent - 25)
                                     : ldexp(fraction, -24);
  return bits >> 15 ? -size : size;
}

static double decode(const char *bytes, struct npy_encoding encoding) {
  const uint64_t bits = read_unsigned(bytes, encoding.size, encoding.big_endian);
  if (encoding.kind != 'f') {
    const uint64_t sign = encoding.kind == 'i' ? UINT64_C(1) << (8 * encoding.size - 1) : 0;
    return bits & sign ? -(double)(2 * sign - bits) : (double)bits;
  }
  const union {
    uint64_t bits;
    double value;
  } wide = {bits};
  const union {
    uint32_t bits;
    float value;
  } narrow = {(uint32_t)bits};
  return encoding.size == 8 ? wide.value : encoding.size == 4 ? narrow.value : from_half(bits);
}

// `file` holds only the start of the file, whose whole length is `size`.
static bool parse_header(struct context *context, const struct file *file, size_t size, struct npy *array,
                         struct npy_encoding *encoding) {
  struct arena *arena = &context->arena;
  const char *bytes = file->bytes, *fix = "write it again with numpy.save";
  *array = (struct npy){0};
  if (file->size < MAGIC_LENGTH + 6 || memcmp(bytes, MAGIC, MAGIC_LENGTH) != 0)
    return report_error(context, NULL, fix, "%s is not a .npy file, or is cut short", file->path);
  const int version = (unsigned char)bytes[MAGIC_LENGTH], length_size = version == 1 ? 2 : 4;
  if (version < 1 || version > 3)
    return report_error(context, NULL, fix, "%s has format %d; 1 to 3 are known", file->path, version);
  const size_t start = MAGIC_LENGTH + 2 + (size_t)length_size,
               length = read_unsigned(bytes + MAGIC_LENGTH + 2, length_size, false);
  if (length > file->size - start)
    return report_error(context, NULL, fix, "%s is truncated: it ends inside its header", file->path);

  const char *header = arena_string(arena, bytes + start, length);
  const char *type = find_value(header, "descr"), *order = find_value(header, "fortran_order");
  *encoding = (struct npy_encoding){.fortran_order = starts_with(order, "True"), .start = start + length};
  if (!parse_shape(find_value(header, "shape"), array) || !*type ||
      (!encoding->fortran_order && !starts_with(order, "False")))
    return report_error(context, NULL, fix, "%s has a damaged header, or more than %d axes", file->path, NPY_MOST_AXES);
  if (!parse_type(type, encoding))
    return report_error(context, NULL, "convert it with astype(float)",
                        "%s holds %s, but floats or integers of up to 64 bits were expected", file->path,
                        *type == '[' ? "records"
                                     : arena_printf(arena, "'%.*s'", min_int((int)strcspn(type, "'\""), 20), type));
  const size_t found = size - encoding->start, expected = (size_t)npy_size(array) * (size_t)encoding->size;
  if (found != expected)
    return report_error(context, NULL, fix, "%s is %s: its shape %s needs %zu bytes of data, but it has %zu",
                        file->path, found < expected ? "truncated" : "too long", npy_shape_text(arena, array), expected,
                        found);
  return true;
}

bool npy_read_header(struct context *context, const char *path, struct npy *array, struct npy_encoding *encoding) {
  struct stat status = {0};
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return report_failure(context, "cannot read %s: it is not an ordinary file", path);
  FILE *stream = fopen(path, "rb");
  if (!stream)
    return report_failure(context, "cannot read %s: %s", path, strerror(errno));
  char bytes[LONGEST_HEADER];
  const struct file start = {path, bytes, fread(bytes, 1, sizeof bytes, stream)};
  fclose(stream);
  return parse_header(context, &start, (size_t)status.st_size, array, encoding);
}

// No encoding is wider than a double, so the values are decoded in place, from the last to the first.
bool npy_read_values(struct context *context, const char *path, struct npy_encoding encoding, long long first,
                     long long count, double *values) {
  errno = 0;
  FILE *stream = fopen(path, "rb");
  const bool ok = stream && fseeko(stream, (off_t)encoding.start + first * encoding.size, SEEK_SET) == 0 &&
                  fread(values, (size_t)encoding.size, (size_t)count, stream) == (size_t)count;
  if (!ok)
    report_failure(context, "cannot read %s: %s", path, errno ? strerror(errno) : "it has become shorter");
  if (stream)
    fclose(stream);
  for (long long n = count - 1; ok && n >= 0; n--)
    values[n] = decode((const char *)values + n * encoding.size, encoding);
  return ok;
}

struct text npy_header(struct arena *arena, const struct npy *array, td_precision type) {
  static const char *const codes[] = {[TD_F64] = "f8", [TD_F32] = "f4", [TD_I32] = "i4", [TD_U8] = "u1"};
  const char *order = type == TD_U8 ? "|" : __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? ">" : "<";
  struct text words = {.arena = arena}, header = {.arena = arena};
  text_printf(&words, "{'descr': '%s%s', 'fortran_order': False, 'shape': %s, }", order, codes[type],
              npy_shape_text(arena, array));
  text_printf(&words, "%*s\n", (int)(ALIGNMENT - 1 - (MAGIC_LENGTH + 4 + words.length) % ALIGNMENT), "");
  text_add(&header, MAGIC);
  text_add_bytes(&header, (const char[]){1, 0, (char)words.length, (char)(words.length >> 8)}, 4);
  text_add(&header, words.bytes);
  return header;
}
