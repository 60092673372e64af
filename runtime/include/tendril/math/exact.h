// Reductions over the domain that give the same bits in any order, on the GPU and the CPU alike. Generated code
// includes device.cuh or cpu.h, which define TD_ANYWHERE.
//
// A sum is kept as a fixed-point number that is wide enough for every double. Each digit has 27 bits but is stored in a
// word of 64, so 2^36 numbers can be added before the carries must be propagated. The sum is rounded once, at the end.
#ifndef TENDRIL_EXACT_H
#define TENDRIL_EXACT_H

#include <tendril/kernel.h>
#include <tendril/math/stored.h>

enum { TD_DIGIT_BITS = 27, TD_DIGITS = 82, TD_INFINITIES = TD_DIGITS, TD_NEGATIVE_INFINITIES, TD_NANS, TD_WORDS = 88 };

// The accumulator of a reduction. It is empty when all its words are 0. A sum uses the digits, and counts infinities
// and NaNs in the words after them. A minimum or a maximum keeps the greatest td_key_of in the first word.
typedef struct td_total {
  unsigned long long words[TD_WORDS];
} td_total;

// An output of a call that is a reduction. It has several accumulators, called shares, so that threads seldom wait for
// each other. They are merged at the end.
typedef struct td_total_output {
  td_fold fold;
  const td_field *field;
  td_total *shares;
} td_total_output;

// A sum that keeps some axes, such as a mean profile, has a bin for each point of its output, with x varying slowest.
// The shares of a bin are consecutive.
typedef struct td_bins {
  td_total *shares;
  int stride[3]; // in bins; 0 along an axis of one point
  int share_count;
} td_bins;

enum { TD_SHARES_OF_BINS = 1 << 14 }; // the more bins there are, the fewer shares each has

static inline size_t td_bin_count(const td_field *field) {
  return (size_t)field->extent[0] * (size_t)field->extent[1] * (size_t)field->extent[2];
}

// The number of shares for each bin of an output. `most` is the number that an output with a single bin gets.
static inline size_t td_share_count(const td_field *field, size_t most) {
  const size_t room = td_bin_count(field) > 1 ? TD_SHARES_OF_BINS / td_bin_count(field) : most;
  return room > most ? most : room ? room : 1;
}

// Returns the bytes that the outputs' shares need. If `memory` is not NULL, it also gives each output its part.
static inline size_t td_place_shares(td_total_output *outputs, int count, size_t most, void *memory) {
  size_t placed = 0;
  for (int n = 0; n < count; n++) {
    outputs[n].shares = memory ? (td_total *)memory + placed : NULL;
    placed += td_bin_count(outputs[n].field) * td_share_count(outputs[n].field, most);
  }
  return (placed ? placed : 1) * sizeof(td_total);
}

static inline td_bins td_bins_with(const td_total_output *output, size_t most) {
  const int64_t *extent = output->field->extent;
  const td_bins bins = {
      output->shares,
      {extent[0] > 1 ? (int)(extent[1] * extent[2]) : 0, extent[1] > 1 ? (int)extent[2] : 0, extent[2] > 1},
      (int)td_share_count(output->field, most)};
  return bins;
}

TD_ANYWHERE int td_bin(td_bins bins, int i, int j, int k) {
  return i * bins.stride[0] + j * bins.stride[1] + k * bins.stride[2];
}

TD_ANYWHERE char *td_element_at(const td_field *field, int64_t offset) {
  return (char *)field->data + offset * (field->precision == TD_F64 ? 8 : field->precision == TD_U8 ? 1 : 4);
}

// The address in the output field at which a bin's sum is stored.
TD_ANYWHERE void *td_place_of_bin(const td_field *field, int64_t bin) {
  const int64_t column = bin / field->extent[2];
  return td_element_at(field, column / field->extent[1] * field->stride[0] +
                                  column % field->extent[1] * field->stride[1] +
                                  bin % field->extent[2] * field->stride[2]);
}

// A launch that computes into the halo sees its fields grown by `low` and `high` points along an axis. This returns a
// field as it was before that.
static inline td_field td_shrunk(td_field field, const td_call *call, int axis, int low, int high) {
  if (!call->empty) {
    field.data = td_element_at(&field, low * field.stride[axis]);
    field.extent[axis] -= low + high;
  }
  return field;
}

// The digits of a number: what it adds to three consecutive words of a sum, in two's complement.
typedef struct td_addend {
  int first;
  unsigned long long words[3];
} td_addend;

TD_ANYWHERE unsigned long long td_bits_of(double number) {
  unsigned long long bits;
  memcpy(&bits, &number, sizeof bits);
  return bits;
}

TD_ANYWHERE td_addend td_addend_of(double number) {
  const unsigned long long bits = td_bits_of(number), fraction = bits & ((1ULL << 52) - 1);
  const unsigned long long mask = (1ULL << TD_DIGIT_BITS) - 1, sign = bits >> 63 ? ~0ULL : 1;
  const int exponent = (int)(bits >> 52 & 0x7ff), lowest_bit = exponent ? exponent - 1 : 0;
  if (exponent == 0x7ff) {
    const td_addend special = {fraction ? TD_NANS : bits >> 63 ? TD_NEGATIVE_INFINITIES : TD_INFINITIES, {1, 0, 0}};
    return special;
  }
  const unsigned long long mantissa = exponent ? fraction | 1ULL << 52 : fraction;
  const int shift = lowest_bit % TD_DIGIT_BITS;
  const unsigned long long upper = mantissa >> (TD_DIGIT_BITS - shift);
  const td_addend addend = {
      lowest_bit / TD_DIGIT_BITS,
      {sign * (mantissa << shift & mask), sign * (upper & mask), sign * (upper >> TD_DIGIT_BITS)}};
  return addend;
}

// Maps a number to an integer key, so that the wanted extreme has the greatest key. -0 counts as less than 0, and a NaN
// has the greatest key of all.
TD_ANYWHERE unsigned long long td_key_of(td_fold fold, double number) {
  const unsigned long long bits = td_bits_of(fold == TD_MIN ? -number : number);
  return number != number ? ~0ULL : bits >> 63 ? ~bits : bits | 1ULL << 63;
}

TD_ANYWHERE unsigned long long td_merge_words(td_fold fold, unsigned long long a, unsigned long long b) {
  return fold == TD_SUM ? a + b : a > b ? a : b;
}

TD_ANYWHERE double td_extreme_of(td_fold fold, unsigned long long key) {
  const unsigned long long bits = key >> 63 ? key ^ 1ULL << 63 : ~key;
  double number = -(double)INFINITY;
  if (key)
    memcpy(&number, &bits, sizeof number);
  return key == ~0ULL ? (double)NAN : fold == TD_MIN ? -number : number;
}

// Multiplies a sum by the sign and propagates the carries, so that each digit is in range. Returns whether the result
// is negative.
TD_ANYWHERE bool td_carry(td_total *total, long long sign) {
  long long carry = 0;
  for (int n = 0; n < TD_DIGITS; n++) {
    const long long word = sign * (long long)total->words[n] + carry;
    const long long digit = n == TD_DIGITS - 1 ? word : word & ((1LL << TD_DIGIT_BITS) - 1);
    total->words[n] = (unsigned long long)digit;
    carry = (word - digit) / (1LL << TD_DIGIT_BITS);
  }
  return (long long)total->words[TD_DIGITS - 1] < 0;
}

// Returns the sum as a double. It converts the leading bits, with the last one set if any lower bit is set (a sticky
// bit), which rounds as the whole sum would.
TD_ANYWHERE double td_rounded_sum(td_total *total, bool single) {
  const unsigned long long *words = total->words;
  if (words[TD_NANS] || words[TD_INFINITIES] || words[TD_NEGATIVE_INFINITIES])
    return words[TD_NANS] || (words[TD_INFINITIES] && words[TD_NEGATIVE_INFINITIES]) ? (double)NAN
           : words[TD_INFINITIES]                                                    ? (double)INFINITY
                                                                                     : -(double)INFINITY;
  const bool negative = td_carry(total, 1);
  if (negative)
    td_carry(total, -1);
  unsigned long long leading = 0;
  int bit = TD_DIGITS * TD_DIGIT_BITS;
  while (bit > 0 && !words[bit / TD_DIGIT_BITS - 1])
    bit -= TD_DIGIT_BITS;
  for (; bit > 0 && !(leading >> (single ? 40 : 62)); bit--)
    leading = leading << 1 | (words[(bit - 1) / TD_DIGIT_BITS] >> (bit - 1) % TD_DIGIT_BITS & 1);
  for (int n = 0; n <= bit / TD_DIGIT_BITS; n++)
    leading |= (n < bit / TD_DIGIT_BITS ? words[n] : words[n] & ((1ULL << bit % TD_DIGIT_BITS) - 1)) != 0;
  const double magnitude = ldexp((double)leading, bit - 1074);
  return negative ? -magnitude : magnitude;
}

// Rounds a total to the kernel's precision, and stores the result as the given type. This changes the total's words.
TD_ANYWHERE void td_write_total(td_total *total, td_fold fold, td_precision precision, td_precision type, void *to) {
  const double result =
      fold == TD_SUM ? td_rounded_sum(total, precision == TD_F32) : td_extreme_of(fold, total->words[0]);
  td_write_number(type, to, precision == TD_F32 ? (double)(float)result : result);
}

#endif
