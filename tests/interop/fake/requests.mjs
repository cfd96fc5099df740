// Seeded requests, most of them valid. Few keys, names and values, so that requests meet each other's items.

/** @typedef {Record<string, any>} Json */
/** @typedef {{ name: string, keys: [string, string][], projection?: Json, local?: boolean }} Index */
/** @typedef {{ name: string, keys: [string, string][], indexes: Index[] }} Table */
/** `traits` names the corners of the service that a request touches, for the list of differences.
 * @typedef {{ operation: string, request: Json, table: Table, traits: Set<string> }} Case */

const KEY_VALUES = {
  S: ['a', 'ab', 'b', 'a\u0000', 'B', 'é', 'a b'],
  N: ['0', '1', '-1', '10', '9.5', '-0.25', '-12', '1E+30', '0.001', '1.0'],
  B: ['AA==', 'AAA=', 'AQ==', 'fw==', 'fwA=', 'YQ==', 'YWI='],
}
const SCALARS = {
  S: [...KEY_VALUES.S, 'abc', 'say "\\"', 'S', 'x'.repeat(700)],
  N: [...KEY_VALUES.N, '2', '3', '00042', '3.1400', '1.5E2', '-0', '.5', '123456789012345678901234567890.125'],
  B: KEY_VALUES.B,
}
const BAD_VALUES = [
  {}, { N: '' }, { N: 'x' }, { N: '1e126' }, { N: '1e-131' }, { N: '1'.repeat(39) }, { N: '1,5' }, { NULL: false },
  { SS: [] }, { NS: [] }, { BS: [] }, { SS: ['a', 'a'] }, { NS: ['1', '1.0'] }, { BS: ['AA==', 'AA=='] },
  { S: 'a', N: '1' }, { L: [{ N: 'x' }] }, { M: { a: {} } }, { S: 1 }, { B: 'abc' }, { L: {} }, { SS: 'a' },
]
/** The usual type of each attribute. */
const ATTRIBUTES = { s: 'S', t: 'S', n: 'N', c: 'N', b: 'B', ok: 'BOOL', ss: 'SS', ns: 'NS', bs: 'BS', l: 'L', m: 'M', status: 'S' }
const TYPES = ['S', 'N', 'B', 'BOOL', 'NULL', 'SS', 'NS', 'BS', 'L', 'M']
const KEY_OPERATORS = ['EQ', 'LT', 'LE', 'GT', 'GE', 'BETWEEN', 'BEGINS_WITH']
const STRAY_TOKENS = ['(', ')', ',', 'AND', '=', '.', '!', '"a"', '[', '5', 'x']

/** @param {string} prefix @returns {Table[]} */
export function tables(prefix) {
  return [
    { name: `${prefix}-hashed`, keys: [['pk', 'S']], indexes: [] },
    { name: `${prefix}-numbered`, keys: [['pk', 'B'], ['sk', 'N']], indexes: [] },
    { name: `${prefix}-binary`, keys: [['pk', 'N'], ['sk', 'B']], indexes: [] },
    {
      name: `${prefix}-indexed`,
      keys: [['pk', 'S'], ['sk', 'S']],
      indexes: [
        { name: 'near', local: true, keys: [['pk', 'S'], ['ln', 'N']], projection: { ProjectionType: 'ALL' } },
        { name: 'whole', keys: [['gs', 'S'], ['ln', 'N']], projection: { ProjectionType: 'ALL' } },
        { name: 'some', keys: [['gs', 'S']], projection: { ProjectionType: 'INCLUDE', NonKeyAttributes: ['s', 'n'] } },
        { name: 'bare', keys: [['sk', 'S'], ['pk', 'S']], projection: { ProjectionType: 'KEYS_ONLY' } },
      ],
    },
  ]
}

/** @param {Table} table @returns {Json} */
export function creation(table) {
  const schema = keys => keys.map(([AttributeName], i) => ({ AttributeName, KeyType: i ? 'RANGE' : 'HASH' }))
  const indexes = local => {
    const chosen = table.indexes.filter(index => !!index.local === local)
    return chosen.length ? chosen.map(i => ({ IndexName: i.name, KeySchema: schema(i.keys), Projection: { ...i.projection } })) : undefined
  }
  const types = new Map([table, ...table.indexes].flatMap(index => index.keys))
  return {
    TableName: table.name,
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: schema(table.keys),
    AttributeDefinitions: [...types].map(([AttributeName, AttributeType]) => ({ AttributeName, AttributeType })),
    LocalSecondaryIndexes: indexes(true),
    GlobalSecondaryIndexes: indexes(false),
  }
}

export class Generator {
  /** With `plain`, it keeps to valid values and well-formed expressions.
   * @param {number} seed @param {Table[]} all @param {boolean} plain */
  constructor(seed, all, plain = false) {
    Object.assign(this, { state: seed, all, plain })
  }

  /** @returns {number} in [0, 1) */
  random() {
    this.state = (this.state + 0x9e3779b9) | 0
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad)
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97)
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32
  }

  /** @param {number} odds @returns {boolean} */
  chance(odds) { return this.random() < odds }

  /** @template T @param {T[]} list @returns {T} */
  pick(list) { return list[Math.floor(this.random() * list.length)] }

  /** @template T @param {number} most @param {() => T} make @returns {T[]} */
  some(most, make) { return Array.from({ length: 1 + Math.floor(this.random() * most) }, make) }

  /** Whether to make a mistake here. A request has at most one on purpose. @param {number} odds @returns {boolean} */
  errs(odds) {
    if (this.plain || this.erred || !this.chance(odds)) return false
    return (this.erred = true)
  }

  /** @param {string} type @param {number} depth @returns {Json} */
  value(type = this.pick(TYPES), depth = 0) {
    if (this.errs(0.004)) return this.pick(BAD_VALUES)
    const inner = () => this.value(this.pick(depth ? ['S', 'N'] : TYPES), depth + 1)
    if (type === 'BOOL') return { BOOL: this.chance(0.5) }
    if (type === 'NULL') return { NULL: true }
    if (type === 'L') return { L: this.some(4, inner).slice(1) }
    if (type === 'M') return { M: Object.fromEntries(this.some(4, () => [this.pick(['s', 'n', 'l', 'm']), inner()]).slice(1)) }
    if (type.length === 2) return { [type]: [...new Set(this.some(3, () => this.pick(KEY_VALUES[type[0]].slice(0, 5))))] }
    return { [type]: this.pick((this.plain ? KEY_VALUES : SCALARS)[type].slice(0, this.plain ? 7 : undefined)) }
  }

  /** @param {string} type @param {number} variety @returns {Json} */
  keyValue(type, variety = 10) {
    if (this.errs(0.01)) return this.pick([{ S: 'a' }, { N: '1' }, { BOOL: true }, { [type]: '' }, { S: 'k'.repeat(2049) }])
    return { [type]: this.pick(KEY_VALUES[type].slice(0, this.plain ? 3 : variety)) }
  }

  /** @param {[string, string][]} keys @returns {Json} */
  key(keys = this.table.keys) {
    const key = Object.fromEntries(keys.map(([name, type], i) => [name, this.keyValue(type, i || keys.length === 1 ? 10 : 2)]))
    if (this.errs(0.006)) delete key[this.pick(keys)[0]]
    if (this.errs(0.006)) key.extra = { S: 'a' }
    return key
  }

  /** @returns {Json} */
  item() {
    const item = this.chance(0.3) ? { e: { [this.pick(['S', 'B'])]: '' } } : {}
    for (const [name, type] of Object.entries(ATTRIBUTES))
      if (this.chance(0.7)) item[name] = this.value(this.chance(0.93) ? type : undefined)
    if (this.table.indexes.length && this.chance(0.8)) item.gs = this.keyValue('S', 2)
    if (this.table.indexes.length && this.chance(0.8)) item.ln = this.keyValue('N')
    return { ...this.key(), ...item }
  }

  /** @param {string} name @returns {string} */
  name(name) {
    if (this.errs(0.003)) return this.pick(['#undefined', 'status', 'Size'])
    if (name !== 'status' && this.chance(0.6)) return name
    this.names[`#${name}`] = name
    return `#${name}`
  }

  /** @param {Json} value @returns {string} */
  placeholder(value) {
    if (this.errs(0.003)) return ':undefined'
    const name = `:v${Object.keys(this.values).length}`
    this.values[name] = value
    return name
  }

  /** A path to what is usually of one of these types, and that type. @param {string[]} types @returns {[string, string]} */
  path(types = TYPES) {
    if (this.chance(this.plain ? 0 : 0.2)) {
      const step = () => this.pick([() => `.${this.name(this.pick(['s', 'n', 'l', 'm']))}`, () => `[${this.pick([0, 1, 2, 7])}]`])()
      const start = this.chance(0.5) ? `${this.name('m')}.${this.name(this.pick(['s', 'n', 'l', 'm']))}` : `${this.name('l')}[${this.pick([0, 1, 2, 7])}]`
      return [start + (this.chance(0.2) ? step() : ''), this.pick(types)]
    }
    const fitting = Object.entries(ATTRIBUTES).filter(([, type]) => types.includes(type))
    const [name, type] = this.errs(0.01) ? this.pick([['pk', 'S'], ['sk', 'S'], ['gs', 'S'], ['ln', 'N']]) : this.pick(fitting)
    return [this.name(name), type]
  }

  /** @param {string} type @returns {string} */
  operand(type) { return this.placeholder(this.value(this.errs(0.02) ? undefined : type)) }

  /** @returns {string} */
  comparison() {
    const ordered = ['S', 'N', 'B']
    return this.pick([
      () => {
        const [path, type] = this.path(this.chance(0.1) ? TYPES : [...ordered, 'BOOL', 'SS', 'NS', 'BS'])
        if (type === 'L' || type === 'M') this.traits.add('compares documents')
        return `${path} ${this.pick(['=', '<>'])} ${this.operand(type)}`
      },
      () => {
        const [path, type] = this.path(ordered), sides = [path, this.operand(type)]
        return (this.chance(0.2) ? sides.reverse() : sides).join(this.pick([' < ', '<=', ' > ', ' >= ']))
      },
      () => {
        if (this.plain || this.chance(0.7)) return `attribute_exists(${this.path()[0]})`
        if (this.chance(0.3)) {
          this.traits.add('tests an empty value')
          return this.chance(0.5) ? `size(e) = ${this.placeholder({ N: '0' })}` : `attribute_type(e, ${this.placeholder({ S: 'S' })})`
        }
        this.traits.add('compares paths')
        return `${this.path(ordered)[0]} ${this.pick(['=', '<>', '<', '>='])} ${this.path(ordered)[0]}`
      },
      () => {
        const [path, type] = this.path(ordered)
        return `${path} BETWEEN ${this.bounds(type).join(' AND ')}`
      },
      () => {
        const [path, type] = this.path(ordered)
        return `${path} IN (${this.some(4, () => this.operand(type)).join(', ')})`
      },
      () => `attribute_not_exists(${this.path()[0]})`,
      () => {
        const type = this.errs(0.05) ? 'X' : this.pick(TYPES)
        if (type === 'BOOL') this.traits.add('tests an empty value')
        return `attribute_type(${this.path()[0]}, ${this.placeholder({ S: type })})`
      },
      () => {
        const [path, type] = this.path(this.plain ? ['S'] : ['S', 'B'])
        return `begins_with(${path}, ${this.placeholder(this.keyValue(type))})`
      },
      () => {
        const [path, type] = this.path(this.plain ? ['SS'] : ['S', 'B', 'SS', 'NS', 'BS', 'L'])
        return `contains(${path}, ${this.placeholder(this.keyValue(type === 'L' ? this.pick(ordered) : type[0]))})`
      },
      () => {
        if (this.errs(0.05)) return this.pick(['size(s)', 'nope(s)', 'contains(s)', 'contains(s, s)', 'size(attribute_exists(s)) = n'])
        if (this.plain) return `attribute_exists(${this.path()[0]})`
        const [path] = this.path(['S', 'B', 'SS', 'NS', 'L', 'M'])
        return `size(${path}) ${this.pick(['=', '>', '<='])} ${this.placeholder({ N: this.pick(['0', '1', '2']) })}`
      },
    ])()
  }

  /** @param {string} type @returns {string[]} */
  bounds(type) {
    const pair = this.pick({ S: [['B', 'b'], ['a', 'ab'], ['a', 'a']], N: [['-1', '10'], ['0', '1E+30'], ['-12', '-0.25']], B: [['AA==', 'fw=='], ['AAA=', 'YWI=']] }[type])
    const values = pair.map(text => ({ [type]: text }))
    if (this.errs(0.03)) values.reverse()
    if (this.errs(0.02)) values[0] = { [type === 'S' ? 'N' : 'S']: '1' }
    return values.map(value => this.placeholder(value))
  }

  /** @param {number} depth @returns {string} */
  condition(depth = 0) {
    if (depth === 2 || this.chance(0.5)) return (this.chance(0.2) ? (this.chance(0.02) ? 'NOT NOT ' : 'NOT ') : '') + this.comparison()
    const text = `${this.condition(depth + 1)} ${this.pick(['AND', 'OR', 'OR', 'or'])} ${this.condition(depth + 1)}`
    if (this.errs(0.01)) return `((${text}))`
    return this.pick([text, text, `(${text})`, `NOT (${text})`])
  }

  /** @returns {[string, string]} */
  action() {
    const of = types => this.path(types)[0]
    // No document is copied into a document: dynalite would share it, and can then crash on a cycle.
    const scalar = () => this.name(this.pick(['s', 't', 'n']))
    return this.pick([
      () => { const [path, type] = this.path(); return ['SET', `${path} = ${this.operand(type)}`] },
      () => { const [path, type] = this.path(); return ['SET', `${path} = if_not_exists(${/[.[]/.test(path) || this.chance(0.7) ? path : scalar()}, ${this.operand(type)})`] },
      () => ['SET', `${of(['N'])} = ${this.chance(0.5) ? of(['N']) : `if_not_exists(n, ${this.operand('N')})`} ${this.pick(['+', '-'])} ${this.operand('N')}`],
      () => ['SET', `${this.name('l')} = list_append(${(this.chance(0.5) ? ['l', this.operand('L')] : [this.operand('L'), 'l']).join(', ')})`],
      () => ['SET', this.table.indexes.length && this.chance(0.7) ? `gs = ${this.placeholder(this.keyValue('S', 2))}` : `${of(['S'])} = ${scalar()}`],
      () => ['REMOVE', this.chance(0.1) ? 'ln' : of(TYPES)],
      () => { const [path, type] = this.path(['N', 'SS', 'NS', 'BS']); return ['ADD', `${path} ${this.operand(type)}`] },
      () => { const [path, type] = this.path(['SS', 'NS', 'BS']); return ['DELETE', `${path} ${this.operand(type)}`] },
    ])()
  }

  /** @returns {string} */
  update() {
    const sections = {}, actions = this.some(this.plain ? 1 : 3, () => this.action())
    for (const [verb, text] of actions) (sections[verb] ??= []).push(text)
    if (actions.filter(([, text]) => /^#?l\[/.test(text)).length > 1) this.traits.add('changes several elements')
    const merged = actions.filter(([verb]) => verb === 'ADD' || verb === 'DELETE').map(([, text]) => text.match(/\w+/)[0])
    if (actions.some(([verb, text]) => verb === 'SET' && text.split('=')[1].match(/\w+/g).some(word => merged.includes(word))))
      this.traits.add('copies what it changes')
    if (actions.every(([verb]) => verb === 'REMOVE' || verb === 'DELETE')) this.traits.add('only takes away')
    const text = Object.entries(sections).map(([verb, list]) => `${this.chance(0.9) ? verb : verb.toLowerCase()} ${list.join(', ')}`).join(' ')
    return this.errs(0.01) ? `${text} ${this.pick(['REMOVE x REMOVE y', 'ADD x y', 'REMOVE l.s, l[0]'])}` : text
  }

  /** @returns {string} */
  projection() { return [...new Set(this.some(this.plain ? 1 : 3, () => this.path()[0]))].join(', ') }

  /** @param {string} text @returns {string} */
  damaged(text) {
    if (this.errs(0.002)) return ''
    if (!this.errs(0.02)) return text
    const words = text.split(' '), at = Math.floor(this.random() * words.length)
    words.splice(at, this.pick([0, 1]), this.pick(STRAY_TOKENS))
    return words.join(' ')
  }

  /** @param {string} type @param {string[]} operators @param {() => Json} value @returns {Json} a legacy condition */
  legacyComparison(type, operators, value = () => this.value(type)) {
    const ComparisonOperator = this.errs(0.005) ? 'WRONG' : this.pick(operators.filter(op => op !== 'BEGINS_WITH' || type !== 'N'))
    let values = /NULL/.test(ComparisonOperator) ? [] : ComparisonOperator === 'IN' ? this.some(3, value) : [value()]
    if (ComparisonOperator === 'BETWEEN') values = this.bounds(type).map(name => this.values[name] ?? { [type]: this.pick(KEY_VALUES[type]) })
    if (this.errs(0.02)) values = this.pick([values.slice(1), [...values, { S: 'a' }]])
    return { ComparisonOperator, AttributeValueList: values.length || this.chance(0.5) ? values : undefined }
  }

  /** @param {boolean} expected whether it is for Expected, which has more forms @returns {Json} */
  legacyConditions(expected) {
    const entry = () => {
      const [name, type] = this.errs(0.01) ? ['pk', 'S'] : this.pick(Object.entries(ATTRIBUTES).filter(([, type]) => !['L', 'M', 'BOOL'].includes(type)))
      const Value = this.value(type)
      if (expected && this.errs(0.03))
        return [name, this.pick([{}, { Exists: true }, { Exists: false, Value }, { AttributeValueList: [Value] }, { ComparisonOperator: 'EQ' },
          { ComparisonOperator: 'EQ', Exists: true }, { Value, AttributeValueList: [Value] }])]
      if (expected && this.chance(0.4)) return [name, this.pick([{ Value }, { Value, Exists: true }, { Exists: false }, { Value, ComparisonOperator: 'NE' }])]
      if (this.chance(0.25)) return [name, this.legacyComparison(type[0], ['CONTAINS', 'NOT_CONTAINS'], () => ({ [type[0]]: this.pick(KEY_VALUES[type[0]]) }))]
      return [name, this.legacyComparison(type, ['EQ', 'NE', 'NULL', 'NOT_NULL', ...(type.length === 1 ? [...KEY_OPERATORS, 'IN'] : [])])]
    }
    return Object.fromEntries(this.some(2, entry))
  }

  /** @returns {Json} */
  attributeUpdates() {
    const entry = () => {
      const Action = this.pick([undefined, 'PUT', 'ADD', 'DELETE'])
      const types = { ADD: ['N', 'SS', 'NS', 'BS', 'L'], DELETE: ['SS', 'NS', 'BS'] }[Action] ?? TYPES
      const [name, type] = this.errs(0.01) ? this.pick([['pk', 'S'], ['gs', 'N']]) : this.pick(Object.entries(ATTRIBUTES).filter(([, type]) => types.includes(type)))
      const bare = Action === 'DELETE' ? this.chance(0.5) : this.errs(0.01)
      return [name, { Action, Value: bare ? undefined : this.value(this.errs(0.02) ? undefined : type) }]
    }
    const updates = Object.fromEntries(this.some(3, entry))
    if (Object.values(updates).every(({ Action }) => Action === 'DELETE')) this.traits.add('only takes away')
    return updates
  }

  /** @returns {Json} */
  keyConditions() {
    const [[hash, hashType], sort] = this.keys
    const conditions = { [this.errs(0.01) ? 's' : hash]: this.legacyComparison(hashType, this.errs(0.02) ? ['LT', 'NE', 'NULL'] : ['EQ'], () => this.keyValue(hashType, 2)) }
    if (sort && this.chance(0.7)) conditions[sort[0]] = this.legacyComparison(sort[1], KEY_OPERATORS, () => this.keyValue(sort[1]))
    return conditions
  }

  /** Adds the legacy parameter that stands for an expression. @param {Json} request @param {string} member @returns {void} */
  addLegacy(request, member) {
    if (member === 'UpdateExpression') request.AttributeUpdates = this.attributeUpdates()
    else if (member === 'KeyConditionExpression') request.KeyConditions = this.keyConditions()
    else if (member === 'ProjectionExpression') {
      const names = this.some(3, () => this.pick([...Object.keys(ATTRIBUTES), 'pk', 'm.s']))
      request.AttributesToGet = this.errs(0.02) ? this.pick([[], ['s', 's']]) : [...new Set(names)]
    } else {
      const conditions = this.legacyConditions(member === 'ConditionExpression')
      request[member === 'ConditionExpression' ? 'Expected' : `${this.operation}Filter`] = conditions
      if (Object.keys(conditions).length > 1) request.ConditionalOperator = this.option(['AND', 'OR'])
    }
    this.values = {}
  }

  /** Adds the expressions that `makers` gives with the odds beside each, and their placeholders.
   * @param {Json} request @param {Record<string, [number, () => string]>} makers @returns {Json} */
  withExpressions(request, makers) {
    Object.assign(this, { names: {}, values: {} })
    if (!this.plain && this.chance(0.2)) {
      this.traits.add('legacy')
      for (const [member, [odds]] of Object.entries(makers)) if (this.chance(odds)) this.addLegacy(request, member)
      if (this.errs(0.02)) request[Object.keys(makers).find(member => makers[member][0])] = 'attribute_exists(s)'
      return request
    }
    for (const [member, [odds, make]] of Object.entries(makers))
      if (this.chance(odds)) request[member] = this.damaged(make.call(this))
    if (this.errs(0.005)) this.names[this.pick(['#unused', 'bad'])] = 'x'
    if (Object.keys(makers).length > 1 && this.errs(0.005)) this.values[this.pick([':unused', ':'])] = { S: 'x' }
    if (Object.keys(this.names).length || this.errs(0.002)) request.ExpressionAttributeNames = this.names
    if (Object.keys(this.values).length) request.ExpressionAttributeValues = this.values
    return request
  }

  /** @param {string[]} choices @returns {string | undefined} */
  option(choices) { return this.errs(0.004) ? 'WRONG' : this.pick([undefined, ...choices]) }

  /** @returns {string} */
  tableName() { return this.errs(0.005) ? this.pick(['no-such-table', 'ab', 'no spaces']) : this.table.name }

  /** @returns {Json} */
  common() {
    return { TableName: this.tableName(), ReturnConsumedCapacity: this.plain ? undefined : this.option(['NONE', 'TOTAL', 'INDEXES']) }
  }

  /** @returns {Json} */
  PutItem() {
    const request = { ...this.common(), Item: this.item(), ReturnValues: this.errs(0.005) ? 'ALL_NEW' : this.option(['ALL_OLD', 'NONE']) }
    if (this.errs(0.001)) request.Item.s = { S: 'x'.repeat(409600) }
    return this.withExpressions(request, { ConditionExpression: [0.3, this.condition] })
  }

  /** @returns {Json} */
  GetItem() {
    return this.withExpressions({ ...this.common(), Key: this.key(), ConsistentRead: this.chance(0.5) }, { ProjectionExpression: [0.6, this.projection] })
  }

  /** @returns {Json} */
  DeleteItem() {
    return this.withExpressions({ ...this.common(), Key: this.key(), ReturnValues: this.option(['ALL_OLD']) }, { ConditionExpression: [0.8, this.condition] })
  }

  /** @returns {Json} */
  UpdateItem() {
    const ReturnValues = this.option(['ALL_OLD', 'ALL_NEW', 'ALL_NEW', 'UPDATED_OLD', 'UPDATED_NEW'])
    return this.withExpressions({ ...this.common(), Key: this.key(), ReturnValues }, { UpdateExpression: [0.99, this.update], ConditionExpression: [0.25, this.condition] })
  }

  /** @param {[string, string][]} keys @returns {string} */
  keyCondition([[hash, hashType], sort]) {
    const terms = [`${this.name(this.errs(0.01) ? 's' : hash)} ${this.errs(0.01) ? this.pick(['<', '<>']) : '='} ${this.placeholder(this.keyValue(hashType, 2))}`]
    if (this.errs(0.01)) terms.push(this.comparison())
    if (sort && this.chance(0.7)) {
      const name = this.name(sort[0]), value = () => this.placeholder(this.keyValue(sort[1]))
      terms.push(this.pick([
        () => `${name} ${this.pick(['=', '<', '<=', '>', '>='])} ${value()}`,
        () => `${value()} ${this.pick(['<', '>='])} ${name}`,
        () => `${name} BETWEEN ${this.bounds(sort[1]).join(' AND ')}`,
        () => (sort[1] === 'N' ? `(${name} > ${value()})` : `begins_with(${name}, ${value()})`),
      ])())
    }
    return (this.chance(0.2) ? terms.reverse() : terms).join(this.errs(0.005) ? ' OR ' : ' AND ')
  }

  /** @param {Json} more @param {boolean} keyed @returns {Json} */
  page(more, keyed) {
    const index = this.chance(0.7) ? this.pick(this.table.indexes) : undefined
    const request = { ...this.common(), ...more, IndexName: this.errs(0.005) ? 'absent' : index?.name }
    request.ConsistentRead = index && !index.local ? this.errs(0.02) : this.chance(0.5)
    if (this.chance(0.4)) request.Limit = this.errs(0.02) ? 0 : this.pick([1, 2, 3, 5])
    if (this.chance(0.2)) request.Select = this.option(['COUNT', 'ALL_ATTRIBUTES'])
    if (keyed && !index && this.chance(0.15)) request.ExclusiveStartKey = this.key()
    this.keys = (index ?? this.table).keys
    const narrow = index && index.projection.ProjectionType !== 'ALL'
    return this.withExpressions(request, {
      KeyConditionExpression: [keyed ? 0.995 : 0, () => this.keyCondition((index ?? this.table).keys)],
      FilterExpression: [narrow ? 0.1 : 0.6, this.condition],
      ProjectionExpression: [request.Select ? 0 : narrow ? 0.05 : 0.3, this.projection],
    })
  }

  /** @returns {Json} */
  Query() { return this.page({ ScanIndexForward: this.pick([undefined, true, false]) }, true) }

  /** @returns {Json} */
  Scan() {
    return this.page(this.errs(0.02) ? this.pick([{ Segment: 1 }, { TotalSegments: 2 }, { Segment: 2, TotalSegments: 2 }]) : {}, false)
  }

  /** @returns {Json} */
  BatchGetItem() {
    const { TableName, ReturnConsumedCapacity } = this.common()
    const asked = this.withExpressions({ Keys: this.some(3, () => this.key()), ConsistentRead: this.chance(0.5) }, { ProjectionExpression: [0.4, this.projection] })
    return { RequestItems: { [TableName]: asked }, ReturnConsumedCapacity }
  }

  /** @returns {Json} */
  BatchWriteItem() {
    const { TableName, ReturnConsumedCapacity } = this.common()
    const write = () => (this.chance(0.8) ? { PutRequest: { Item: this.item() } } : { DeleteRequest: { Key: this.key() } })
    return { RequestItems: { [TableName]: this.some(3, write) }, ReturnConsumedCapacity }
  }

  /** Always with a mistake, or of a table that exists. @returns {Json} */
  CreateTable() {
    const request = creation(this.table), index = this.pick([...(request.LocalSecondaryIndexes ?? []), ...(request.GlobalSecondaryIndexes ?? [])])
    const part = () => this.pick((this.chance(0.5) && index ? index : request).KeySchema)
    this.pick([
      () => {},
      () => delete request[this.pick(['KeySchema', 'AttributeDefinitions', 'BillingMode'])],
      () => (request.ProvisionedThroughput = { ReadCapacityUnits: this.pick([0, 1]), WriteCapacityUnits: 1 }),
      () => (this.pick(request.AttributeDefinitions).AttributeType = this.pick(['SS', undefined])),
      () => (part().AttributeName = this.pick(['pk', 'other'])),
      () => (this.pick(request.KeySchema).KeyType = this.pick(['HASH', 'RANGE', 'WRONG'])),
      () => (request[this.pick(['LocalSecondaryIndexes', 'GlobalSecondaryIndexes'])] ??= []),
      () => index && (index.IndexName = this.pick(['near', 'whole', 'x'])),
      () => index && (index.Projection = this.pick([{}, undefined, { ProjectionType: 'ALL', NonKeyAttributes: ['s'] }])),
    ])()
    return request
  }

  /** @returns {Json} */
  TransactWriteItems() {
    const action = () => {
      this.table = this.pick(this.all)
      const target = { TableName: this.table.name, ReturnValuesOnConditionCheckFailure: this.pick([undefined, 'ALL_OLD']) }
      const guarded = (request, odds, more) => this.withExpressions({ ...target, ...request }, { ConditionExpression: [odds, this.condition], ...more })
      return this.pick([
        () => ({ Put: guarded({ Item: this.item() }, 0.2) }),
        () => ({ Put: guarded({ Item: this.item() }, 0.2) }),
        () => ({ Update: guarded({ Key: this.key() }, 0.2, { UpdateExpression: [1, this.update] }) }),
        () => ({ Delete: guarded({ Key: this.key() }, 0.5) }),
        () => ({ ConditionCheck: guarded({ Key: this.key() }, 1) }),
      ])()
    }
    return { TransactItems: this.some(4, action) }
  }

  /** @returns {Json} */
  TransactGetItems() {
    const get = () => ({ Get: { TableName: (this.table = this.pick(this.all)).name, Key: this.key() } })
    return { TransactItems: this.some(4, get) }
  }

  /** @param {string[]} operations to choose from @returns {Case} */
  next(operations) {
    Object.assign(this, { table: this.pick(this.all), traits: new Set(), erred: false })
    const operation = (this.operation = this.pick(operations))
    return { operation, request: JSON.parse(JSON.stringify(this[operation]())), table: this.table, traits: this.traits }
  }
}
