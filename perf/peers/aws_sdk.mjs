// AWS SDK for JavaScript v3 with lib-dynamodb. Items are the document client's plain objects.
//   node aws_sdk.mjs URL WORKLOAD CONCURRENCY WARMUP_S ROUND_S ROUNDS   (run in the fixtures directory)
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { DynamoDBClient, PutItemCommand, SearchVectorsCommand } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocumentClient, GetCommand, PutCommand, QueryCommand } from "@aws-sdk/lib-dynamodb";

const [endpoint, workload, ...numbers] = process.argv.slice(2);
const [concurrency, warmup, seconds, rounds] = numbers.map(Number);
const agent = { keepAlive: true, maxSockets: concurrency };
const plain = new DynamoDBClient({
  endpoint,
  region: "us-east-1",
  credentials: { accessKeyId: "DUMMYDUMMYDUMMYDUMMY", secretAccessKey: "dummy" },
  defaultsMode: "legacy",
  requestHandler: {
    httpAgent: new http.Agent(agent),
    httpsAgent: new https.Agent({ ...agent, ca: readFileSync("cert.pem") }),
  },
});
const client = DynamoDBDocumentClient.from(plain);

function check(order, number) {
  if (order.Number !== number || order.Tags.size !== 3 || !(order.Lines[1].Price > 0)) throw new Error("bad decode");
  return order;
}

async function get() {
  const Key = { pk: "CUSTOMER#alice", sk: "ORDER#000001" };
  return check((await client.send(new GetCommand({ TableName: "Orders", Key }))).Item, 1);
}

async function query(TableName, count) {
  const { Items } = await client.send(new QueryCommand({
    TableName,
    KeyConditionExpression: "pk = :pk AND begins_with(sk, :sk)",
    ExpressionAttributeValues: { ":pk": "CUSTOMER#alice", ":sk": "ORDER#" },
  }));
  check(Items[count - 1], count);
}

// Vectors go through the plain client, which takes less CPU for them than the document client.
const vector = workload.startsWith("vector-") && JSON.parse(readFileSync("vector.json", "utf8"));
const marshalled = () => vector.map((number) => ({ N: String(number) }));

async function search() {
  const { SearchResults } = await plain.send(new SearchVectorsCommand({
    TableName: "Notes", IndexName: "Similar", TopK: 10, SearchVector: marshalled(),
  }));
  if (!(SearchResults[9].Score > 0)) throw new Error("bad decode");
}

const order = vector || await get();
const call = {
  get,
  put: () => client.send(new PutCommand({ TableName: "Orders", Item: order })),
  "vector-search": search,
  "vector-put": () => plain.send(new PutItemCommand({
    TableName: "Notes", Item: { Id: { S: "note" }, Embedding: { L: marshalled() } },
  })),
  q100: () => query("Orders", 100),
  q1m: () => query("OrdersBig", 1900),
}[workload];

async function round(duration) {
  const start = performance.now(), before = process.cpuUsage();
  let calls = 0;
  await Promise.all(Array.from({ length: concurrency }, async () => {
    do {
      await call();
      calls++;
    } while (performance.now() - start < duration * 1000);
  }));
  const { user, system } = process.cpuUsage(before);
  const rss = /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];
  console.log(calls, user, system, Math.round((performance.now() - start) * 1000), rss);
}

await round(warmup);
for (let i = 0; i < rounds; i++) await round(seconds);
client.destroy();
