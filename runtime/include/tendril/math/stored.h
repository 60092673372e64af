// The conversions between a kernel's numbers and the types in which fields are stored, for the GPU and the CPU alike.
// Generated code includes device.cuh or cpu.h, which define TD_ANYWHERE.
#ifndef TENDRIL_STORED_H
#define TENDRIL_STORED_H

// The range of each type: a number rounds to a finite value of the type if FROM <= number < BELOW.
#define TD_F32_FROM (-0x1.fffffefffffffp127)
#define TD_F32_BELOW 0x1.ffffffp127
#define TD_I32_FROM (-2147483648.5)
#define TD_I32_BELOW 2147483647.5
#define TD_U8_FROM (-0.5)
#define TD_U8_BELOW 255.5

// To nearest, with ties to even. A NaN, or a number out of range, gives -2^31 or 255. Those for float end in f.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_TO_INTEGERS(real, f)                                                                                        \
  TD_ANYWHERE int32_t td_to_i32##f(real number) {                                                                      \
    return (int32_t)rint##f(fabs##f(number) < (real)TD_I32_BELOW ? number : (real)INT32_MIN);                          \
  }                                                                                                                    \
  TD_ANYWHERE uint8_t td_to_u8##f(real number) {                                                                       \
    const bool fits = (number >= (real)TD_U8_FROM) & (number < (real)TD_U8_BELOW);                                     \
    return (uint8_t)(int32_t)rint##f(fits ? number : (real)UINT8_MAX);                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)
TD_TO_INTEGERS(double, )
TD_TO_INTEGERS(float, f)

// The range of a type other than TD_F64.
TD_ANYWHERE double td_range_from(td_precision type) {
  return type == TD_F32 ? TD_F32_FROM : type == TD_I32 ? TD_I32_FROM : TD_U8_FROM;
}
TD_ANYWHERE double td_range_below(td_precision type) {
  return type == TD_F32 ? TD_F32_BELOW : type == TD_I32 ? TD_I32_BELOW : TD_U8_BELOW;
}

// A double holds every value of the four types, so a conversion by way of a double rounds only once.
TD_ANYWHERE double td_read_number(td_precision type, const void *from) {
  return type == TD_F64   ? *(const double *)from
         : type == TD_F32 ? (double)*(const float *)from
         : type == TD_I32 ? (double)*(const int32_t *)from
                          : (double)*(const uint8_t *)from;
}

TD_ANYWHERE void td_write_number(td_precision type, void *to, double number) {
  if (type == TD_F64)
    *(double *)to = number;
  else if (type == TD_F32)
    *(float *)to = (float)number;
  else if (type == TD_I32)
    *(int32_t *)to = td_to_i32(number);
  else
    *(uint8_t *)to = td_to_u8(number);
}

#endif
