/* Between the launcher and the viewer's module, which only `beamflow view` loads. */
#pragma once

#include <beamflow-tomo.h>

typedef struct {
    BfRegistry *registry;
    BfResources *resources;
    BfTomoRunner execute; /* within the limits of the command line */
    char **options;       /* of the reconstruction: names and values in turn */
    int port;             /* 0 for any */
} Launch;

typedef struct Viewer Viewer;

typedef struct {
    /* Looks at the files, and serves from other threads. `address` is the caller's. */
    Viewer *(*start)(const Launch *launch, char **address, int *port, GError **error);
    /* Cancels what runs, and waits for it. Returns whether a volume was left unfinished. */
    gboolean (*stop)(Viewer *viewer);
} ViewerModule;
