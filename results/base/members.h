/* Setting the members of JSON objects. The readers come from the engine. */
#ifndef TL_RESULTS_BASE_MEMBERS_H
#define TL_RESULTS_BASE_MEMBERS_H

#include "engine/formats/json/access.h"

/* Returns the member `key`, which `make` makes if it is not there. It returns NULL without an
 * object, a key or memory. */
json_object *tl_json_member_for(json_object *object, const char *key, json_object *(*make)(void));

/* These set a member of an object that exists. */
void tl_json_set_text(json_object *object, const char *key, const char *value);
void tl_json_set_int(json_object *object, const char *key, int64_t value);
void tl_json_set_real(json_object *object, const char *key, double value);
void tl_json_set_bool(json_object *object, const char *key, bool value);

/* These make `*object` if it is NULL, and leave out what is unknown: "", NaN or NULL. The last
 * copies the member `name` of `from`, unless that is a list or an object. */
void tl_json_put_text(json_object **object, const char *key, const char *text);
void tl_json_put_real(json_object **object, const char *key, double number);
void tl_json_put_copy(json_object **object, const char *key, const json_object *from,
                      const char *name);

/* Copies the members of `from` that are neither lists nor objects. */
void tl_json_merge_flat(json_object *into, json_object *from);

#endif
