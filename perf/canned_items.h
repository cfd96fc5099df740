/* Orders that the canned server gives by key, to gets and batch gets. */
#pragma once

#include <stddef.h>

/* Reads one order a line. Their numbers are consecutive. */
void canned_items_load(const char *name, const char *suffix);

/* The body that answers a GetItem or BatchGetItem, valid until the next call; NULL if no orders are loaded.
 */
const char *canned_items_reply(const char *operation, const char *request, size_t request_len, size_t *len);
