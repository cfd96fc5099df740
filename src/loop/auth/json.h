/* The JSON in which credentials and tokens arrive and are stored. No error message quotes it. */
#pragma once

#include "codec/json/reader.h"
#include "loop/auth/provider.h"

/* Parses an object, called `what` in a message. It lives as long as the fetch. */
dyna_code_t dyna_auth_json_parse(dyna_fetch_t *fetch, const char *what, dyna_str_t text, dyna_node_t *root);

/* The same for the answer to the fetch's HTTP request, which must have succeeded. */
dyna_code_t dyna_auth_json_reply(dyna_fetch_t *fetch, dyna_node_t *root);

/* A member's text, or NULL if it is missing, empty or no string. */
const char *dyna_auth_json_text(dyna_node_t object, const char *name);

/* An ISO 8601 time as milliseconds since 1970; NULL gives 0. */
dyna_code_t dyna_auth_json_time(const char *what, const char *text, int64_t *ms);

/* Fills `fetch->keys` from AccessKeyId, SecretAccessKey, `token_name`, Expiration and AccountId. */
dyna_code_t dyna_auth_json_keys(dyna_fetch_t *fetch, dyna_node_t object, const char *token_name);

/* Fills the three keys from accessKeyId, secretAccessKey and sessionToken. */
void dyna_auth_json_camel_keys(dyna_node_t object, dyna_access_keys_t *keys);
