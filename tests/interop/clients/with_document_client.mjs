// The JavaScript document client's side of test_clients.c.
//   node with_document_client.mjs write|check TABLE
import assert from 'node:assert/strict'
import { createRequire } from 'node:module'

const load = createRequire(`${process.env.DYNALOOP_NODE_MODULES}/`)
const client = load('@aws-sdk/lib-dynamodb').DynamoDBDocument.from(new (load('@aws-sdk/client-dynamodb').DynamoDB)({
  endpoint: process.env.DYNALOOP_TEST_ENDPOINT,
  region: 'us-east-1',
  credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
}))
const [mode, TableName] = process.argv.slice(2)
const created = new Date(Date.UTC(2026, 0, 1, 10, 0, 0, 123)).toISOString()
const later = new Date(Date.UTC(2026, 0, 2, 14)).toISOString()
const item = {
  pk: 'SCRIPT#ann', sk: `AT#${created}`, name: 'ann', created_at: created, plan: 'free',
  owner: null, visits: null, seen_at: null, ratio: 1 / 3, active: 1,
  tags: new Set(['a', 'b']), logins: [created, later],
  address: { city: 'Bern', zip: null, since: later, floor: 2 },
  settings: { colors: new Set(['red']), icon: new Uint8Array([0, 1]), theme: null },
  undeclared: new Set([1, 2.5]),
}

if (mode === 'write') {
  await client.put({ TableName, Item: item })
} else {
  Object.assign(item, { plan: 'paid', owner: 'bob', visits: 1, seen_at: new Date(Date.UTC(2030, 0, 1, 12)).toISOString() })
  item.address.city = 'Thun'
  item.logins.shift()
  assert.deepEqual((await client.scan({ TableName, ConsistentRead: true })).Items, [item])
}
