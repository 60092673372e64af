// What must not outlive tendril: temporary files, and the programs that it is running. If a signal or exit() ends the
// process, those are stopped and the files are removed first. A signal that is ignored, as under nohup, stays so.
// Only one thread may call these.
#ifndef TENDRIL_INTERRUPT_H
#define TENDRIL_INTERRUPT_H

#include <signal.h>
#include <sys/types.h>

// Makes a step one that no such signal can split, as making a folder and marking it must be. Pass the result, which is
// the earlier signal mask, to allow_interruptions.
sigset_t hold_interruptions(void);
void allow_interruptions(const sigset_t *earlier);

// Marks a file, which need not exist yet, or a folder that is to go only if it is empty. The path is copied.
void mark_temporary(const char *path);

// Marks a folder with all that it will hold.
void mark_temporary_tree(const char *path);

// For a path that has been removed or renamed, or is to stay. One that has no mark is ignored.
void unmark_temporary(const char *path);

// For a process group that works in a marked folder.
void mark_running_group(pid_t group);
void unmark_running_group(pid_t group);

// What to write to a file descriptor after that cleaning, in place of any earlier text; NULL for nothing. It is copied.
void set_last_words(int descriptor, const char *text);

// Removes and unmarks a file, or a folder and all that it holds, as far as it can. Links are not followed, and NULL
// does nothing.
void remove_tree(const char *path);

#endif
