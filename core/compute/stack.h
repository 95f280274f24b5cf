/* Stacks: frames that outlive a run. What a stack holds never changes. A run fills new contents, which
 * take the place of the old when it has succeeded. */
#pragma once

#include "resources.h"

typedef struct {
    gatomicrefcount refs;
    BfFormat format;
    BfStreamInfo info; /* owns its texts */
    BfStore *store;    /* on the host */
    BfFrames *frames;  /* or all in one block of the first device */
    BfPool *pool;      /* of that block */
    BfRoom *room;
} BfContents;

/* Empty contents. They are on `gpu` if that is given and they fit there. */
BfContents *bf_contents_new(BfResources *resources, const BfFormat *format, const BfStreamInfo *info, BfGpu *gpu);
void bf_contents_unref(BfContents *contents);

BfResources *bf_stack_resources(BfStack *stack);
/* A new reference, or NULL if no run has filled it. */
BfContents *bf_stack_contents(BfStack *stack);
void bf_stack_replace(BfStack *stack, BfContents *contents);
