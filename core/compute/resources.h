/* The resources object that runs share. */
#pragma once

#include "store.h"

BfResources *bf_resources_ref(BfResources *resources);

/* The selected devices as BfGpu, opened on the first call. The array is borrowed. */
GPtrArray *bf_resources_open(BfResources *resources, GError **error);

/* The budget of its stacks on the host, and on the first device once that is open. */
BfRoom *bf_resources_stack_room(BfResources *resources, gboolean on_device);
