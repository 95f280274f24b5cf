/* What an application holds. */
#pragma once

#include "options.h"
#include "session.h"
#include "settings.h"

struct BfTomo {
    Session session;
    Given given; /* with those of the settings */
    Settings settings;
    GHashTable *fresh;   /* the options that were set since the last reconstruction */
    GPtrArray *repeated; /* a warning for each that was set twice */
};

/* With the same options and runners, and no other way to the application. */
BfTomo *tomo_copy(const BfTomo *tomo, BfResources *resources);
/* Notes the options of the settings that belong to another scan, and that nothing replaces. */
void tomo_tell_left_out(const BfTomo *tomo, Session *session);
