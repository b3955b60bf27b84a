/* A recipe: the MX format for each weight of a model. See docs/reference/convert.md#recipes. */
#ifndef TL_APPLY_RECIPE_H
#define TL_APPLY_RECIPE_H

#include "engine/base/map.h"
#include <trueline/mx.h>

typedef struct tl_recipe {
    tl_mx_rule rule;
    tl_map formats; /* A tl_mx_format for each tensor's name. */
} tl_recipe;

/* Start from {0}, and clear the recipe even on failure. Errors name the path. */
bool tl_recipe_read(const char *path, tl_recipe *recipe, tl_error *err);
bool tl_recipe_add(tl_recipe *recipe, const char *name, tl_mx_format format, tl_error *err);
bool tl_recipe_write(const tl_recipe *recipe, const char *path, tl_error *err);
void tl_recipe_clear(tl_recipe *recipe);

/* These read a name that a user typed, and list the choices if it is none. */
bool tl_read_mx_format(const char *typed, tl_mx_format *format, tl_error *err);
bool tl_read_mx_rule(const char *typed, tl_mx_rule *rule, tl_error *err);

#endif
