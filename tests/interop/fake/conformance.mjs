// Runs the public suite nubo-db/dynamodb-conformance, which was recorded on the real service, against the fake.
//   node conformance.mjs PROGRAM SUITE [FILTER...]
// Every test must pass but those of KNOWN_FAILURES. Without the folder SUITE it says so and exits with the code for a skipped test.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, relative, resolve } from 'node:path'
import { startFake } from './servers.mjs'

const SKIPPED = 77
const KNOWN_FAILURES = new Map([
  [
    'rejects ListTagsOfResource with a non-existent ARN',
    "its ARN is of account 000000000000, which on AWS is another's account (access denied) and here is the fake's own (not found)",
  ],
])
const [program, suite, ...filters] = process.argv.slice(2)
if (!existsSync(join(suite, 'vitest.config.ts'))) {
  console.log(`skipped: the conformance suite is not in ${suite}`)
  process.exit(SKIPPED)
}

// The suite's imports need a node_modules beside it, and its own folder is not ours to write in.
const modules = resolve(process.env.DYNALOOP_NODE_MODULES)
const copy = mkdtempSync(join(tmpdir(), 'conformance-'))
process.on('exit', () => rmSync(copy, { recursive: true }))
cpSync(suite, copy, { recursive: true, dereference: true })
symlinkSync(modules, join(copy, 'node_modules'))

const fake = await startFake(program)
const env = { ...process.env, DYNAMODB_ENDPOINT: fake.url, AWS_ACCESS_KEY_ID: 'dummy', AWS_SECRET_ACCESS_KEY: 'dummy', AWS_REGION: 'us-east-1' }
const options = ['run', '--no-cache', '--configLoader=runner', '--reporter=json', '--outputFile=results.json', ...filters]
await once(spawn(process.execPath, [join(modules, 'vitest/vitest.mjs'), ...options], { cwd: copy, env, stdio: ['ignore', 'ignore', 'inherit'] }), 'exit')
await fake.stop()

const results = JSON.parse(readFileSync(join(copy, 'results.json'), 'utf8'))
let unexplained = 0
for (const file of results.testResults) {
  const name = relative(copy, file.name)
  if (file.message) console.log(`${name}: ${file.message}`), unexplained++
  for (const test of file.assertionResults.filter(test => test.status !== 'passed')) {
    const known = KNOWN_FAILURES.get(test.title)
    console.log(`${known ? 'known' : test.status}: ${name}: ${test.title}\n    ${known ?? test.failureMessages[0]?.split('\n')[0] ?? ''}`)
    if (!known) unexplained++
  }
}
console.log(`The fake passes ${results.numPassedTests} of ${results.numTotalTests} conformance tests.`)
process.exit(unexplained || !results.numPassedTests ? 1 : 0)
