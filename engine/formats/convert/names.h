/* What a tensor's name says that it is for. A plain file has nothing else to go by. The words of a
 * name are those of its last dotted part, between underscores or as in camelCase. */
#ifndef TL_FORMATS_CONVERT_NAMES_H
#define TL_FORMATS_CONVERT_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* Gives the length of the module's name with its dot: 6 for "h.0.q.weight", and 0 for "weight". */
size_t tl_name_module_length(const char *name);

bool tl_name_ends_with(const char *name, const char *ending);

/* Says whether one of the name's words is among `words`, which have spaces between them. */
bool tl_name_has_word(const char *name, const char *words);

/* Says whether it is named like something that a quantized weight needs to be decoded: a scale or a
 * zero point, but not an activation's. */
bool tl_name_is_decoder(const char *name);

/* Gives the reason why a tensor of this name is no weight to quantize, or NULL. */
const char *tl_name_why_no_weight(const char *name);

#endif
