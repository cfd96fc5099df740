/* Asks the kernel about each descriptor. Its own header, which has the counts, clashes with libuv's includes.
 */
#include "wire_bytes.h"

#include <linux/tcp.h>
#include <netinet/in.h>

enum { MAX_DESCRIPTORS = 4096 };

uint64_t wire_bytes(void) {
    uint64_t total = 0;
    for (int fd = 0; fd < MAX_DESCRIPTORS; fd++) {
        struct tcp_info info = {0};
        socklen_t len = sizeof info;
        if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &len) == 0)
            total += info.tcpi_bytes_acked + info.tcpi_bytes_received;
    }
    return total;
}
