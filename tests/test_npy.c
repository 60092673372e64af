// The reader of .npy files, on bytes written out by hand.
#include "support.h"
#include "whole_npy.h"

static struct file make(int version, const char *type, const char *order, const char *shape, const char *data,
                        size_t size) {
  const char *header = format("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }  \n", type, order, shape);
  struct text bytes = {.arena = ARENA};
  text_add(&bytes, "\x93NUMPY");
  text_add_bytes(&bytes, (char[]){(char)version, 0, (char)strlen(header), 0, 0, 0}, version == 1 ? 4 : 6);
  text_add(&bytes, header);
  text_add_bytes(&bytes, data, size);
  return (struct file){"x.npy", arena_copy(ARENA, bytes.bytes, bytes.length), bytes.length};
}

static struct whole_npy parse(struct file file) {
  struct whole_npy array;
  if (!npy_parse(&context, &file, &array))
    fail_with("the file was refused");
  return array;
}

static void refuse(struct file file, const char *message) {
  struct whole_npy array;
  context.messages = (struct text){.arena = ARENA};
  assert_false(npy_parse(&context, &file, &array));
  assert_contains(text_string(&context.messages), "x.npy");
  assert_contains(text_string(&context.messages), message);
}

DEFINE_TEST(every_type_and_byte_order) {
  static const struct {
    const char *type, *data;
    double value;
  } cases[] = {
      {"<f8", "\0\0\0\0\0\0\x04\xc0", -2.5},
      {">f8", "\xc0\x04\0\0\0\0\0\0", -2.5},
      {"<f4", "\0\0\x20\xc0", -2.5},
      {">f4", "\xc0\x20\0\0", -2.5},
      {"<f2", "\0\xc1", -2.5},
      {"<f2", "\x01\0", 0x1p-24},
      {"|i1", "\xfe", -2},
      {"|u1", "\xfe", 254},
      {">i2", "\xff\0", -256},
      {"<u4", "\0\0\0\x80", 0x1p31},
      {"<i8", "\0\0\0\0\0\0\0\x80", -0x1p63},
      {"<i8", "\xfd\xff\xff\xff\xff\xff\xff\xff", -3},
      {"|b1", "\x01", 1},
  };
  for (int n = 0; n < COUNT_OF(cases); n++)
    assert_true(parse(make(1 + n % 3, cases[n].type, "False", "()", cases[n].data, (size_t)(cases[n].type[2] - '0')))
                    .values[0] == cases[n].value);
}

DEFINE_TEST(fortran_order) {
  const struct whole_npy array = parse(make(1, "|u1", "True", "(2, 3, 2)", "\0\6\2\10\4\12\1\7\3\11\5\13", 12));
  for (int n = 0; n < 12; n++)
    assert_true(array.values[n] == n);
}

DEFINE_TEST(what_is_written_reads_back) {
  const struct whole_npy array = {2, {1, 3}, (double[]){0.1, -0.0, 1e300}};
  const struct file file = npy_format(ARENA, "x.npy", &array, false);
  assert_int_equal(file.size % 64, 3 * sizeof(double));
  assert_memory_equal(parse(file).values, array.values, 3 * sizeof(double));
  assert_true(parse(npy_format(ARENA, "x.npy", &array, true)).values[0] == 0.1F);
}

DEFINE_TEST(damage_is_named) {
  refuse((struct file){"x.npy", "1.0, 2.0, 3.0, 4.0", 18}, "not a .npy file");
  refuse(make(4, "|u1", "False", "()", "a", 1), "format 4");
  refuse(make(1, "<c16", "False", "()", "", 0), "holds '<c16'");
  refuse(make(1, "|O", "False", "()", "", 0), "floats or integers");
  refuse(make(1, "<f8", "False", "(2,)", "12345678", 8),
         "truncated: its shape (2,) needs 16 bytes of data, but it has 8");
  refuse(make(1, "|u1", "False", "(2,)", "123", 3), "too long");
  refuse(make(1, "<f8", "False", "(-1,)", "", 0), "damaged header");
  refuse(make(1, "<f8", "False", "(4294967296, 4294967296)", "", 0), "damaged header");
  const struct file whole = make(2, "<f4", "False", "(2,)", "12345678", 8);
  for (size_t size = 0; size < whole.size; size++)
    refuse((struct file){"x.npy", arena_copy(ARENA, whole.bytes, size), size}, "");
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(every_type_and_byte_order), TEST(fortran_order),
                                     TEST(what_is_written_reads_back), TEST(damage_is_named)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
