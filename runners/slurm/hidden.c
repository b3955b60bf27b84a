/* A batch's files lie in a shared folder, so they hold no secret. A text that has one travels in a
 * variable of sbatch's environment instead, and the manifest keeps only its masked form. Slurm
 * passes on variables named SLURM_* whatever a target's --export says. */
#include "results/base/members.h"
#include "results/secrets/secrets.h"
#include "runners/slurm/batch.h"
#include <stdlib.h>
#include <string.h>

bool tl_batch_hide(tl_batch *batch, const char *text, char variable[TL_HIDDEN_NAME]) {
    if (!tl_holds_secret(text)) return false;
    json_object *hidden = tl_json_member(batch->manifest, "hidden");
    json_object_object_foreach(hidden, name, masked) {
        (void)masked;
        const char *value = getenv(name);
        snprintf(variable, TL_HIDDEN_NAME, "%s", name);
        if (value && strcmp(value, text) == 0) return true;
    }
    snprintf(variable, TL_HIDDEN_NAME, "SLURM_TRUELINE_%d", json_object_object_length(hidden) + 1);
    setenv(variable, text, true); /* If this fails, so does tl_batch_check_hidden. */
    tl_json_set_text(hidden, variable, text);
    tl_mask_json(hidden);
    return true;
}

bool tl_batch_check_hidden(const tl_batch *batch, tl_error *err) {
    json_object *hidden = tl_json_object(batch->manifest, "hidden");
    if (!hidden) return true;
    json_object_object_foreach(hidden, name, masked) {
        if (!getenv(name))
            return tl_fail(err, TL_E_INPUT, "set that variable, or submit the suite anew",
                           "the batch's files keep no secret, so %s must hold this in full: %s",
                           name, json_object_get_string(masked));
    }
    return true;
}

const char *tl_batch_reveal(const tl_batch *batch, const char *word) {
    const bool is_hidden =
        *word == '$' && tl_json_member(tl_json_member(batch->manifest, "hidden"), word + 1);
    return is_hidden ? getenv(word + 1) : word;
}
