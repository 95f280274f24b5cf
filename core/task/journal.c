#include "journal.h"

#include "text.h"

static void free_warning(void *data)
{
    BfWarning *warning = data;
    g_free((char *)warning->code);
    g_free((char *)warning->message);
    g_free(warning);
}

void bf_journal_init(BfJournal *journal)
{
    *journal = (BfJournal){.warnings = g_ptr_array_new_with_free_func(free_warning)};
    g_mutex_init(&journal->lock);
}

void bf_journal_clear(BfJournal *journal)
{
    g_ptr_array_unref(journal->warnings);
    g_clear_error(&journal->error);
    g_mutex_clear(&journal->lock);
}

void bf_journal_fail(BfJournal *journal, GError *error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&journal->lock);
    g_propagate_error(journal->error ? NULL : &journal->error, error);
    journal->failed = TRUE;
}

gboolean bf_journal_stopped(BfJournal *journal)
{
    /* Whoever acts on a cancellation may skip work, so from then on the run has failed. One that
     * comes after all is done changes nothing. */
    if (journal->cancelled || (journal->cancel_flag && g_atomic_int_get(journal->cancel_flag)))
        journal->failed = journal->cancelled = TRUE;
    return journal->failed;
}

gboolean bf_journal_outcome(BfJournal *journal, GError **error)
{
    if (!journal->failed)
        return TRUE;
    if (!journal->error || journal->error->code == BF_ERROR_CANCELLED)
        return bf_set_error(error, BF_ERROR_CANCELLED, "the run was cancelled");
    g_propagate_error(error, g_error_copy(journal->error));
    return FALSE;
}

GError *bf_journal_withdraw(BfJournal *journal)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&journal->lock);
    journal->failed = FALSE;
    return g_steal_pointer(&journal->error);
}

void bf_journal_warn(BfJournal *journal, const char *code, const char *format, ...)
{
    BfWarning *warning = g_new(BfWarning, 1);
    va_list args;

    va_start(args, format);
    *warning = (BfWarning){g_strdup(code), g_strdup_vprintf(format, args)};
    va_end(args);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&journal->lock);
    g_ptr_array_add(journal->warnings, warning);
}

const BfWarning *bf_journal_warning(BfJournal *journal, guint index)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&journal->lock);
    return index < journal->warnings->len ? journal->warnings->pdata[index] : NULL;
}
