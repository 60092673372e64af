// Limits the processor time of a script. A hook that counts instructions would halve Lua's speed, so a timer sets that
// hook now and then, for one instruction.
//
// Lua's hooks cannot stop a single library call that never returns, such as a pattern that backtracks. The timer jumps
// out of such a call. That is safe, since it only computes, or allocates through our allocator.
#include "script/state.h"

#include <lualib.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SECONDS_OF_GRACE = 1 };

static _Thread_local struct {
  sigjmp_buf escape;
  timer_t timer;
  lua_Hook hook;
  lua_State *main, *volatile running; // each coroutine has a hook of its own
  volatile double deadline;
  double excusable; // the seconds that `excuse` may still add to it
  volatile sig_atomic_t is_held;
  bool has_timer, is_late;
  lua_CFunction resume, close, wrap, call_wrapped; // Lua's own
} watchdog;

double seconds_worked(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void hold_watchdog(bool holds) { watchdog.is_held = holds; }
void extend_deadline(double seconds) { watchdog.deadline += seconds; }
void leave_at_most(double seconds) { watchdog.deadline = fmin(watchdog.deadline, seconds_worked() + seconds); }

void excuse(double seconds) {
  if ((watchdog.excusable -= seconds) > 0)
    extend_deadline(seconds);
}

bool has_timer(void) { return watchdog.has_timer; }

void let_tick(bool ticks) {
  const struct timespec period = {.tv_nsec = ticks ? 1000000000 / TICKS_A_SECOND : 0};
  if (watchdog.has_timer)
    timer_settime(watchdog.timer, 0, &(struct itimerspec){.it_value = period, .it_interval = period}, NULL);
}

// Lua allows this in the handler of a signal.
static void interrupt(lua_State *L) { lua_sethook(L, watchdog.hook, lua_gethookmask(L) | LUA_MASKCOUNT, 1); }

bool is_late(lua_State *L) {
  watchdog.is_late = watchdog.is_late || seconds_worked() > watchdog.deadline;
  if (watchdog.is_late)
    interrupt(L);
  return watchdog.is_late;
}

// NOLINTBEGIN(bugprone-signal-handler)
static void tick(int signal_number) {
  (void)signal_number;
  if (!watchdog.is_held && seconds_worked() > watchdog.deadline + SECONDS_OF_GRACE)
    siglongjmp(watchdog.escape, 1);
  if (!(lua_gethookmask(watchdog.main) & LUA_MASKCOUNT))
    interrupt(watchdog.main);
  if (!(lua_gethookmask(watchdog.running) & LUA_MASKCOUNT))
    interrupt(watchdog.running);
}
// NOLINTEND(bugprone-signal-handler)

int watched_pcall(lua_State *L, lua_Hook hook, int seconds) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
  event._sigev_un._tid = (pid_t)syscall(SYS_gettid); // glibc has gettid only from 2.30
  watchdog.hook = hook;
  watchdog.main = watchdog.running = L;
  watchdog.deadline = seconds_worked() + seconds;
  watchdog.excusable = 0.8 * seconds;
  watchdog.is_late = false;
  sigset_t blocked; // as the program that started us may have left it
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  watchdog.has_timer =
      !sigismember(&blocked, SIGVTALRM) && timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &watchdog.timer) == 0;
  if (!watchdog.has_timer)
    return lua_pcall(L, 0, 0, 1);
  struct sigaction earlier;
  sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, &earlier);
  volatile int result = CALL_HUNG;
  if (sigsetjmp(watchdog.escape, true) == 0) {
    let_tick(true);
    result = lua_pcall(L, 0, 0, 1);
  }
  timer_delete(watchdog.timer);
  watchdog.has_timer = false;
  sigaction(SIGVTALRM, &earlier, NULL);
  return result;
}

// Coroutines

// Pops a coroutine. The registry keeps it alive, since an error in a wrapped one skips the switch back.
static void switch_to(lua_State *L) {
  watchdog.running = lua_tothread(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &watchdog);
  if (watchdog.is_late)
    interrupt(watchdog.running);
}

// Runs Lua's own function in our frame, so that its errors and its limits stay as they are.
static int run_coroutine(lua_State *L, int coroutine, lua_CFunction run) {
  if (!lua_isthread(L, coroutine))
    return run(L);
  lua_pushvalue(L, coroutine);
  switch_to(L);
  const int results = run(L);
  luaL_checkstack(L, 1, NULL);
  lua_pushthread(L);
  switch_to(L);
  return results;
}

static int resume_coroutine(lua_State *L) { return run_coroutine(L, 1, watchdog.resume); }
static int close_coroutine(lua_State *L) { return run_coroutine(L, 1, watchdog.close); }
static int call_wrapped(lua_State *L) { return run_coroutine(L, lua_upvalueindex(1), watchdog.call_wrapped); }

// What Lua's own gives is a closure whose one upvalue is the coroutine.
static int wrap_coroutine(lua_State *L) {
  watchdog.wrap(L);
  watchdog.call_wrapped = lua_tocfunction(L, -1);
  lua_getupvalue(L, -1, 1);
  lua_pushcclosure(L, call_wrapped, 1);
  return 1;
}

static lua_CFunction replace_function(lua_State *L, const char *name, lua_CFunction ours) {
  lua_getfield(L, -1, name);
  const lua_CFunction own = lua_tocfunction(L, -1);
  lua_pushcfunction(L, ours);
  lua_setfield(L, -3, name);
  lua_pop(L, 1);
  return own;
}

int open_watched_coroutines(lua_State *L) {
  luaopen_coroutine(L);
  watchdog.resume = replace_function(L, "resume", resume_coroutine);
  watchdog.close = replace_function(L, "close", close_coroutine);
  watchdog.wrap = replace_function(L, "wrap", wrap_coroutine);
  return 1;
}
