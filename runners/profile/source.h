/* A function's source on the two sides. */
#ifndef TL_PROFILE_SOURCE_H
#define TL_PROFILE_SOURCE_H

#include "runners/profile/profile.h"
#include "runners/profile/symbols.h"

/* Adds `function`, `file`, `line` and `touched` to a JSON object. A file within head is named from
 * head's top folder. A function is touched if base's copy of that file lacks its text. */
void tl_describe_function(const tl_profile_request *request, const tl_frame *frame,
                          json_object *object);

#endif
