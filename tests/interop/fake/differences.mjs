// Where the fake and a peer answer differently, and what shows which of them answers as DynamoDB does.
//
// Three public suites are run against the real service, and are cited here by file:
//   conformance  github.com/nubo-db/dynamodb-conformance, under tests/
//   alternator   github.com/scylladb/scylladb, under test/alternator/
//   extenddb     github.com/ExtendDB/extenddb, under tests/
// Issues that are cited quote an answer of the real service.
// "Unsettled" marks a difference for which no such source was found.

/** @typedef {import('./requests.mjs').Case} Case */
/** @typedef {Record<string, any>} Answer */
/** `explains` gives true for all of an answer, the names of members, or nothing.
 * @typedef {{ what: string, source: string, explains: (ours: Answer, theirs: Answer, test: Case) => any }} Difference */

/** @param {Answer} answer @param {RegExp} pattern @returns {boolean} */
const says = (answer, pattern) => pattern.test(answer.message ?? '')

/** Whether each got as far as evaluating its expressions. @param {Answer[]} answers @returns {boolean} */
const evaluated = (...answers) => answers.every(answer => !answer.error || says(answer, /conditional request|update expression|does not exist in the item/))

/** @param {Answer} answer @returns {number | undefined} */
const tableUnits = answer => [answer.ConsumedCapacity].flat()[0]?.Table?.CapacityUnits

/** @param {Answer} answer @returns {string[]} */
const reasons = answer => answer.CancellationReasons?.map(reason => reason.Code) ?? []

/** @param {Case} test @returns {Record<string, any>[]} the entries of its legacy condition or filter */
const legacyEntries = ({ request }) => Object.values(request.Expected ?? request.QueryFilter ?? request.ScanFilter ?? {})

/** Whether each got as far as testing its legacy condition. @param {Answer[]} answers @returns {boolean} */
const tested = (...answers) => answers.every(answer => evaluated(answer) || says(answer, /^Type mismatch for attribute/))

/** @type {Record<string, Difference[]>} */
export const differences = {
  dynalite: [
    {
      what: 'dynalite words syntax errors as its parser generator does',
      source: 'conformance tier3/error-messages/transactGetItems.test.ts has the wording of the fake',
      explains: (ours, theirs) => says(ours, /: Syntax error; token/) && theirs.message?.startsWith(ours.message.split('; token')[0]),
    },
    {
      what: 'NOT may repeat; dynalite takes the second for a name',
      source: 'alternator test_condition_expression.py, test_update_condition_not',
      explains: (ours, theirs, { request }) => JSON.stringify(request).includes('NOT NOT ') && says(theirs, /Syntax error|reserved keyword: NOT/),
    },
    {
      what: 'a keyword in place of a name is a syntax error; dynalite calls it a reserved word',
      source: 'extenddb, class TestSyntaxErrorWording: AND or OR where a name belongs is a syntax error',
      explains: (ours, theirs) => says(ours, /token: "(AND|OR|SET)"/i) && says(theirs, /reserved keyword: (AND|OR|SET)$/i),
    },
    {
      what: 'dynalite does not charge writes for their indexes',
      source: 'conformance tier1/putItem/indexConsumedCapacity.test.ts',
      explains: (ours, theirs, { operation, table }) =>
        table.indexes.length && /Put|Update|Delete|Write/.test(operation) && ours.ConsumedCapacity && tableUnits(ours) === tableUnits(theirs) && 'ConsumedCapacity',
    },
    {
      what: 'dynalite ignores ConsistentRead on a scan: it charges half, and allows it on a global index',
      source: 'Developer Guide, "DynamoDB read and write operations"; alternator test_gsi.py, test_gsi_strong_consistency',
      explains: (ours, theirs, { operation, request }) =>
        operation === 'Scan' && request.ConsistentRead && (says(ours, /^Consistent reads/) || (ours.ConsumedCapacity && 'ConsumedCapacity')),
    },
    {
      what: 'a page without items costs the least that a read can; dynalite charges nothing',
      source: 'Developer Guide, "DynamoDB read and write operations": a query is charged even if no data exists',
      explains: (ours, theirs) => ours.ScannedCount === 0 && theirs.ConsumedCapacity?.CapacityUnits === 0 && 'ConsumedCapacity',
    },
    {
      what: 'with nothing to return, an update has no Attributes; dynalite sends an empty one',
      source: 'alternator test_returnvalues.py, test_update_item_returnvalues_updated_old',
      explains: (ours, theirs) => !ours.Attributes && JSON.stringify(theirs.Attributes) === '{}' && 'Attributes',
    },
    {
      what: 'an update that only removes does nothing to a missing item; dynalite creates it',
      source: 'alternator test_item.py, test_update_item_non_existent; test_update_expression.py, test_nested_attribute_remove_from_missing_item',
      explains: (ours, theirs, { traits }) => traits.has('only takes away') && ours.stored && !ours.stored[0].Item && evaluated(theirs),
    },
    {
      what: 'list indexes refer to the list as it was; dynalite applies actions one after another',
      source: 'alternator test_update_expression.py, test_nested_attribute_update_array_out_of_bounds; test_returnvalues.py, test_update_item_returnvalues_nested',
      explains: (ours, theirs, { traits }) => traits.has('changes several elements') && evaluated(ours, theirs),
    },
    {
      what: 'SET copies the old value; dynalite shares it, so that an ADD or DELETE changes both',
      source: 'alternator test_update_expression.py, test_update_expression_multi_with_copy',
      explains: (ours, theirs, { traits }) => traits.has('copies what it changes') && !ours.error && !theirs.error,
    },
    {
      what: 'of several pairs of conflicting paths, the fake names the first and dynalite the last',
      source: 'Unsettled: both refuse the expression',
      explains: (ours, theirs) => [ours, theirs].every(answer => says(answer, /paths conflict/)),
    },
    {
      what: 'of two actions that are both wrong, the fake reports the first by path and dynalite the first written',
      source: 'Unsettled: both refuse the update',
      explains: (ours, theirs) => [ours, theirs].every(answer => says(answer, /invalid for update|incorrect data type/)),
    },
    {
      what: 'a missing attribute equals nothing; dynalite finds two missing ones equal, and orders lists, maps and sets',
      source: 'alternator test_condition_expression.py, test_update_condition_eq_two_unset',
      explains: (ours, theirs, { traits }) => traits.has('compares paths') && evaluated(ours, theirs),
    },
    {
      what: 'lists and maps are equal by their contents; dynalite compares their addresses',
      source: 'alternator test_condition_expression.py, test_update_condition_eq_success',
      explains: (ours, theirs, { traits }) => traits.has('compares documents') && evaluated(ours, theirs),
    },
    {
      what: 'false and an empty string or binary are values; some functions of dynalite take them for missing',
      source: 'conformance tier3/limits/emptyValues.test.ts; alternator test_condition_expression.py, test_update_condition_eq_success',
      explains: (ours, theirs, { traits }) => traits.has('tests an empty value') && evaluated(ours, theirs),
    },
    {
      what: 'dynalite accepts a value that has no order beside <, > or BETWEEN',
      source: 'extenddb, test_ordering_operand_type_beats_the_count, has this refusal of a condition',
      explains: ours => says(ours, /Incorrect operand type .* function: ([<>]=?|BETWEEN),/),
    },
    {
      what: 'dynalite accepts a projection or a query filter of attributes that the index lacks',
      source: 'github.com/localstack/localstack/issues/478 (projection); github.com/dynamodb-toolbox/dynamodb-toolbox/issues/1195 (filter)',
      explains: ours => says(ours, /does not project/),
    },
    {
      what: 'dynalite accepts an empty or overlong key in an index or a query, and words some empty keys differently',
      source: 'alternator test_gsi.py, test_gsi_empty_value; conformance tier3/limits/keyLength.test.ts',
      explains: (ours, theirs, { operation }) =>
        says(ours, /cannot contain an empty|Size limit exceeded for Index Key/) || (operation === 'Query' && says(ours, /Size of hashkey|size of all range keys/)),
    },
    {
      what: 'dynalite has the older wording for the Limit of a query',
      source: 'conformance tier3/error-messages/query.test.ts',
      explains: (ours, theirs) => says(ours, /Value at 'Limit'/) && ours.message.replace("at 'Limit'", "'0' at 'limit'") === theirs.message,
    },
    {
      what: 'under ConditionalOperator OR, dynalite looks at the first condition alone',
      source: 'conformance tier3/legacy-api/expected.test.ts: either condition can pass',
      explains: (ours, theirs, { request }) => request.ConditionalOperator === 'OR' && tested(ours, theirs) && !says(ours, /conditional request/) && !(ours.Count < theirs.Count),
    },
    {
      what: 'NOT_CONTAINS is false of a missing attribute; dynalite finds it true',
      source: 'alternator test_expected.py, test_update_expected_1_not_contains',
      explains: (ours, theirs, test) =>
        legacyEntries(test).some(entry => entry.ComparisonOperator === 'NOT_CONTAINS') && tested(ours, theirs) && (says(ours, /conditional request/) || ours.Count < theirs.Count),
    },
    {
      what: 'beside Exists: true, dynalite ignores the Value',
      source: 'API reference, ExpectedAttributeValue: the operation succeeds only if that value is found',
      explains: (ours, theirs, test) => legacyEntries(test).some(entry => entry.Exists && entry.Value) && says(ours, /conditional request/) && tested(theirs),
    },
    {
      what: 'dynalite quotes a refused map as JSON, and the service as Java prints it',
      source: 'conformance tier3/error-messages/batchWriteItem.test.ts',
      explains: (ours, theirs) => says(ours, /Value '\{/) && ours.message.split("' at '").pop() === theirs.message?.split("' at '").pop(),
    },
    {
      what: 'dynalite checks no value of Expected beside a ComparisonOperator',
      source: 'alternator test_expected.py has refusals of such values; dynalite refuses the same ones in a filter',
      explains: (ours, theirs, test) =>
        test.request.Expected && legacyEntries(test).some(entry => entry.ComparisonOperator) && tested(theirs) &&
        says(ours, /duplicates|not be empty|numeric value|significant digits|magnitude|AttributeValue|value of true|Base64/),
    },
    {
      what: 'in the refusal of a write that mixes both styles, dynalite does not list ConditionalOperator',
      source: 'Unsettled: both refuse the request',
      explains: (ours, theirs) => says(ours, /^Can not use both/) && ours.message.replace(', ConditionalOperator', '') === theirs.message,
    },
    {
      what: 'dynalite gives no text when a table exists already',
      source: 'github.com/Coalfire-Research/npk/issues/42 has the wording of the fake',
      explains: (ours, theirs) => says(ours, /^Table already exists/) && 'message',
    },
  ],
  moto: [
    {
      what: 'NOT may repeat; moto answers 500',
      source: 'alternator test_condition_expression.py, test_update_condition_not',
      explains: (ours, theirs, { request }) => JSON.stringify(request).includes('NOT NOT ') && theirs.error === 'HTTP 500',
    },
    {
      what: 'moto sends empty ConsumedCapacity and ItemCollectionMetrics that were not asked for',
      source: 'API reference: ConsumedCapacity is only returned if ReturnConsumedCapacity was specified',
      explains: (ours, theirs) => !ours.ConsumedCapacity && theirs.ConsumedCapacity?.length === 0 && ['ConsumedCapacity', 'ItemCollectionMetrics'],
    },
    {
      what: 'an update that only removes does nothing to a missing item; moto creates it',
      source: 'alternator test_item.py, test_update_item_non_existent',
      explains: (ours, theirs, { traits }) => traits.has('only takes away') && !ours.error && !theirs.error && 'stored',
    },
    {
      what: 'an update that does not fit its item cancels with ValidationError; moto fails in other ways',
      source: 'conformance tier3/limits/itemSizeBySurface.test.ts; the API reference lists these among the reasons',
      explains: ours => reasons(ours).includes('ValidationError'),
    },
    {
      what: 'moto lets a transaction read an item twice, and evaluates updates before it looks for repeats',
      source: 'conformance tier2/transactions/transactGet.test.ts for reads; tier3/error-messages/transactWriteItems.test.ts for writes',
      explains: (ours, theirs, { operation }) => says(ours, /multiple operations on one item/) && (operation === 'TransactGetItems' || !!theirs.error),
    },
    {
      what: 'moto fails BETWEEN on the number 0, and raises a TypeError on a value of another type',
      source: 'a fault of moto: dynalite agrees with the fake on the same conditions',
      explains: (ours, theirs, { request }) =>
        reasons(theirs).includes('TypeError') ||
        request.TransactItems.flatMap(Object.values).some(
          (action, i) => / BETWEEN /.test(action.ConditionExpression) && (reasons(ours)[i] ?? 'None') !== (reasons(theirs)[i] ?? 'None'),
        ),
    },
    {
      what: 'moto answers 500 when a cancellation reason holds an item with binary data',
      source: 'a fault of moto: the API reference has an Item in each reason',
      explains: (ours, theirs) => theirs.error === 'HTTP 500' && /"BS?":/.test(JSON.stringify(ours.CancellationReasons)),
    },
    {
      what: 'the last two together: moto fails BETWEEN on 0, and then cannot return the item',
      source: 'as for those two',
      explains: (ours, theirs, { request }) =>
        theirs.error === 'HTTP 500' &&
        request.TransactItems.flatMap(Object.values).some(
          (action, i) =>
            action.ReturnValuesOnConditionCheckFailure === 'ALL_OLD' &&
            / BETWEEN /.test(action.ConditionExpression) &&
            [/"BS?":/, /"N":"0"/].every(pattern => pattern.test(JSON.stringify(ours.stored?.[i]))),
        ),
    },
  ],
}
