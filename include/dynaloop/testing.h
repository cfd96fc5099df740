/* Testing without AWS: an in-memory DynamoDB, and a stub with canned replies. Link dynaloop::testing.
 *
 *     dyna_client_t *client;
 *     if (dyna_test_client(&client, NULL, loop, NULL) != DYNA_OK) abort();
 */
#pragma once

#include <dynaloop/testing/fake.h>
#include <dynaloop/testing/faults.h>
#include <dynaloop/testing/leases.h>
#include <dynaloop/testing/recorder.h>
#include <dynaloop/testing/replies.h>
#include <dynaloop/testing/server.h>
#include <dynaloop/testing/stub.h>
