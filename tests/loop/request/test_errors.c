/* What an error tells of the service's reply, and what it must not quote. */
#include "support/raw_rig.h"

static raw_rig_t rig;

static const struct {
    dyna_stub_reply_t reply;
    dyna_code_t code;
    const char *name, *text;
} replies[] = {
    {{.status = 400,
      .body =
          "{\"__type\":\"com.amazonaws.dynamodb.v20120810#ResourceNotFoundException\",\"message\":\"gone\"}"},
     DYNA_E_RESOURCE_NOT_FOUND,
     "ResourceNotFoundException",
     "gone"},
    {{.status = 400, .body = "{\"code\":\"a#TransactionCanceledException:http://x#y\",\"Message\":\"no\"}"},
     DYNA_E_TRANSACTION_CANCELLED,
     "TransactionCanceledException",
     "no"},
    {{.status = 400, .body = "", .error_type = "AccessDeniedException:url"},
     DYNA_E_ACCESS_DENIED,
     "AccessDeniedException",
     ""},
    {{.status = 403, .body = "<html>Forbidden</html>"}, DYNA_E_ACCESS_DENIED, "UnrecognizedResponse", ""},
    {{.status = 400, .body = "{\"__type\":\"x#BrandNewException\",\"message\":7}"},
     DYNA_E_SERVICE,
     "BrandNewException",
     ""},
    {{.status = 400, .body = "{\"__type\":\"two\\nlines\"}"}, DYNA_E_SERVICE, "UnrecognizedResponse", ""},
    {{.status = 301, .body = ""}, DYNA_E_SERVICE, "UnrecognizedResponse", ""},
    {{.status = 501, .body = ""}, DYNA_E_SERVER, "UnrecognizedResponse", ""},
    {{.status = 400, .error = "ExpiredTokenException", .message = "expired"},
     DYNA_E_ACCESS_DENIED,
     "ExpiredTokenException",
     "expired"},
};

TEST_LOOP(an_error_carries_what_the_service_said, sizeof replies / sizeof *replies) {
    raw_rig_open(&rig, NULL);
    dyna_stub_reply_t reply = replies[_i].reply;
    reply.request_id = "REQ1";
    REQUIRE_OK(dyna_stub_push(rig.stub, &reply));
    const dyna_error_t *error = raw_call(&rig, "GetItem", NULL, NULL)->error;
    REQUIRE_ERROR(error, replies[_i].code, replies[_i].name);
    REQUIRE_STR(dyna_s(error->service_code), replies[_i].name);
    REQUIRE_STR(dyna_s(error->service_message), replies[_i].text);
    REQUIRE_STR(dyna_s(error->request_id), "REQ1");
    REQUIRE_STR(dyna_s(error->operation), "GetItem");
    REQUIRE(error->http_status == reply.status && error->attempts == 1 && !error->transient);
    raw_rig_close(&rig);
}

TEST(throttling_names_the_limit_that_was_hit) {
    raw_rig_open(&rig, &(dyna_client_opts_t){.max_attempts = 1});
    RAW_REPLY(&rig, .status = 400,
              .body = "{\"__type\":\"ThrottlingException\",\"throttlingReasons\":[{\"reason\":"
                      "\"TableReadAccountLimitExceeded\"}]}");
    REQUIRE_ERROR(raw_call(&rig, "GetItem", NULL, NULL)->error, DYNA_E_THROTTLED,
                  "TableReadAccountLimitExceeded");
    raw_rig_close(&rig);
}

static const char request[] = "{\"Key\":{\"pk\":{\"S\":\"SECRET key\"}},\"UpdateExpression\":\"ADD #n0 "
                              ":v0\",\"ExpressionAttributeNames\":{\"#n0\":\"Tags\"},"
                              "\"ExpressionAttributeValues\":{\":v0\":{\"SS\":[\"a\",\"SECRET] member\"]}}}";

static const char *const leaks[][2] = {
    {"Input collection [a, SECRET] member] contains duplicates",
     "Input collection [...] contains duplicates"},
    {"cannot be converted: SECRET key", "cannot be converted: ..."},
    {"lower bound operand: AttributeValue: {N:SECRET as normalised}", "AttributeValue: {...}"},
    {"Value 'stored SECRET' at position 1 isn't valid", "Value '..."},
    {"a table has an attribute", "... table has an attribute"},
};

TEST_LOOP(a_message_explains_without_quoting_data, sizeof leaks / sizeof *leaks) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .error = "ValidationException", .message = leaks[_i][0]);
    const dyna_error_t *error = raw_call(&rig, "UpdateItem", request, NULL)->error;
    REQUIRE_ERROR(error, DYNA_E_VALIDATION, leaks[_i][1]);
    REQUIRE_CONTAINS(dyna_s(error->message), "UpdateExpression: ADD #n0 :v0; #n0 is Tags; :v0 is of type SS");
    REQUIRE(!strstr(error->message, "SECRET"));
    REQUIRE_STR(dyna_s(error->service_message), leaks[_i][0]);
    raw_rig_close(&rig);
}

TEST(neither_a_statement_nor_a_signed_token_is_quoted_back) {
    raw_rig_open(&rig, NULL);
    RAW_REPLY(&rig, .error = "ValidationException", .message = "Unexpected token SECRET");
    REQUIRE(
        !strstr(raw_call(&rig, "ExecuteStatement", "{\"Statement\":\"SELECT SECRET\"}", NULL)->error->message,
                "SECRET"));
    RAW_REPLY(&rig, .error = "InvalidSignatureException",
              .message = "No match.\n\nx-amz-security-token:SECRET");
    const dyna_error_t *error = raw_call(&rig, "GetItem", NULL, NULL)->error;
    REQUIRE_ERROR(error, DYNA_E_ACCESS_DENIED, "No match.");
    REQUIRE(!strstr(error->message, "SECRET") && !strstr(error->service_message, "SECRET"));
    raw_rig_close(&rig);
}

TEST(an_operation_name_cannot_carry_a_header) {
    raw_rig_open(&rig, NULL);
    const char *names[] = {"GetItem\r\nX: y", "", NULL};
    for (size_t i = 0; i < 3; i++)
        REQUIRE_CODE(dyna_send_raw(rig.client, names[i], dyna_s(NULL), NULL, NULL, NULL),
                     DYNA_E_INVALID_ARGUMENT, "letters");
    RAW_REPLY(&rig, .body = "", .times = 1);
    RAW_REPLY(&rig, .body = "{}");
    REQUIRE_STR(raw_call(&rig, "TagResource", NULL, NULL)->result->body, "{}");
    raw_call(&rig, "GetRecords", NULL, NULL);
    REQUIRE_CONTAINS(dyna_s(dyna_recorder_last(dyna_stub_requests(rig.stub), NULL)->head),
                     "DynamoDBStreams_20120810.GetRecords");
    raw_rig_close(&rig);
}
