// Works out the heights of the faces that a file lacks, from the heights of the centers.
#include "cli/run.h"

#include "core/internal.h"

bool place_levels(struct job *job, const char *source, const double *z_c, double *z_f, enum faces known) {
  const long long nz = job->problem.cells[AXIS_Z];
  if (nz < 2 && (!known || known == FACES_INNER))
    return report_error(job->context, NULL, "give the face heights as z_f", "%s has too few levels to give a thickness",
                        source);
  for (long long k = 1; k < nz; k++)
    if (!(z_c[k] > z_c[k - 1]))
      return report_error(job->context, NULL, z_c[k] < z_c[k - 1] ? fix_for_order(job) : NULL,
                          "%s: the heights of the centers must increase from the ground, but %g follows %g", source,
                          z_c[k], z_c[k - 1]);
  td_place_faces(z_f, z_c, nz, !known, !known || lacks_first_face(known), !known || lacks_last_face(known));
  job->problem.z_c = z_c;
  job->problem.z_f = z_f;
  return true;
}
