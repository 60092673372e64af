// The cleanup runs in a signal handler, which may have interrupted malloc, so it makes only system calls.
#include "base/interrupt.h"

#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// The signals that end a process, and that terminals, batch systems, closed pipes and resource limits send.
static const int fatal_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                    SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};

enum kind { MARK_PATH, MARK_TREE, MARK_GROUP, MARK_LAST_WORDS };

struct mark {
  struct mark *older;
  struct arena arena; // holds the mark and its text
  enum kind kind;
  const char *text; // a path, or the last words
  int number;       // a process group, or the descriptor for the last words
};

// A signal handler takes no argument of ours, so these are global. They change only while interruptions are held.
static struct mark *newest_mark;
static pthread_t owner;
static int holds;

static sigset_t fatal_set(void) {
  sigset_t set;
  sigemptyset(&set);
  for (int n = 0; n < COUNT_OF(fatal_signals); n++)
    sigaddset(&set, fatal_signals[n]);
  return set;
}

static void remove_at(int parent, const char *name) {
  const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder >= 0) {
    // readdir would allocate. Entries vary in length, so the array's last element is kept spare, as room for a short
    // entry at the end.
    struct dirent64 entries[8];
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries - sizeof *entries)) > 0;)
      for (long at = 0; at < size;) {
        const struct dirent64 *entry = (const struct dirent64 *)((const char *)entries + at);
        if (!equal(entry->d_name, ".") && !equal(entry->d_name, ".."))
          remove_at(folder, entry->d_name);
        at += entry->d_reclen;
      }
    close(folder);
  }
  if (unlinkat(parent, name, 0) != 0)
    unlinkat(parent, name, AT_REMOVEDIR);
}

static void signal_groups(int number) {
  for (const struct mark *mark = newest_mark; mark; mark = mark->older)
    if (mark->kind == MARK_GROUP)
      kill(-mark->number, number);
}

// Reaps the processes of the marked groups, and returns whether any is still running.
static bool reap_groups(int flags) {
  bool is_any_left = false;
  for (const struct mark *mark = newest_mark; mark; mark = mark->older) {
    pid_t ended = -1;
    while (mark->kind == MARK_GROUP && (ended = waitpid(-mark->number, NULL, flags)) > 0)
      continue;
    is_any_left |= ended == 0;
  }
  return is_any_left;
}

// A compiler's driver dies before the programs that it started. Adopting those lets us wait until none can still write
// a file. They get one second to remove files that they keep elsewhere, as ccache does.
static void stop_groups(void) {
  prctl(PR_SET_CHILD_SUBREAPER, 1UL);
  signal_groups(SIGTERM);
  for (int tick = 0; tick < 100 && reap_groups(WNOHANG); tick++)
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
  signal_groups(SIGKILL);
  reap_groups(0);
}

static void write_all(int descriptor, const char *text) {
  for (ssize_t written; *text && (written = write(descriptor, text, strlen(text))) > 0;)
    text += written;
}

static void clean_up(void) {
  stop_groups();
  for (const struct mark *mark = newest_mark; mark; mark = mark->older)
    if (mark->kind == MARK_TREE)
      remove_at(AT_FDCWD, mark->text);
    else if (mark->kind == MARK_PATH && unlink(mark->text) != 0)
      rmdir(mark->text);
  for (const struct mark *mark = newest_mark; mark; mark = mark->older)
    if (mark->kind == MARK_LAST_WORDS)
      write_all(mark->number, mark->text);
}

// If a thread of OpenMP or CUDA gets the signal, it passes the signal on to the owner. So the owner cannot make more
// files while they are being removed.
static void on_signal(int number) {
  if (!pthread_equal(pthread_self(), owner)) {
    pthread_kill(owner, number);
    return;
  }
  clean_up();
  signal(number, SIG_DFL);
  raise(number);
}

static void replace_handlers(void (*old)(int), void (*fresh)(int)) {
  const struct sigaction wanted = {.sa_handler = fresh, .sa_mask = fatal_set(), .sa_flags = SA_RESTART};
  for (int n = 0; n < COUNT_OF(fatal_signals); n++) {
    struct sigaction found;
    if (sigaction(fatal_signals[n], NULL, &found) == 0 && found.sa_handler == old)
      sigaction(fatal_signals[n], &wanted, NULL);
  }
}

// The handlers are in place only while there is a hold or a mark.
sigset_t hold_interruptions(void) {
  sigset_t fatal = fatal_set(), earlier;
  pthread_sigmask(SIG_BLOCK, &fatal, &earlier);
  if (holds++ == 0 && !newest_mark) {
    owner = pthread_self();
    replace_handlers(SIG_DFL, on_signal);
  }
  return earlier;
}

void allow_interruptions(const sigset_t *earlier) {
  if (--holds == 0 && !newest_mark)
    replace_handlers(on_signal, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, earlier, NULL);
}

static void add_mark(enum kind kind, const char *text, int number) {
  static bool cleans_at_exit;
  cleans_at_exit = cleans_at_exit || atexit(clean_up) == 0;
  struct arena arena = {0};
  struct mark *mark = arena_alloc_alone(&arena, 1, sizeof *mark);
  const char *copy = memcpy(arena_alloc_alone(&arena, strlen(text) + 1, 1), text, strlen(text) + 1);
  *mark = (struct mark){newest_mark, arena, kind, copy, number};
  const sigset_t earlier = hold_interruptions();
  newest_mark = mark;
  allow_interruptions(&earlier);
}

// Removes the newest mark of that kind and number. Unless `text` is NULL, the text must match too.
static void remove_mark(enum kind kind, const char *text, int number) {
  struct mark **link = &newest_mark;
  while (*link && ((*link)->kind != kind || (*link)->number != number || (text && !equal((*link)->text, text))))
    link = &(*link)->older;
  if (!*link)
    return;
  struct arena arena = (*link)->arena;
  const sigset_t earlier = hold_interruptions();
  *link = (*link)->older;
  allow_interruptions(&earlier);
  arena_release(&arena);
}

void mark_temporary(const char *path) { add_mark(MARK_PATH, path, 0); }
void mark_temporary_tree(const char *path) { add_mark(MARK_TREE, path, 0); }

void unmark_temporary(const char *path) {
  remove_mark(MARK_PATH, path, 0);
  remove_mark(MARK_TREE, path, 0);
}

void mark_running_group(pid_t group) { add_mark(MARK_GROUP, "", group); }
void unmark_running_group(pid_t group) { remove_mark(MARK_GROUP, NULL, group); }

void set_last_words(int descriptor, const char *text) {
  const sigset_t earlier = hold_interruptions();
  remove_mark(MARK_LAST_WORDS, NULL, descriptor);
  if (text)
    add_mark(MARK_LAST_WORDS, text, descriptor);
  allow_interruptions(&earlier);
}

void remove_tree(const char *path) {
  if (!path)
    return;
  remove_at(AT_FDCWD, path);
  unmark_temporary(path);
}
