// The AWS SDK for JavaScript v3 with its defaults, for the bad-weather benchmark. weather/drivers.py describes its
// arguments and what it prints.
import { setTimeout as sleep } from "node:timers/promises";
import { BatchWriteItemCommand, DynamoDBClient, GetItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";

const [endpoint, workload, ...numbers] = process.argv.slice(2);
const [rate, seconds, burst, burstAtS] = numbers.map(Number);
const client = new DynamoDBClient({ endpoint });

const key = (number) => ({ pk: { S: "CUSTOMER#alice" }, sk: { S: `ORDER#${String(number).padStart(6, "0")}` } });
const get = () => client.send(new GetItemCommand({ TableName: "Orders", Key: key(1) }));
const put = () => client.send(new PutItemCommand({ TableName: "Orders", Item: key(1) }));

// The SDK has no bulk writer. This is the usual loop: 25 at a time, and what is left over again after a pause.
async function writeAll() {
  const pending = Array.from({ length: burst }, (_, i) => ({ PutRequest: { Item: key(i) } }));
  while (pending.length) {
    const reply = await client.send(new BatchWriteItemCommand({ RequestItems: { Orders: pending.splice(0, 25) } }));
    const left = reply.UnprocessedItems?.Orders ?? [];
    pending.unshift(...left);
    if (left.length) await sleep(1000);
  }
}

console.log("ready");
const began = performance.now();
const calls = [];

function start(kind, dueS, call) {
  const end = (outcome) => console.log(kind, dueS * 1000, performance.now() - began - dueS * 1000, outcome);
  calls.push(call().then(() => end("ok"), () => end("error")));
}

async function sleepUntil(dueS) {
  const wait = began + dueS * 1000 - performance.now();
  if (wait > 0) await sleep(wait);
}

async function startSteady() {
  for (let i = 0; i < rate * seconds; i++) {
    await sleepUntil(i / rate);
    if (workload === "mixed" && i % 2) start("put", i / rate, put);
    else start("get", i / rate, get);
  }
}

async function startBurst() {
  await sleepUntil(burstAtS);
  for (let i = 0; i < burst; i++) start("get", burstAtS, get);
}

if (workload === "writer" || workload === "batch") start(workload, 0, writeAll);
else await Promise.all([startSteady(), startBurst()]);
await Promise.all(calls);
client.destroy();
