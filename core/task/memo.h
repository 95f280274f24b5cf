/* What runs remember for each other; see bf_once(). */
#pragma once

#include <beamflow.h>

BfMemo *bf_memo_ref(BfMemo *memo);
