// Cleans up what must not outlive tendril: its temporary files, and the programs that it is running. If a signal or
// exit() ends the process, the marked programs are stopped and the marked files are removed. A signal that is ignored,
// as under nohup, stays ignored. Only one thread may call these functions.
#ifndef TENDRIL_INTERRUPT_H
#define TENDRIL_INTERRUPT_H

#include <signal.h>
#include <sys/types.h>

// Blocks those signals, so that a step such as making a folder and marking it cannot be split. Returns the earlier
// signal mask, which must be passed to allow_interruptions.
sigset_t hold_interruptions(void);
void allow_interruptions(const sigset_t *earlier);

// Marks a file for removal, or a folder that is to be removed only if it is empty. The file need not exist yet. The
// path is copied.
void mark_temporary(const char *path);

// Marks a folder for removal, with all that it will hold.
void mark_temporary_tree(const char *path);

// Drops the mark of a path that has been removed or renamed, or that is to stay. A path with no mark is ignored.
void unmark_temporary(const char *path);

// Marks a process group to be stopped before the marked folders, in which it works, are removed.
void mark_running_group(pid_t group);
void unmark_running_group(pid_t group);

// Sets the text to write to a file descriptor after the cleanup, in place of any earlier text. NULL means none. The
// text is copied.
void set_last_words(int descriptor, const char *text);

// Removes and unmarks a file, or a folder with all that it holds, as far as it can. It does not follow links. A NULL
// path does nothing.
void remove_tree(const char *path);

#endif
