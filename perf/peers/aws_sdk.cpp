// AWS SDK for C++ core: AWSJsonClient, SigV4, libcurl, JsonValue copied straight into a struct.
// A LOWER BOUND on the real DynamoDBClient, which adds endpoint rules and an AttributeValue tree.
// The SDK blocks a thread per call, so concurrency N is N threads.
//   driver URL WORKLOAD CONCURRENCY WARMUP_S ROUND_S ROUNDS      (run in the fixtures directory)
#include "../meter.h"
#include <atomic>
#include <aws/core/AmazonSerializableWebServiceRequest.h>
#include <aws/core/Aws.h>
#include <aws/core/auth/AWSAuthSigner.h>
#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/client/AWSClient.h>
#include <aws/core/client/AWSErrorMarshaller.h>
#include <aws/core/client/ClientConfiguration.h>
#include <aws/core/utils/Outcome.h>
#include <aws/core/utils/json/JsonSerializer.h>
#include <barrier>
#include <err.h>
#include <thread>

using Aws::Utils::Array;
using Aws::Utils::Json::JsonValue;
using Aws::Utils::Json::JsonView;
using std::string;

struct Line {
    string sku;
    int quantity;
    double price;
};

struct Order {
    string pk, sk, type, customer_id, status, street, city, zip;
    string placed_at; // left as text, in the SDK's favour
    int number;
    double total;
    bool paid;
    std::vector<string> tags;
    std::vector<Line> lines;
};

static string s(JsonView v, const char *name) { return v.GetObject(name).GetString("S"); }
static double n(JsonView v, const char *name) {
    return strtod(v.GetObject(name).GetString("N").c_str(), nullptr);
}
static JsonValue tagged(const char *tag, const string &v) {
    return std::move(JsonValue().WithString(tag, v));
}
static JsonValue S(const string &v) { return tagged("S", v); }
static JsonValue N(double v) { return tagged("N", std::to_string(v)); }
static JsonValue N(int v) { return tagged("N", std::to_string(v)); }
static JsonValue M(JsonValue &v) { return std::move(JsonValue().WithObject("M", std::move(v))); }

static Order decode(JsonView v) {
    JsonView to = v.GetObject("ShipTo").GetObject("M");
    Order o{s(v, "pk"),
            s(v, "sk"),
            s(v, "_type"),
            s(v, "CustomerId"),
            s(v, "Status"),
            s(to, "Street"),
            s(to, "City"),
            s(to, "Zip"),
            s(v, "PlacedAt"),
            int(n(v, "Number")),
            n(v, "Total"),
            v.GetObject("Paid").GetBool("BOOL"),
            {},
            {}};
    auto tags = v.GetObject("Tags").GetArray("SS"), lines = v.GetObject("Lines").GetArray("L");
    for (size_t i = 0; i < tags.GetLength(); i++) o.tags.push_back(tags[i].AsString());
    for (size_t i = 0; i < lines.GetLength(); i++) {
        JsonView l = lines[i].GetObject("M");
        o.lines.push_back({s(l, "Sku"), int(n(l, "Quantity")), n(l, "Price")});
    }
    return o;
}

static JsonValue encode(const Order &o) {
    Array<JsonValue> tags(o.tags.size()), lines(o.lines.size());
    for (size_t i = 0; i < o.tags.size(); i++) tags[i].AsString(o.tags[i]);
    for (size_t i = 0; i < o.lines.size(); i++) {
        const Line &l = o.lines[i];
        lines[i] = M(JsonValue()
                         .WithObject("Sku", S(l.sku))
                         .WithObject("Quantity", N(l.quantity))
                         .WithObject("Price", N(l.price)));
    }
    JsonValue v;
    v.WithObject("pk", S(o.pk))
        .WithObject("sk", S(o.sk))
        .WithObject("_type", S(o.type))
        .WithObject("CustomerId", S(o.customer_id))
        .WithObject("Number", N(o.number))
        .WithObject("Status", S(o.status))
        .WithObject("PlacedAt", S(o.placed_at))
        .WithObject("Total", N(o.total))
        .WithObject("Paid", std::move(JsonValue().WithBool("BOOL", o.paid)))
        .WithObject("Tags", std::move(JsonValue().WithArray("SS", std::move(tags))))
        .WithObject("ShipTo", M(JsonValue()
                                    .WithObject("Street", S(o.street))
                                    .WithObject("City", S(o.city))
                                    .WithObject("Zip", S(o.zip))))
        .WithObject("Lines", std::move(JsonValue().WithArray("L", std::move(lines))));
    return v;
}

struct Request : Aws::AmazonSerializableWebServiceRequest {
    const char *op;
    JsonValue body;
    Request(const char *op, const char *table) : op(op) { body.WithString("TableName", table); }
    const char *GetServiceRequestName() const override { return op; }
    Aws::String SerializePayload() const override { return body.View().WriteCompact(); }
    Aws::Http::HeaderValueCollection GetHeaders() const override {
        return {{"content-type", Aws::AMZN_JSON_CONTENT_TYPE_1_0},
                {"x-amz-target", string("DynamoDB_20120810.") + op}};
    }
};

class Client : public Aws::Client::AWSJsonClient {
    Aws::Http::URI uri;

    Aws::Client::JsonOutcome send(const Request &r) const {
        auto outcome = MakeRequest(uri, r, Aws::Http::HttpMethod::HTTP_POST, Aws::Auth::SIGV4_SIGNER);
        if (!outcome.IsSuccess()) errx(1, "%s", outcome.GetError().GetMessage().c_str());
        return outcome;
    }

    static void check(const Order &o, int number) {
        if (o.number != number || o.tags.size() != 3 || !(o.lines.at(1).price > 0)) errx(1, "bad decode");
    }

  public:
    explicit Client(const Aws::Client::ClientConfiguration &config)
        : AWSJsonClient(
              config,
              std::make_shared<Aws::Client::AWSAuthV4Signer>(
                  std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>("DUMMYDUMMYDUMMYDUMMY", "dummy"),
                  "dynamodb", config.region),
              std::make_shared<Aws::Client::JsonErrorMarshaller>()),
          uri(config.endpointOverride) {
        SetServiceClientName("DynamoDB");
    }

    Order get() const {
        Request r("GetItem", "Orders");
        r.body.WithObject(
            "Key",
            std::move(JsonValue().WithObject("pk", S("CUSTOMER#alice")).WithObject("sk", S("ORDER#000001"))));
        Order o = decode(send(r).GetResult().GetPayload().View().GetObject("Item"));
        check(o, 1);
        return o;
    }

    void put(const Order &o) const {
        Request r("PutItem", "Orders");
        r.body.WithObject("Item", encode(o));
        send(r);
    }

    void query(const char *table, int count) const {
        Request r("Query", table);
        r.body.WithString("KeyConditionExpression", "pk = :pk AND begins_with(sk, :sk)")
            .WithObject(
                "ExpressionAttributeValues",
                std::move(JsonValue().WithObject(":pk", S("CUSTOMER#alice")).WithObject(":sk", S("ORDER#"))));
        auto outcome = send(r);
        auto items = outcome.GetResult().GetPayload().View().GetArray("Items");
        std::vector<Order> orders;
        orders.reserve(items.GetLength());
        for (size_t i = 0; i < items.GetLength(); i++) orders.push_back(decode(items[i]));
        check(orders.at(count - 1), count);
    }
};

static void run(char **argv) {
    const string workload = argv[2];
    const int concurrency = atoi(argv[3]), rounds = atoi(argv[6]) + 1;
    Aws::Client::ClientConfiguration config(
        Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
    config.region = "us-east-1";
    config.endpointOverride = argv[1];
    config.caFile = "cert.pem";
    config.disableExpectHeader =
        !getenv("CPP_EXPECT"); // the default sends Expect: 100-continue, an extra round trip
    config.maxConnections = concurrency;
    config.connectTimeoutMs = config.requestTimeoutMs = 30000; // 64 threads share one core
    const Client client(config);
    const Order order = client.get();

    std::atomic<long> calls;
    std::barrier sync(concurrency + 1);
    double deadline = 0;
    std::vector<std::jthread> threads;
    for (int i = 0; i < concurrency; i++)
        threads.emplace_back([&] {
            for (int r = 0; r < rounds; r++) {
                sync.arrive_and_wait();
                do {
                    if (workload == "get")
                        client.get();
                    else if (workload == "put")
                        client.put(order);
                    else if (workload == "q100")
                        client.query("Orders", 100);
                    else
                        client.query("OrdersBig", 1900);
                    calls++;
                } while (meter_wall_us() < deadline);
                sync.arrive_and_wait();
            }
        });
    for (int r = 0; r < rounds; r++) {
        meter_t start = meter_now();
        calls = 0;
        deadline = start.wall + atof(argv[r ? 5 : 4]) * 1e6;
        sync.arrive_and_wait();
        sync.arrive_and_wait();
        meter_report(start, calls);
        putchar('\n');
    }
}

int main(int argc, char **argv) {
    if (argc != 7) errx(2, "usage: driver URL WORKLOAD CONCURRENCY WARMUP_S ROUND_S ROUNDS");
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    Aws::SDKOptions options;
    Aws::InitAPI(options);
    run(argv);
    Aws::ShutdownAPI(options);
}
