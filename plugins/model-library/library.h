/* The parts of model-library. */
#ifndef MTLC_MODEL_LIBRARY_H
#define MTLC_MODEL_LIBRARY_H

#include "speak.h"

void adopt_conventions(Editor *editor);

#endif
