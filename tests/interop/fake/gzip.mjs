// The server's gzip, in both directions, against Node's zlib.
//   node gzip.mjs PROGRAM
import assert from 'node:assert/strict'
import { once } from 'node:events'
import http from 'node:http'
import { gunzipSync, gzipSync } from 'node:zlib'
import { startFake } from './servers.mjs'

const fake = await startFake(process.argv[2], ['--table', 'tab'])

/** @param {string} operation @param {Buffer | string} body @param {Record<string, string>} more
 * @returns {Promise<{ status: number, headers: Record<string, string>, bytes: Buffer }>} */
async function post(operation, body, more) {
  const headers = { 'content-type': 'application/x-amz-json-1.0', 'x-amz-target': `DynamoDB_20120810.${operation}`, ...more }
  const [response] = await once(http.request(fake.url, { method: 'POST', headers }).end(body), 'response')
  return { status: response.statusCode, headers: response.headers, bytes: Buffer.concat(await response.toArray()) }
}

/** A gzip file ends with the CRC-32 and the size of its contents. @param {Buffer} bytes @returns {string} */
const crc32 = bytes => String(gzipSync(bytes).subarray(-8).readUInt32LE())

const Key = { pk: { S: 'a' }, sk: { S: 'b' } }
const Item = { ...Key, text: { S: 'many words '.repeat(20000) } }
const put = JSON.stringify({ TableName: 'tab', Item })
const gzipped = { 'Content-Encoding': 'GZip' }
assert.equal((await post('PutItem', gzipSync(put), gzipped)).status, 200)
assert.equal((await post('PutItem', Buffer.concat([gzipSync(put.slice(0, 99)), gzipSync(put.slice(99))]), gzipped)).status, 200)
for (const damaged of [gzipSync(put).subarray(0, 100), Buffer.concat([gzipSync(put), Buffer.from('x')]), put, ''])
  assert.equal((await post('PutItem', damaged, gzipped)).status, 500)
assert.equal((await post('PutItem', gzipSync(Buffer.alloc(17 << 20)), gzipped)).status, 413)
assert.equal((await post('PutItem', put, { 'Content-Encoding': 'br' })).status, 415)

for (const [accepted, compresses] of [['gzip', true], ['br, GZIP ;q=0.5', true], ['gzip;q=0.0', false], ['identity', false]]) {
  const { headers, bytes } = await post('GetItem', JSON.stringify({ TableName: 'tab', Key }), { 'Accept-Encoding': accepted })
  assert.equal(headers['content-encoding'], compresses ? 'gzip' : undefined)
  assert.equal(headers['x-amz-crc32'], crc32(bytes))
  assert.deepEqual(JSON.parse(compresses ? gunzipSync(bytes) : bytes), { Item })
}
assert.equal((await post('ListTables', '{}', { 'Accept-Encoding': 'gzip' })).headers['content-encoding'], undefined)
await fake.stop()
process.exit(0)
