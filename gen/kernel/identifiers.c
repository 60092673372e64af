#include "kernel/identifiers.h"

#include "graph/ops.h"

// Keywords, and the macros and types of standard headers that a host or the generated code may need.
static const char reserved[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue "
    "decltype default defined delete do double dynamic_cast else enum explicit export extern false float for friend "
    "goto if imaginary inline int long mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq "
    "private protected public register reinterpret_cast requires restrict return short signed sizeof static "
    "static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename typeof "
    "typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq "
    "BUFSIZ EDOM EOF ERANGE HUGE_VAL INFINITY L_ctermid L_cuserid L_tmpnam NAN NDEBUG NULL P_tmpdir errno i386 linux "
    "math_errhandling sched_priority stderr stdin stdout unix I M_E M_PI RAND_MAX alloca assert be16toh be32toh "
    "be64toh "
    "htobe16 htobe32 htobe64 htole16 htole32 htole64 isascii issubnormal le16toh le32toh le64toh offsetof strdupa "
    "strndupa toascii CUDARTAPI CUDART_CB";

// The names that the body of a generated kernel refers to.
static const char used_in_kernels[] =
    "OnChip Tile Variant args blockIdx i j k lane max min nx ny nz s shape td threadIdx tile "
    "int32_t int64_t ptrdiff_t size_t uint8_t uint32_t uint64_t";

// The functions of <math.h> and of CUDA's math library. Each is also taken with the suffixes f and l.
static const char math_functions[] =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi drem erf erfc erfcinv erfcx erfinv exp "
    "exp10 exp2 expm1 fabs fadd fdim fdiv fdivide finite floor fma fmax fmin fmod fmul frexp fsqrt fsub gamma hypot "
    "ilogb isinf isnan j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint "
    "nextafter nextdown nextup norm norm3d norm4d normcdf pow rcbrt remainder remquo rhypot rint rnorm round rsqrt "
    "scalb scalbn significand sin sincos sinh sinpi sqrt tan tanh tgamma trunc y0 y1 yn";

// Short names that C, POSIX and CUDA declare at file scope.
static const char library_names[] =
    "abort abs accept access acct alarm all alloca any asctime assert atexit atof atoi atol ballot bcmp bcopy bind "
    "blockDim blockIdx brk bsearch bzero calloc chdir clock clock64 clone close connect creat crypt ctime daemon "
    "daylight difftime dim3 div dup dysize ecvt exit fclose fcvt feof fflush ffs fgetc fgets flock fopen fork "
    "fpclassify fprintf fputc fputs fread free fseek fstat fsync ftell fwrite gcvt getc getchar getdate getenv getline "
    "getpid gets getw gmtime gridDim index ioctl isfinite isnormal kill labs ldiv link listen llabs localtime lseek "
    "main malloc max memchr memcmp memcpy memmove memset min mkdir mktime mmap nice offsetof open pause perror pipe "
    "poll popen printf putc putchar puts putw qsort raise rand random read realloc recv remove rename rewind rindex "
    "sbrk scanf select send setenv signal signbit signgam sleep socket sprintf srand stat std strcat strchr "
    "strcmp strcpy strlen strstr swab sync syscall system td threadIdx time times timezone tmpfile truncate uint "
    "ulong umax umin unlink ushort wait warpSize write FILE cabs carg cexp cimag clog conj cpow creal csqrt drand48 "
    "isalnum "
    "isalpha isdigit islower isspace isupper nanosleep clock_t div_t ptrdiff_t size_t ssize_t time_t strsep "
    "aligned_alloc fd_set id_t key_t mode_t off_t pid_t register_t strdup strtod strtok strtol u_int valloc tolower "
    "toupper";

// Macros of glibc that no prefix gives away.
static const char rare_macros[] =
    "assert_perror isalnum_l isalpha_l isascii_l isblank_l iscntrl_l isdigit_l isgraph_l islower_l isprint_l ispunct_l "
    "isspace_l isupper_l isxdigit_l st_atime st_ctime st_mtime toascii_l";

// The stems of CUDA's vector types, such as float4.
static const char vector_stems[] = "char double float int long longlong short uchar uint ulong ulonglong ushort";

static bool is_reserved(const char *name) {
  return has_word(reserved, name) || starts_with(name, "td_") || starts_with(name, "TD_") ||
         starts_with(name, "TENDRIL_");
}

static const char *avoiding(struct arena *arena, const char *name, bool taken) {
  return taken ? arena_printf(arena, "%s_", name) : name;
}

// A script's int becomes int_. So a script's int_ must become int__, or the two would clash.
static const char *without_final_underscores(struct arena *arena, const char *name) {
  size_t length = strlen(name);
  while (length > 1 && name[length - 1] == '_')
    length--;
  return name[length] ? arena_string(arena, name, length) : name;
}

const char *member_identifier(struct arena *arena, const char *name) {
  return avoiding(arena, name, is_reserved(name) || is_reserved(without_final_underscores(arena, name)));
}

const char *function_identifier(struct arena *arena, const char *name) {
  const bool has_suffix = ends_with(name, "f") || ends_with(name, "l");
  const bool is_math = has_word(math_functions, name) ||
                       (has_suffix && has_word(math_functions, arena_string(arena, name, strlen(name) - 1)));
  const char *stem = arena_string(arena, name, strcspn(name, "1234"));
  const bool is_type = has_word(vector_stems, stem) ||
                       (ends_with(name, "_t") && (starts_with(name, "int") || starts_with(name, "uint")));
  const bool has_prefix = starts_with(name, "omp_") || starts_with(name, "pthread_") ||
                          (starts_with(name, "cuda") && name[4] >= 'A' && name[4] <= 'Z');
  return avoiding(arena, name, is_math || is_type || has_prefix || is_reserved(name) || has_word(library_names, name));
}

const char *local_identifier(struct arena *arena, const char *name) {
  enum { LONGEST = 48 };
  const bool starts_well = is_word_character(name[0]) && name[0] != '_' && !is_digit(name[0]);
  char *clean = arena_printf(arena, "%s%.*s", starts_well ? "" : "v", LONGEST, name);
  for (char *c = clean; *c; c++)
    if (!is_word_character(*c))
      *c = '_';
  bool taken = is_reserved(clean) || has_word(used_in_kernels, clean);
  const char *without_f = ends_with(clean, "f") ? arena_string(arena, clean, strlen(clean) - 1) : clean;
  for (int op = 0; op < POINTWISE_OP_COUNT; op++)
    taken |= equal(op_table[op].spelling, clean) || equal(op_table[op].spelling, without_f);
  return avoiding(arena, clean, taken);
}

const char *numbered_identifier(struct arena *arena, const char *stem, int number) {
  return arena_printf(arena, "%s%s%d", stem, ends_with(stem, "_") ? "" : "_", number);
}

bool may_be_macro(const char *identifier) {
  if (is_reserved(identifier))
    return false;
  const bool capitals = strlen(identifier) > 2 && !strpbrk(identifier, "abcdefghijklmnopqrstuvwxyz");
  static const char *const prefixes[] = {"M_", "cuda", "nvtx", "pthread_cleanup_", "sa_", "si_"};
  for (int n = 0; n < COUNT_OF(prefixes); n++)
    if (starts_with(identifier, prefixes[n]))
      return true;
  return capitals || has_word(rare_macros, identifier);
}

bool is_integer_limit(const char *identifier) {
  static const char types[] = "8 16 32 64 _FAST8 _FAST16 _FAST32 _FAST64 _LEAST8 _LEAST16 _LEAST32 _LEAST64 MAX PTR";
  const char *ending = strrchr(identifier, '_');
  char stem[sizeof "UINT_LEAST64"] = "";
  if (!ending || !has_word("_MIN _MAX _WIDTH", ending) || ending - identifier >= (int)sizeof stem)
    return false;
  memcpy(stem, identifier, (size_t)(ending - identifier));
  const char *own = stem + (*stem == 'U');
  return has_word("PTRDIFF SIG_ATOMIC SIZE WCHAR WINT", stem) ||
         (starts_with(own, "INT") && has_word(types, own + strlen("INT")));
}
