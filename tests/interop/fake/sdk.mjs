// The AWS SDK for JavaScript against dynaloop-fake, which fails and drops some of its requests.
//   node sdk.mjs PROGRAM
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { createRequire } from 'node:module'
import { creation, tables } from './requests.mjs'
import { startFake } from './servers.mjs'

for (const mistake of ['--port=65536', '--fault=throttle=2', '--fault=unknown=1', '--seed', '--unknown', 'extra']) {
  const { status, stderr } = spawnSync(process.argv[2], ['--port=0', mistake], { encoding: 'utf8', timeout: 30000 })
  assert.equal(status, 2, mistake)
  assert.ok(stderr.includes(mistake.split('=')[0]), stderr)
}

const sdk = createRequire(`${process.env.DYNALOOP_NODE_MODULES}/`)('@aws-sdk/client-dynamodb')
const fake = await startFake(process.argv[2], ['--fault', 'server-error=0.05', '--fault', 'lost-request=0.05', '--table-delay', '200'])
const client = new sdk.DynamoDB({
  endpoint: fake.url,
  region: 'us-east-1',
  credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
  maxAttempts: 8,
})

const table = tables('sdk').at(-1), TableName = table.name
const waiting = { client, minDelay: 0.1, maxDelay: 0.2, maxWaitTime: 60 }
const { TableDescription } = await client.createTable({ ...creation(table), Tags: [{ Key: 'team', Value: 'shop' }] })
assert.ok(Math.abs(TableDescription.CreationDateTime - Date.now()) < 60000)
await sdk.waitUntilTableExists(waiting, { TableName })
assert.deepEqual((await client.listTagsOfResource({ ResourceArn: TableDescription.TableArn })).Tags, [{ Key: 'team', Value: 'shop' }])

/** @param {number} number @returns {object} */
const key = number => ({ pk: { S: 'a' }, sk: { S: String(number).padStart(3, '0') } })
const Item = {
  ...key(0),
  text: { S: 'é\u0000"𝄞' },
  bytes: { B: new Uint8Array([0, 255]) },
  sets: { L: [{ SS: ['a', 'b'] }, { NS: ['1', '2.5'] }, { BS: [new Uint8Array([1])] }] },
  map: { M: { yes: { BOOL: true }, nothing: { NULL: true } } },
}
const put = await client.putItem({ TableName, Item, ReturnConsumedCapacity: 'TOTAL' })
assert.ok(put.$metadata.requestId)
assert.equal(put.ConsumedCapacity.CapacityUnits, 2)
assert.deepEqual((await client.getItem({ TableName, Key: key(0) })).Item, Item)

const guard = { TableName, ConditionExpression: 'attribute_not_exists(pk)', ReturnValuesOnConditionCheckFailure: 'ALL_OLD' }
await assert.rejects(client.putItem({ ...guard, Item }), error => error instanceof sdk.ConditionalCheckFailedException && error.Item.text.S === Item.text.S)
await assert.rejects(client.getItem({ TableName: 'absent', Key: key(0) }), sdk.ResourceNotFoundException)
await assert.rejects(client.getItem({ TableName, Key: {} }), { name: 'ValidationException' })
const select = { Statement: `SELECT * FROM "${TableName}" WHERE pk = ? AND sk = ?`, Parameters: [Item.pk, Item.sk] }
assert.deepEqual((await client.executeStatement(select)).Items, [Item])
await assert.rejects(client.executeStatement({ Statement: `INSERT INTO "${TableName}" VALUE ?`, Parameters: [{ M: Item }] }), sdk.DuplicateItemException)
await assert.rejects(client.createBackup({ TableName, BackupName: 'backup' }), /does not support the operation CreateBackup/)

const numbers = Array.from({ length: 100 }, (_, i) => i + 1)
const puts = numbers.map(number => ({ PutRequest: { Item: { ...key(number), gs: { S: 'g' }, ln: { N: `${-number}` } } } }))
await Promise.all([0, 25, 50, 75].map(first => client.batchWriteItem({ RequestItems: { [TableName]: puts.slice(first, first + 25) } })))
assert.equal((await client.batchGetItem({ RequestItems: { [TableName]: { Keys: numbers.map(key) } } })).Responses[TableName].length, 100)

const found = []
const query = { TableName, IndexName: 'whole', KeyConditionExpression: 'gs = :g', ExpressionAttributeValues: { ':g': { S: 'g' } } }
for await (const page of sdk.paginateQuery({ client, pageSize: 3 }, query)) found.push(...page.Items.map(item => -item.ln.N))
assert.deepEqual(found.reverse(), numbers)

const add = { Update: { TableName, Key: key(1), UpdateExpression: 'ADD ln :n', ExpressionAttributeValues: { ':n': { N: '0.5' } } } }
await client.transactWriteItems({ TransactItems: [add] })
await assert.rejects(client.transactWriteItems({ TransactItems: [add, { Put: { ...guard, Item } }] }), error => {
  assert.deepEqual(error.CancellationReasons.map(reason => reason.Code), ['None', 'ConditionalCheckFailed'])
  return error instanceof sdk.TransactionCanceledException
})
assert.equal((await client.transactGetItems({ TransactItems: [{ Get: { TableName, Key: key(1) } }] })).Responses[0].Item.ln.N, '-0.5')

await client.updateTimeToLive({ TableName, TimeToLiveSpecification: { Enabled: true, AttributeName: 'until' } })
await client.deleteTable({ TableName })
await sdk.waitUntilTableNotExists(waiting, { TableName })
client.destroy()
await fake.stop()
console.log('the SDK works against the fake')
