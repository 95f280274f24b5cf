/* Finding, ranking and selecting OpenCL devices. */
#pragma once

#include "opencl.h"

#include <json-glib/json-glib.h>

/* Best first. */
typedef enum { BF_DISCRETE_GPU, BF_INTEGRATED_GPU, BF_ACCELERATOR, BF_CPU } BfDeviceClass;

typedef struct {
    int index; /* in the ranking */
    cl_platform_id platform;
    cl_device_id id;
    BfDeviceClass class;
    char *name, *vendor, *platform_name, *profile, *version, *driver, *extensions;
    int major, minor;
    gint64 units, memory, max_allocation, local_memory, max_group;
    gboolean available, compiler, doubles, images, out_of_order, gl_sharing;
    const char *passed_over; /* why, or NULL if it is selected */
} BfDeviceInfo;

/* Every device of every platform, best first. */
GPtrArray *bf_devices_list(GError **error);

/* Keeps only those of the context and the platform, each unless it is NULL, and numbers them anew. */
gboolean bf_devices_narrow(GPtrArray *devices, cl_context context, cl_platform_id platform, GError **error);

/* Sorts the devices, best first, and numbers them. */
void bf_devices_rank(GPtrArray *devices);

/* Sets `passed_over` on each device. See bf_resources_new() for the selection's syntax. */
gboolean bf_devices_select(GPtrArray *devices, const char *selection, GError **error);

void bf_device_to_json(const BfDeviceInfo *device, JsonBuilder *builder);
