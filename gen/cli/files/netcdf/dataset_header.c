// Checks a classic NetCDF file's length before libnetcdf opens it, because libnetcdf would read a missing part as
// zeros. The header's grammar is that of the NetCDF Classic Format Specification, and of CDF-5. For a NetCDF-4 file,
// HDF5 checks the length itself.
#include "cli/files/netcdf/dataset.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

// Sizes are doubles, so that those of a damaged header cannot overflow.
struct header {
  FILE *stream;
  double file_size;
  int count_bytes, offset_bytes;
  bool is_damaged;
};

// Reads a number that must lie in a range. Once the header is known to be damaged, it returns `least`.
static double take(struct header *header, int bytes, double least, double most) {
  double value = 0;
  for (int n = 0; n < bytes; n++)
    value = 256 * value + getc(header->stream);
  header->is_damaged |= feof(header->stream) || value < least || value > most;
  return header->is_damaged ? least : value;
}

static double take_count(struct header *header, double most) { return take(header, header->count_bytes, 0, most); }
static int take_type_size(struct header *header) { return type_size((int)take(header, 4, NC_BYTE, NC_UINT64)); }
static double padded(double bytes) { return 4 * ceil(bytes / 4); }

static void skip_values(struct header *header, int size, double most) {
  header->is_damaged |= fseeko(header->stream, (off_t)padded(size * take_count(header, most)), SEEK_CUR) != 0;
}

static long long take_list_length(struct header *header) {
  take(header, 4, 0, INFINITY);
  return (long long)take_count(header, header->file_size);
}

static void skip_attributes(struct header *header) {
  for (long long n = take_list_length(header); n > 0 && !header->is_damaged; n--) {
    skip_values(header, 1, NC_MAX_NAME);
    skip_values(header, take_type_size(header), header->file_size);
  }
}

// The offset at which the file's last value ends. The variables of a record are padded, unless there is only one.
static double find_end(struct arena *arena, struct header *header) {
  const double records = take_count(header, INFINITY);
  LIST(double) lengths = {0}; // of each dimension; the record dimension has 0
  for (long long n = take_list_length(header); n > 0 && !header->is_damaged; n--) {
    skip_values(header, 1, NC_MAX_NAME);
    PUSH(arena, &lengths, take_count(header, INFINITY));
  }
  skip_attributes(header);
  double fixed_end = 0, first_record_end = 0, record_bytes = 0;
  for (long long n = take_list_length(header); n > 0 && !header->is_damaged; n--) {
    double bytes = 1, *end = &fixed_end;
    skip_values(header, 1, NC_MAX_NAME);
    for (int rank = (int)take_count(header, lengths.items ? NC_MAX_VAR_DIMS : 0); rank > 0 && lengths.items; rank--) {
      const double length = lengths.items[(int)take_count(header, lengths.count - 1)];
      end = length == 0 ? &first_record_end : end;
      bytes *= fmax(length, 1);
    }
    skip_attributes(header);
    bytes *= take_type_size(header);
    take_count(header, INFINITY); // skips the variable's stated size, which is clipped at 4 GB
    *end = fmax(*end, take(header, header->offset_bytes, 0, INFINITY) + bytes);
    if (end == &first_record_end)
      record_bytes = record_bytes > 0 ? padded(record_bytes) + padded(bytes) : bytes;
  }
  return fmax(fixed_end, records > 0 ? first_record_end + (records - 1) * record_bytes : 0);
}

bool check_netcdf_header(struct context *context, const char *path) {
  struct stat status = {0};
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return report_failure(context, "cannot read %s: it is not an ordinary file", path);
  FILE *stream = fopen(path, "rb");
  if (!stream)
    return report_failure(context, "cannot read %s: %s", path, strerror(errno));
  char magic[4] = "";
  const bool is_classic = fread(magic, sizeof magic, 1, stream) && memcmp(magic, "CDF", 3) == 0;
  struct header header = {stream, (double)status.st_size, magic[3] == 5 ? 8 : 4, .offset_bytes = magic[3] == 1 ? 4 : 8};
  const double end = is_classic ? find_end(&context->arena, &header) : 0;
  fclose(stream);
  const char *fix = "copy or write it again";
  if (header.is_damaged)
    return report_error(context, NULL, fix, "%s is truncated or damaged: its header cannot be read", path);
  return end <= header.file_size ||
         report_error(context, NULL, fix, "%s is truncated: its variables need %.0f bytes, but it has %.0f", path, end,
                      header.file_size);
}
