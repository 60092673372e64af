// Lua's hooks run only between instructions, so they cannot stop a single library call that never returns, such as a
// pattern that backtracks. A timer can. Such a call only computes, or allocates through our allocator, so it is safe to
// jump out of.
#include "script/state.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Thread_local sigjmp_buf escape;
static _Thread_local volatile sig_atomic_t is_held;

void hold_watchdog(bool holds) { is_held = holds; }

static void bark(int signal_number) {
  (void)signal_number;
  if (!is_held)
    siglongjmp(escape, 1); // NOLINT(bugprone-signal-handler)
}

int watched_pcall(lua_State *L, int seconds) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
  event._sigev_un._tid = (pid_t)syscall(SYS_gettid); // glibc has gettid only from 2.30
  struct sigaction earlier;
  timer_t timer;
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
    return lua_pcall(L, 0, 0, 1);
  sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = bark}, &earlier);
  volatile int result = CALL_HUNG;
  if (sigsetjmp(escape, true) == 0) {
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds, .it_interval.tv_nsec = 10000000}, NULL);
    result = lua_pcall(L, 0, 0, 1);
  }
  timer_delete(timer);
  sigaction(SIGVTALRM, &earlier, NULL);
  return result;
}
