/* The steps of a conversion from one model's folder to another. */
#ifndef TL_FORMATS_CONVERT_TO_FOLDER_H
#define TL_FORMATS_CONVERT_TO_FOLDER_H

#include "engine/formats/convert/steps.h"

/* Refuses a folder that would not load afterwards, and takes its old quantization out of its
 * configuration. */
bool tl_convert_check_folder(tl_converter *c);

/* These give a note to each tensor that the loader cannot decode: before the values are looked at,
 * and after. */
void tl_convert_keep_for_loader(const tl_converter *c);
void tl_convert_keep_experts_alike(const tl_converter *c);

/* Opens the shards, and gives each job its own. */
bool tl_convert_lay_out_folder(tl_converter *c);

/* Adds the index, the configuration and the other files to the full shards, and commits. */
bool tl_convert_finish_folder(tl_converter *c);

#endif
