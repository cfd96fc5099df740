/* Writing parsed JSON back out. */
#pragma once

#include "codec/json/reader.h"
#include "codec/json/writer.h"

/* Without white space; nothing for a missing node. */
void dyna_json_node(dyna_buf_t *buf, dyna_node_t node);

/* Begins a member whose name is known to be UTF-8, after a comma if one is needed. */
static inline void dyna_json_name(dyna_buf_t *buf, dyna_str_t name) {
    dyna_json_comma(buf);
    dyna_json_trusted_string(buf, name);
    dyna_buf_char(buf, ':');
}
