/* Where the application's memory is, for memory-in and memory-out. */
#pragma once

#include <beamflow-plugin.h>

enum { HOST, BUFFER };

static const BfChoice locations[] = {
    {"host", HOST, "UFO_MEMORY_IN_LOCATION_HOST"},
    {"buffer", BUFFER, "UFO_MEMORY_IN_LOCATION_BUFFER"},
    {0},
};

static inline gboolean in_buffer(BfTask *task)
{
    return bf_int(task, "memory-location") == BUFFER;
}
