#include "cli/cli.h"

int main(int argc, char **argv) { return (int)run_command_line(argc, (const char *const *)argv, stdout, stderr); }
