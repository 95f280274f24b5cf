/* This process as one rank of an MPI job. Outside a job it is rank 0 of 1, and nothing here costs anything. */
#pragma once

#include "../mpi/link.h"

#include <beamflow.h>
#include <json-glib/json-glib.h>

/* Joins the job if mpirun or srun started several processes. When the process exits with a failure,
 * the whole job ends. */
gboolean cluster_join(GError **error);
const Place *cluster_place(void);

/* Waits for all ranks, and returns their texts in order. */
GStrv cluster_gather(const char *text);
/* Waits for all ranks. If some have an error, only the first of those returns, to report it. */
void cluster_agree_on_failure(const GError *error);

/* Of what bf_resources_to_json() lists, which may be NULL. */
GPtrArray *selected_devices(JsonArray *devices);
/* The bytes of such a device; 0 if its memory is the host's. */
gint64 card_memory(JsonObject *device);

/* This rank's own devices among those that `devices` selects, as a new selection. Where ranks
 * must share a GPU, `memory` is set to this one's budget on it. */
char *cluster_devices(const char *devices, gint64 *memory);
