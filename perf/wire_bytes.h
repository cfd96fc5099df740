/* What a process has moved over the network. */
#pragma once

#include <stdint.h>

/* The bytes that its open TCP connections have sent and received so far. */
uint64_t wire_bytes(void);
