/* Filters of every kind, for testing the core apart from the real ones. */
#pragma once

#include "support/test.h"

/* Adds them to the test registry, once.
 *
 *   t-gain      pixel: v * gain + y
 *   t-mix       frame, two inputs: a + 2 b
 *   t-join      pixel, two inputs: the same
 *   t-above     frame with a margin: v + the sample above, at the top edge itself
 *   t-pairs     frame on the host with a granule of 2: v + its partner's, if it has one
 *   t-relative  frame on the host with an estimate: v - the last sample of frame 0; results sum, least, last
 *   t-running   stream on the host without needs: the running sum
 *   t-twice     stream with `emit`: each frame twice
 *   t-fail      frame on the host: fails at the frame `at`, or with cancel=true cancels `cancelled_run`
 */
void fixtures_register(void);

extern BfRun *cancelled_run;
