/* Reading a result file as runs. Its format is found from its content. */
#ifndef TL_RESULTS_IMPORT_INTAKE_READ_H
#define TL_RESULTS_IMPORT_INTAKE_READ_H

#include "results/import/import.h"

/* Reads anything but a store. A broken file fails before any run is taken. */
bool tl_import_read(tl_import *import, tl_error *err);

#endif
