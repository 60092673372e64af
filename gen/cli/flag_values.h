// Reads the values of the command line's flags. flags.c has the table that says which reader each flag uses.
#ifndef TENDRIL_FLAG_VALUES_H
#define TENDRIL_FLAG_VALUES_H

#include "base/arena.h"

// Stores the value in a member of struct invocation. Returns false if the text does not have the right form.
typedef bool flag_reader(struct arena *arena, const char *text, void *member);

// Beside each reader are an example of its text, and the type of its member.
flag_reader read_switch;       // none: bool
flag_reader read_text;         // anything but "": const char *
flag_reader read_another_text; // the same, for a flag that may be repeated: struct strings
flag_reader read_count;        // "12": long long
flag_reader read_size;         // "64,64,80": long long[AXIS_COUNT]
flag_reader read_setting;      // "order=5": struct settings
flag_reader read_dimension;    // "lev=z": struct settings
flag_reader read_extents;      // "g=16,tracer=3": struct settings
flag_reader read_faces;        // "x=east,y=north": enum faces[AXIS_COUNT]
flag_reader read_levels;       // "top-down": int, which is -1 for that and 1 for "bottom-up"
flag_reader read_backend;      // "cuda": bool, which is true for "cpu"
flag_reader read_architecture; // "sm_90": const char *
flag_reader read_device;       // "emulate": enum device

#endif
