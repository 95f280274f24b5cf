/* libbeamflow-tomo, for programs in which people try options on one scan: single pictures, quickly.
 * The rules of beamflow.h apply. */
#ifndef BEAMFLOW_TUNER_H
#define BEAMFLOW_TUNER_H

#include <beamflow-tomo.h>

G_BEGIN_DECLS

/* Remembers what the check found for the last few sets of options, and keeps a few corrected rows on the device. The
 * scan's files must stay as they are meanwhile. It writes nothing. */
typedef struct BfTuner BfTuner;

typedef enum {
    BF_PICTURE_SLICE,      /* as bf_tomo_reconstruct() makes it, before it is rounded to 8 or 16 bits */
    BF_PICTURE_SINOGRAM,   /* corrected attenuation */
    BF_PICTURE_PROJECTION, /* the same, but for ring removal */
} BfPictureKind;

/* Allocated by the library; later releases may add fields at the end. */
typedef struct {
    float *values; /* row by row */
    gint64 width, height;
    gint64 x, y, whole_width, whole_height; /* its place in the whole picture, if it is a region */
    double axis;                            /* the column of the axis of rotation, in the whole picture */
} BfPicture;

/* Both arguments must outlive it, and be those of each BfTomo below. */
BF_API BfTuner *bf_tuner_new(BfRegistry *registry, BfResources *resources);
BF_API void bf_tuner_free(BfTuner *tuner);

/* The options in force, as names and values in turn, with those of a settings file in its place. Free it with
 * g_strfreev(). */
BF_API char **bf_tuner_options(BfTomo *tomo);

/* In these three, `tomo` gives the options and the runners, for this call alone. To cancel one, cancel its runs. */

/* A JSON object with the scan's `columns`, `rows` and `views`. It checks the options, and reads no frame. */
BF_API char *bf_tuner_describe(BfTuner *tuner, BfTomo *tomo, GError **error);
/* A JSON object with what a reconstruction would say and decide before its slices: `notes`, `warnings` (each with
 * `code` and `message`), `advice`, `skipped_views`, the `axis`, `tilt` and `strength` in use, `unit`, `minimum` and
 * `maximum`, and the numbers and `angles` of the `views` that are used. */
BF_API char *bf_tuner_check(BfTuner *tuner, BfTomo *tomo, GError **error);
/* The caller's picture. `index` is a detector row before binning, or for a projection a view of the scan. */
BF_API BfPicture *bf_tuner_picture(BfTuner *tuner, BfTomo *tomo, BfPictureKind kind, gint64 index, GError **error);
BF_API void bf_picture_free(BfPicture *picture);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfTuner, bf_tuner_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfPicture, bf_picture_free)

G_END_DECLS

#endif
