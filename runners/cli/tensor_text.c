#include "runners/cli/tensor_text.h"
#include <stdlib.h>
#include <string.h>

const char *tl_size_text(int64_t bytes, char text[static 16]) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1000; unit++) size /= 1024;
    snprintf(text, 16, "%.*f %s", unit ? 1 : 0, size, units[unit]);
    return text;
}

const char *tl_shape_text(const tl_item *item, char text[static 128]) {
    const tl_tensor layout = tl_item_layout(item);
    return strchr(tl_tensor_format(&layout, text, 128), '[');
}

json_object *tl_item_json(const tl_item *item) {
    const tl_tensor layout = tl_item_layout(item);
    json_object *row = json_object_new_object(), *shape = json_object_new_array();
    for (int dim = 0; dim < layout.rank; dim++)
        json_object_array_add(shape, json_object_new_int64(layout.shape[dim]));
    tl_json_set_text(row, "name", item->name);
    tl_json_set_text(row, "format", tl_item_type(item));
    json_object_object_add(row, "shape", shape);
    tl_json_set_int(row, "bytes", tl_item_bytes(item));
    return row;
}

void tl_json_append_flat(json_object *list, json_object *row) {
    char *text = tl_json_text(row);
    json_object *flat = text ? json_object_new_boolean(0) : NULL;
    if (flat) {
        json_object_set_serializer(flat, json_object_userdata_to_json_string, text,
                                   json_object_free_userdata);
        json_object_put(row);
    } else {
        free(text);
    }
    json_object_array_add(list, flat ? flat : row);
}
