// A build tool. `embed OUTPUT.c FILE...` writes the table of embedded files that base/files.h declares.
#include <stdio.h>
#include <string.h>

static int add_bytes(FILE *out, int number, const char *path) {
  FILE *in = fopen(path, "rb");
  if (!in) {
    perror(path);
    return 1;
  }
  fprintf(out, "static const unsigned char file_%d[] = {", number);
  for (int c, n = 0; (c = getc(in)) != EOF; n++)
    fprintf(out, "%s%d,", n % 32 ? "" : "\n", c);
  fputs("0};\n", out);
  return fclose(in);
}

// The name under which a file is embedded. A runtime header keeps its path from include/ on, such as
// "include/tendril/cpu.h". Any other file has its bare name.
static const char *embedded_name(const char *path) {
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  for (const char *at = path; (at = strstr(at, "runtime/include/tendril/")); at++)
    name = at + strlen("runtime/");
  return name;
}

int main(int argc, char **argv) {
  FILE *out = argc > 2 ? fopen(argv[1], "w") : NULL;
  if (!out) {
    fputs("usage: embed OUTPUT.c FILE...\n", stderr);
    return 2;
  }
  int failed = 0;
  fputs("#include \"base/files.h\"\n", out);
  for (int n = 2; n < argc; n++)
    failed |= add_bytes(out, n, argv[n]);
  fputs("const struct file embedded_files[] = {\n", out);
  for (int n = 2; n < argc; n++) {
    fprintf(out, "{\"%s\", (const char *)file_%d, sizeof file_%d - 1},\n", embedded_name(argv[n]), n, n);
  }
  fprintf(out, "};\nconst int embedded_file_count = %d;\n", argc - 2);
  return fclose(out) != 0 || failed;
}
