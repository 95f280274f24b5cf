/* The library's options on the command line, and its way to the terminal. */
#pragma once

#include "session.h"

#include <beamflow-tomo.h>

/* Appends a GOptionEntry for each. Parsing fills the caller's list, which it returns: a name, then its value. */
GPtrArray *add_tomo_options(GArray *entries);
/* parse_options() with those of the library too, which go into such a list. */
GPtrArray *parse_tomo_options(const Command *command, const GOptionEntry *own, char ***argv, GError **error);

/* With those options, printing its notes and warnings, and running graphs as the common options say. */
BfTomo *tomo_with_options(BfRegistry *registry, BfResources *resources, const GPtrArray *pairs, GError **error);
