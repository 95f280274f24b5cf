/* How a run is going: whether it has stopped and why, and what it warns of. Thread-safe. */
#pragma once

#include <beamflow.h>
#include <stdatomic.h>

typedef struct {
    atomic_int cancelled, failed;
    const int *cancel_flag; /* the application's, or NULL */

    GMutex lock;
    GError *error;       /* the first */
    GPtrArray *warnings; /* BfWarning */
} BfJournal;

void bf_journal_init(BfJournal *journal);
void bf_journal_clear(BfJournal *journal);

/* Takes over `error`. The first one stops the run. */
void bf_journal_fail(BfJournal *journal, GError *error);
gboolean bf_journal_stopped(BfJournal *journal);
/* TRUE, or why the run stopped. */
gboolean bf_journal_outcome(BfJournal *journal, GError **error);
/* For a run that tries again: gives the caller its error, and lets it go on. */
GError *bf_journal_withdraw(BfJournal *journal);

void bf_journal_warn(BfJournal *journal, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* NULL after the last. */
const BfWarning *bf_journal_warning(BfJournal *journal, guint index);
