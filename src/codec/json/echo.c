/* Writes parsed JSON back out as text. */
#include "codec/json/echo.h"

#include "core/visibility.h"

DYNA_SHARED_WITH_FAKE void dyna_json_node(dyna_buf_t *buf, dyna_node_t node) {
    int64_t whole;
    double real;
    switch (dyna_node_kind(node)) {
    case DYNA_NODE_MISSING: break;
    case DYNA_NODE_OBJECT:
        dyna_buf_char(buf, '{');
        DYNA_EACH_MEMBER (name, node) {
            dyna_json_name(buf, dyna_node_str(name));
            dyna_json_node(buf, dyna_node_value(name));
        }
        dyna_buf_char(buf, '}');
        break;
    case DYNA_NODE_ARRAY:
        dyna_buf_char(buf, '[');
        DYNA_EACH_ELEMENT (element, node) {
            dyna_json_comma(buf);
            dyna_json_node(buf, element);
        }
        dyna_buf_char(buf, ']');
        break;
    case DYNA_NODE_STRING: dyna_json_trusted_string(buf, dyna_node_str(node)); break;
    case DYNA_NODE_TRUE: DYNA_BUF_LITERAL(buf, "true"); break;
    case DYNA_NODE_FALSE: DYNA_BUF_LITERAL(buf, "false"); break;
    case DYNA_NODE_NULL: DYNA_BUF_LITERAL(buf, "null"); break;
    default:
        if (dyna_node_int64(node, &whole))
            dyna_buf_int(buf, whole);
        else if (dyna_node_double(node, &real))
            dyna_json_double(buf, real);
    }
}
