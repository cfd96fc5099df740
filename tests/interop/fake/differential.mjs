// Sends the same seeded requests to the fake and to dynalite or moto, and compares the answers.
//   node differential.mjs PROGRAM dynalite|moto COUNT
// DYNALOOP_TEST_SEED chooses other requests. A difference fails the test unless differences.mjs explains it.
import { isDeepStrictEqual } from 'node:util'
import { differences } from './differences.mjs'
import { Generator, creation, tables } from './requests.mjs'
import { connect, startFake } from './servers.mjs'

/** @typedef {import('./requests.mjs').Case} Case */
/** @typedef {import('./servers.mjs').Send} Send */
/** @typedef {Record<string, any>} Answer a reply's body; a refusal's has `error` and `message` */

const MIXES = {
  dynalite: { PutItem: 8, UpdateItem: 12, GetItem: 4, DeleteItem: 2, Query: 10, Scan: 3, BatchGetItem: 2, BatchWriteItem: 2, CreateTable: 1 },
  moto: { TransactWriteItems: 3, TransactGetItems: 1 },
}
const MAX_SHOWN = 15

/** @param {any[]} list @returns {any[]} */
const sorted = list => list.map(value => [JSON.stringify(value), value]).sort(([a], [b]) => (a < b ? -1 : +(a > b))).map(pair => pair[1])

/** Members and sets in one order. @param {any} value @param {string} name @returns {any} */
function canonical(value, name = '') {
  if (Array.isArray(value)) return /^[SNB]S$/.test(name) ? [...value].sort() : value.map(element => canonical(element))
  if (value === null || typeof value !== 'object') return value
  return Object.fromEntries(Object.keys(value).sort().map(key => [key, canonical(value[key], key)]))
}

/** @param {Send} send @param {string} operation @param {object} request @returns {Promise<Answer>} */
async function ask(send, operation, request) {
  const { status, body } = await send(operation, request)
  if (status === 200) return canonical(body)
  const { __type = `HTTP ${status}`, message, Message, ...rest } = body
  return { error: __type.replace(/.*#/, ''), message: message ?? Message ?? '', ...canonical(rest) }
}

/** The service defines no order for a scan, a batch, or equal keys of an index: those are read to their end
 * and sorted. @param {Send} send @param {Case} test @returns {Promise<Answer>} */
async function answer(send, { operation, request, table }) {
  const first = await ask(send, operation, request)
  if (first.error) return first
  if (operation === 'BatchGetItem') for (const name in first.Responses) first.Responses[name] = sorted(first.Responses[name])
  if (operation !== 'Scan' && !request.IndexName) return first
  for (let start = first.LastEvaluatedKey; start; ) {
    const page = await ask(send, operation, { ...request, ExclusiveStartKey: start })
    if (page.error) return page
    first.Items?.push(...page.Items)
    first.Count += page.Count
    first.ScannedCount += page.ScannedCount
    start = page.LastEvaluatedKey
  }
  if (first.LastEvaluatedKey) {
    first.LastEvaluatedKey = Object.keys(first.LastEvaluatedKey)
    delete first.ConsumedCapacity
  }
  const sortKey = operation === 'Query' && table.indexes.find(index => index.name === request.IndexName).keys[1]?.[0]
  if (sortKey) first.order = first.Items?.map(item => item[sortKey])
  if (first.Items) first.Items = sorted(first.Items)
  return first
}

/** What a request may have written, as GetItem requests. @param {Case} test @returns {object[]} */
function written({ operation, request }) {
  let writes = /^(Put|Update|Delete)Item$/.test(operation) ? [request] : []
  if (operation === 'TransactWriteItems') writes = request.TransactItems.flatMap(Object.values)
  if (operation === 'BatchWriteItem')
    writes = Object.entries(request.RequestItems).flatMap(([TableName, list]) => list.flatMap(Object.values).map(write => ({ TableName, ...write })))
  return writes.flatMap(({ TableName, Key, Item }) => {
    const keys = all.find(table => table.name === TableName)?.keys
    return keys ? [{ TableName, Key: Key ?? Object.fromEntries(keys.map(([name]) => [name, Item[name]])) }] : []
  })
}

/** An update's answer includes the item that it left. @param {Send} send @param {Case} test @returns {Promise<Answer>} */
async function outcome(send, test) {
  const result = await answer(send, test)
  const updates = test.operation === 'UpdateItem' || test.request.TransactItems?.some(action => action.Update)
  if (!result.error && updates) result.stored = await Promise.all(written(test).map(get => ask(send, 'GetItem', get)))
  return result
}

const [program, peerName, count] = process.argv.slice(2)
const seed = Number(process.env.DYNALOOP_TEST_SEED ?? 1)
const fake = await startFake(program)
const sides = [connect(fake.url), connect(process.env[`DYNALOOP_${peerName.toUpperCase()}`])]
const onBoth = (operation, request) => Promise.all(sides.map(send => ask(send, operation, request)))
const all = tables(`diff-${process.pid}`)
for (const table of all) {
  for (const created of await onBoth('CreateTable', creation(table))) if (created.error) throw new Error(created.message)
  while ((await onBoth('DescribeTable', { TableName: table.name })).some(({ Table }) => Table.TableStatus !== 'ACTIVE'));
}

const generator = new Generator(seed, all, peerName === 'moto')
const operations = Object.entries(MIXES[peerName]).flatMap(([operation, weight]) => Array(weight).fill(operation))
const known = differences[peerName].map(difference => ({ ...difference, seen: 0 }))
const tally = { legacy: 0, equal: 0, refused: 0, explained: 0, unexplained: 0 }

/** Strikes from both answers what known differences explain. @param {Case} test @param {Answer} ours
 * @param {Answer} theirs @returns {boolean} whether nothing else differs */
function explain(test, ours, theirs) {
  for (const difference of known) {
    const verdict = difference.explains(ours, theirs, test)
    if (!verdict) continue
    difference.seen++
    if (verdict === true) return true
    for (const member of [verdict].flat()) delete ours[member], delete theirs[member]
    if (isDeepStrictEqual(ours, theirs)) return true
  }
  return false
}

/** @param {Case} test @param {string} label @returns {Promise<void>} */
async function compare(test, label) {
  const [ours, theirs] = await Promise.all(sides.map(send => outcome(send, test)))
  if (ours.error) tally.refused++
  if (test.traits.has('legacy')) tally.legacy++
  if (isDeepStrictEqual(ours, theirs)) return void tally.equal++
  const diverged = !ours.error !== !theirs.error || !isDeepStrictEqual(ours.stored, theirs.stored)
  if (explain(test, ours, theirs)) tally.explained++
  else if (++tally.unexplained <= MAX_SHOWN) {
    const show = value => JSON.stringify(value).replace(/(.)\1{40,}/g, '$1...')
    console.log(`${label}: ${test.operation} ${show(test.request)}\n  fake: ${show(ours)}\n  ${peerName}: ${show(theirs)}`)
  }
  if (diverged) for (const target of written(test)) await onBoth('DeleteItem', target)
}

for (let i = 0; i < Number(count); i++) await compare(generator.next(operations), `seed ${seed}, request ${i}`)
for (const table of all) {
  await compare({ operation: 'Scan', request: { TableName: table.name }, table, traits: new Set() }, 'at the end')
  await onBoth('DeleteTable', { TableName: table.name })
}
await fake.stop()
for (const { seen, what, source } of known) console.log(`${String(seen).padStart(6)}  ${what}\n        ${source}`)
console.log(`${count} requests to the fake and ${peerName}:`, tally)
process.exit(tally.unexplained ? 1 : 0)
