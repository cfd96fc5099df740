# Every option of the schema language, and text that tries to leave its place in the generated C.
prefix: lang
includes: [language_types.h, <limits.h>]
allow: [optional-default]

defaults:
  table: Language
  converters: { bool: bool_as_number }

types:
  Cents: { c_type: struct cents, converter: cents_converter, stored_as: N, key_converter: cents_key }

converters:
  shouted: { type: string, stored_as: S }

enums:
  Color: [Red, Green, dark-blue]
  Level: { members: { Low: -5, Middle: , High: 0x10 }, converter: enum_as_number }
  Carrier: { members: [Post, Courier], lenient: true, doc: "Who delivers." }
  Access: { flags: true, members: { None: 0, Read: 1, Write: 2, Top: 0x8000000000000000 } }
  Odd: { "*/ #error no /*": , "a\"b\\": , "??/": { c_name: trigraph } }

documents:
  Tree:
    fields: { Leaf: Point, Left: "Tree?", Children: list<Tree>, Named: map<Tree> }
  Point:
    fields: { X: int8, Y: { type: int8, default: 7 } }
  Nothing: {}
  VisitNote:
    fields: { Text: string }
  Holder:
    keep_unknown: false
    fields: { Visit: Visit, Grid: "list<list<int32?>>?", Any: value, Payload: "json?" }
  Defaults:
    fields:
      Text: { type: string, default: "no" }
      Flag: { type: bool, default: true }
      Plain: { type: bool, default: true, converter: builtin }
      Least: { type: int64, default: -9223372036854775808 }
      Most: { type: uint64, default: 18446744073709551615 }
      Real: { type: double, default: 1.5e3 }
      Price: { type: decimal, default: 1.10 }
      Id: { type: uuid, default: 0F8FAD5B-D9CB-469F-A165-70867728950E }
      At: { type: timestamp, default: "2026-10-31T14:00:00+02:00" }
      Epoch: { type: timestamp, default: "2026-10-31T12:00:00Z", converter: epoch_seconds }
      Sdk: { type: timestamp, default: "2026-10-31T12:00:00.1239Z", converter: sdk_timestamp }
      Local: { type: timestamp, default: "2026-10-31T14:00:00+02:00", converter: offset_timestamp }
      Day: { type: date, default: 2026-10-31 }
      Noon: { type: time, default: "12:00:00" }
      Span: { type: duration, default: "1.02:03:04.5" }
      Data: { type: bytes, default: AQI= }
      Color: { type: Color, default: dark-blue }
      Level: { type: Level, default: Middle }
      Access: { type: Access, default: [Read, Top] }
      Levels: { type: map<set<Level>>, default: { a: [Low, High] } }
      Codes: { type: list<Color>, converter: [list_as_set, enum_as_number] }
      Tags: { type: set<string>, default: [] }
      Gaps: { type: "list<int8?>", default: [1, null] }
      Points: { type: map<Point>, default: { a: { X: 1 } } }
      Any: { type: value, default: { a: [1, "1", true, null] } }
      Fee: { type: Cents, default: 250 }
      Maybe: { type: "int8?", default: 3 }
  Camel:
    naming: camelCase
    omit_empty: true
    fields:
      CustomerId: string
      URLValue: string?
      ID: { type: list<int8>, default: [] }
      Unit: { type: string, default: kg }
      Kept: { type: "string?", omit_empty: false, attribute: KEPT }
  Snake:
    naming: snake_case
    fields: { HTTPServer2Id: int8, Loud: { type: string, converter: shouted, former_names: [old, older] } }

entities:
  Visit:
    discriminator: VISIT
    partition_key: "VISIT#{Id:raw}"
    sort_key: "{Fee}"
    global_indexes:
      ByDay: { partition_key: "DAY#{Day}", projection: keys_only }
      orders-by_area:
        partition_key: [{ field: Color }, "FLOOR#{Floor:n2}"]
        sort_key: [{ field: Level }, { field: Arrival }]
        projection: [Guest]
      ByGuest: { partition_key: { template: "{Guest}", attribute: Guest }, sparse: true, c_name: guests }
    local_indexes:
      ByLevel: { sort_key: "{Access:d20}" }
    fields:
      Id: { type: string, key_only: true }
      Fee: Cents
      Arrival: timestamp
      Day: { type: date, computed: visit_day, sources: [Arrival] }
      Label: { type: string, computed: visit_label, sources: [Floor], write_only: true }
      Color: Color
      Floor: int8
      Level: Level
      Access: Access
      Carrier: Carrier?
      Note: VisitNote?
      Guest: { type: "string?", converter: empty_string_as_missing }
      Scratch: { type: int32, ignore: true }
      Default: { type: "bool?", c_name: is_default }
      ExpiresAt: { type: "timestamp?", converter: epoch_seconds, ttl: true }
      Revision: { type: int32, version: allow_missing }
  Union:
    discriminator: "\"); #error no\n${name} %s ??/"
    partition_key: "*/\"{{\\{Id}??/"
    sort_key: "/*"
    doc: "*/ #error no /* \u202E ??/\n\\"
    fields:
      Id: { type: uuid, attribute: "i\"d\\\té*/", doc: "ends in *" }
      "*/ x": { type: Odd, default: "*/ #error no /*" }
  Adopted:
    table: Legacy
    discriminator: false
    partition_key: { field: Number }
    sort_key: { field: Hash }
    fields: { Number: { type: decimal, attribute: n }, Hash: bytes }
  Typed:
    table: Other
    discriminator: { value: "false", attribute: Type }
    partition_key: { template: CONFIG, attribute: PK }

collections:
  Both: { entities: [Visit, Union], c_name: pair }
