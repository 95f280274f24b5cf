/* PoCL shows no device, or builds nothing, if it cannot write to its cache, and does not say why. */
#pragma once

#include <glib.h>

/* What to tell the user then; NULL if the folder is sound. */
char *bf_driver_cache_problem(void);
