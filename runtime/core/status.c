// Status codes, the release, and the message of each thread's latest failure.
#include "core/internal.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local struct td_failure latest;

td_status td_fail(td_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(latest.message, sizeof latest.message, format, arguments);
  va_end(arguments);
  latest.names_rank = false;
  return latest.status = status;
}

struct td_failure *td_last_failure(void) {
  return &latest;
}

const char *td_last_error(void) { return latest.message; }

const char *td_version(void) { return TENDRIL_VERSION; }

const char *td_status_name(td_status status) {
  static const char *const names[] = {
      [TD_OK] = "success",
      [TD_ERROR_ARGUMENT] = "invalid argument",
      [TD_ERROR_GRID] = "unsuitable grid",
      [TD_ERROR_SHAPE] = "wrong shape",
      [TD_ERROR_PRECISION] = "wrong precision",
      [TD_ERROR_LAYOUT] = "wrong layout",
      [TD_ERROR_MEMORY_SPACE] = "wrong memory space",
      [TD_ERROR_OVERLAP] = "overlapping output",
      [TD_ERROR_OUT_OF_MEMORY] = "out of memory",
      [TD_ERROR_NO_DEVICE] = "no GPU",
      [TD_ERROR_DEVICE] = "GPU failure",
      [TD_ERROR_CHECK] = "failed check",
      [TD_ERROR_ARITHMETIC] = "inexact arithmetic",
      [TD_ERROR_VERSION] = "wrong release",
      [TD_ERROR_RANKS] = "failure between ranks",
  };
  return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}
