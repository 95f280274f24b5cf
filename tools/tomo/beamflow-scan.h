/* libbeamflow-tomo: what a scan's files say, without reconstructing it. The rules of beamflow.h apply. */
#ifndef BEAMFLOW_SCAN_H
#define BEAMFLOW_SCAN_H

#include <beamflow-tomo.h>

G_BEGIN_DECLS

/* Finds the scan that the options name, from headers alone and with no device. It needs no output. The JSON object has:
 *
 *   frames     for each role that the scan has: `count`, `width` and `height`; `path`, `image-ranges` and `indices`,
 *              with which `read` gives just those frames; and `exposures` in seconds, of which one may stand for all
 *   views, rows, columns, and `angles` in degrees
 *   geometry   `energy` in keV; `distance`, `source_distance`, `propagation_distance`, `pixel_size` and
 *              `sample_pixel_size` in metres; `flipped_left_right`, `flipped_top_bottom` and `half_acquisition`
 *
 * What the files do not say is null. Later releases may add members. */
BF_API char *bf_tomo_scan_to_json(BfTomo *tomo, GError **error);

G_END_DECLS

#endif
