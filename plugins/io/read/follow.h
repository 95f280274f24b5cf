/* Takes the files of a folder as a camera finishes them. */
#pragma once

#include "sequence.h"

typedef struct Follower Follower;

/* It lives as long as the run. */
Follower *follower_new(BfTask *task);

/* Adds files to the sequence until it has `frames` frames, is full, or the time is out. */
void follow_until(BfTask *task, Follower *follower, Sequence *sequence, gint64 frames);
/* The same without waiting. */
void follow_ready(BfTask *task, Follower *follower, Sequence *sequence, gint64 frames);
/* Fails if a file has changed since it was taken, or one has come too late for its turn. */
void follow_verify(BfTask *task, Follower *follower, const Sequence *sequence);
