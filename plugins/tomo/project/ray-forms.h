/* The table of views that the kernels of rays.h take: a `View` of rays.cl for each. */
#pragma once

#include "scene.h"

enum { RAY_FORMS = 40 };

/* The caller's. Fails the task if the source lies in or next to the volume. */
float *ray_forms(const Scene *scene, BfTask *task);
