/* Random bytes from OpenSSL. */
#include "core/random.h"

#include <openssl/err.h>
#include <openssl/rand.h>

dyna_code_t dyna_random_bytes(void *out, size_t size) {
    if (RAND_bytes_ex(NULL, out, size, 0) == 1) return DYNA_OK;
    ERR_clear_error();
    return dyna_fail(DYNA_E_CONFIG, "OpenSSL's random generator failed");
}
