/* libhdf5 is serial, so every call to it goes between hdf5_lock() and hdf5_unlock(). */
#pragma once

#include <glib.h>
#include <hdf5.h>

/* A thread may take the lock again. While it is held, libhdf5 prints no errors. */
void hdf5_lock(void);
void hdf5_unlock(void);

/* Why the last call to libhdf5 failed; ask before the next call. Free it. */
char *hdf5_complaint(void);
