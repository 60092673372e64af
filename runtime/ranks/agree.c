// Makes all the ranks fail if one does, so that none is left waiting.
#include "ranks/ranks.h"

td_status td_transport_check(const char *failure) {
  return failure ? td_fail(TD_ERROR_RANKS, "MPI failed: %s", failure) : TD_OK;
}

td_status td_transport_enter(td_transport *transport, const char *task) {
  const char *refusal = transport->enter(transport);
  return refusal ? td_fail(TD_ERROR_RANKS, "%s: %s", task, refusal) : TD_OK;
}

td_status td_transport_fail(td_status status, const char *reason) {
  return td_fail(status, "td_grid_create_mpi: %s", reason);
}

// FNV-1a
static unsigned long long hash_of(const char *text) {
  unsigned long long hash = 0xcbf29ce484222325;
  for (; *text; text++)
    hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
  return hash;
}

td_status td_agree(td_transport *transport, td_status status, const char *task) {
  const unsigned long long doing = hash_of(task), found = status == TD_OK ? 0 : hash_of(td_last_error()) + status;
  const unsigned long long place = status == TD_OK ? 0 : (unsigned)(transport->size - transport->rank);
  // All ranks have the same word w exactly if the maximum of w equals the complement of the maximum of ~w.
  unsigned long long words[] = {place, doing, ~doing, found, ~found};
  const char *failure = transport->merge(transport, words, 5, false);
  transport->all_have_failed = failure || words[0] || words[1] != ~words[2];
  if (failure || !transport->all_have_failed)
    return td_transport_check(failure);
  if (!words[0])
    return td_fail(TD_ERROR_RANKS, "%s: another rank made a different call", task);
  if (words[3] == ~words[4]) // every rank failed in the same way, so none is named
    return status;
  const int first = transport->size - (int)words[0];
  struct td_failure report = *td_last_failure();
  report.status = status;
  if ((failure = transport->broadcast(transport, first, &report, sizeof report)))
    return td_transport_check(failure);
  if (report.names_rank) // the ranks have agreed on this failure before
    td_fail(report.status, "%s", report.message);
  else
    td_fail(report.status, "rank %d: %s", first, report.message);
  td_last_failure()->names_rank = true;
  return report.status;
}

td_status td_grid_agree(const td_grid *grid, td_status status) {
  if (status != TD_OK && status != td_last_failure()->status) // the latest message is about something else
    td_fail(status, "the host failed with status %d", (int)status);
  if (!grid)
    return status != TD_OK ? status : td_fail(TD_ERROR_ARGUMENT, "td_grid_agree: grid is NULL");
  if (!grid->ranks)
    return status;
  td_transport *transport = grid->ranks->transport;
  const char *refusal = transport->enter(transport);
  if (refusal) // an earlier failure keeps its message
    return status != TD_OK ? status : td_fail(TD_ERROR_RANKS, "td_grid_agree: %s", refusal);
  status = td_agree(transport, status, "td_grid_agree");
  transport->leave(transport);
  return status;
}
