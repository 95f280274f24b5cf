/* Whole views, small enough for the host to work on. */
#pragma once

#include "bands.h"

/* Plain attenuation of the lit part of the recipe's columns. Each pair is a column and a row. */
typedef struct {
    gint64 width, height, count;
    double origin[2], step[2]; /* on the detector: of sample (0, 0), and between samples */
    float *values;
} Thumbnails;

static inline void thumbnails_clear(Thumbnails *thumbnails)
{
    g_clear_pointer(&thumbnails->values, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Thumbnails, thumbnails_clear)

static inline float *thumbnail_at(const Thumbnails *thumbnails, gint64 index)
{
    return thumbnails->values + index * thumbnails->width * thumbnails->height;
}

/* `indices` rise, and count among the recipe's views; NULL stands for all. */
gboolean read_thumbnails(Session *session, const Recipe *recipe, const GArray *indices, gint64 most_columns,
                         gint64 most_rows, Thumbnails *thumbnails, GError **error);
/* Bands at about the places of `crooked`, from straightened views. Their values are the caller's. */
gboolean read_straight_bands(Session *session, const Recipe *recipe, const Bands *crooked, Bands *bands,
                             GError **error);
