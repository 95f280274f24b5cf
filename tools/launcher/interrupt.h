/* SIGINT and SIGTERM cancel the run, and end the process if that takes too long. */
#pragma once

#include <beamflow-tomo.h>

/* Call it before any other thread starts. */
void interrupt_listen(void);

/* The run that a signal cancels, or NULL. */
void interrupt_watch(BfRun *run, gboolean resumable);
/* The same for all that a reconstruction or its batch does. */
void interrupt_watch_tomo(BfTomo *tomo);
void interrupt_note(const BfProgress *progress);

/* What had been written when the signal came. */
char *interrupt_message(void);
