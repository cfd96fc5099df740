/* The token files that the AWS CLI leaves after a login, and that whoever renews a token writes back. */
#pragma once

#include "loop/auth/json.h"

/* Text to put in a member: of the top object, or of its member `within`. NULL text keeps what is there. */
typedef struct {
    const char *within, *name, *text;
} dyna_token_file_change_t;

/* The start of the fetch's state. */
typedef struct {
    const char *path;
    const char *command; /* that makes a new token */
    dyna_node_t root;

    /* The rest belongs to dyna_token_file_write. */
    dyna_fetch_step_t after_write;
    dyna_str_t renewed;
    const char *problem;
} dyna_token_file_t;

/* The file in `folder` that is named by that digest ("SHA1" or "SHA256") of `key`. */
dyna_code_t dyna_token_file_path(const dyna_config_t *config, const char *folder, const char *digest,
                                 const char *key, const char **path);

/* Reads the file into `root`, then goes on. */
dyna_code_t dyna_token_file_read(dyna_fetch_t *fetch, dyna_fetch_step_t then);

/* Writes it back with changes, then goes on. A failure to write is only logged, since the token is good. */
dyna_code_t dyna_token_file_write(dyna_fetch_t *fetch, const dyna_token_file_change_t *changes, size_t count,
                                  dyna_fetch_step_t then);

/* A request body with the file's members of these names, a list that ends in NULL, and the grant type. */
dyna_code_t dyna_token_file_renewal(dyna_fetch_t *fetch, const char *const *names, dyna_str_t *body);

/* When a token whose reply has `expiresIn` expires, as a number and as text. */
dyna_code_t dyna_token_file_expiry(dyna_fetch_t *fetch, dyna_node_t reply, int64_t *ms, const char **text);

/* Fails with the last error and the advice to log in again. */
dyna_code_t dyna_token_file_fail(const dyna_fetch_t *fetch);

/* Logs the last error as the reason why a token that is still valid was not renewed. */
void dyna_token_file_warn(const dyna_fetch_t *fetch);
