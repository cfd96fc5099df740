# A table that other services write, each in its own spelling.
prefix: th
defaults:
  table: Theirs

enums:
  Color: [Red, Green]
  Access: { flags: true, members: { Read: 1, Write: 2 } }

documents:
  # Few enough spellings that two of them are often equal.
  Badge:
    fields:
      Shown: bool
      Label: { type: "string?", former_names: [Title] }
      Hits: { type: int32, default: 1 }
      Holder: uuid?

  # The fields of a Thing once more, to be nested.
  Part:
    fields: &fields
      At: timestamp?
      Epoch: { type: "timestamp?", converter: epoch_seconds }
      Clock: time?
      Span: duration?
      Ref: uuid?
      Flag: bool?
      Bit: { type: "bool?", converter: bool_as_number }
      Access: Access?
      Ratio: double?
      Single: float?
      Digits: { type: "int32?", converter: number_as_text }
      Price: { type: "decimal?", converter: number_as_text }
      Prices: { type: set<decimal>, converter: number_as_text }
      Singles: set<float>
      Clocks: list<time>?
      Stamp: { type: "timestamp?", converter: epoch_seconds }
      Go: { type: "timestamp?", converter: go_timestamp }
      Nanos: { type: "timestamp?", converter: "yyyy-MM-ddTHH:mm:ss.fffffffffZ" }
      Sortable: ulid?
      Owner: string?
      Note: { type: string, omit_empty: true, default: "" }
      Count: int32?
      Hits: { type: int32, default: 3 }
      Blank: { type: "int32?", converter: empty_string_as_missing }
      Word: { type: "string?", converter: empty_string_as_missing }
      Tags: set<string>
      Refs: set<uuid>
      Marks: list<int32>?
      Holes: list<int32?>?
      Times: list<timestamp>?
      Dates: map<timestamp>?
      Data: json?
      Badge: Badge?
      Badges: list<Badge>?
      Switches: map<bool?>?

entities:
  Thing:
    discriminator: THING
    partition_key: "THINGS"
    sort_key: "THING#{Number:d3}"
    fields:
      <<: *fields
      Number: int32
      Part: Part?
      Parts: list<Part>?

  Event:
    discriminator: false
    partition_key: "USER#{User}"
    sort_key: "AT#{At}"
    global_indexes:
      ByKind: { partition_key: "KIND#{Kind}", sort_key: "{At}", sparse: true }
    fields:
      User: { type: string, key_only: true }
      At: timestamp
      Kind: string?
      Color: Color?
      Text: string?

  Visit:
    discriminator: VISIT
    partition_key: "SITE#{Site}"
    sort_key: "{At}#{Id}#{Step:d4}"
    global_indexes:
      ByPage: { partition_key: "PAGE#{Page}", sparse: true }
    fields:
      Site: string
      At: { type: timestamp, key_only: true }
      Id: { type: uuid, key_only: true }
      Step: { type: int32, key_only: true }
      Page: string?
      Revision: { type: int64, version: allow_missing }
      ExpiresAt: { type: "int64?", ttl: true }

  Reading:
    table: Readings
    discriminator: false
    partition_key: { field: Meter }
    sort_key: { field: At }
    keep_unknown: false
    fields:
      Meter: { type: uuid, attribute: pk }
      At: { type: timestamp, attribute: sk }
      Checked: timestamp?

  # Its index keys say more than its attributes, or say it otherwise.
  Job:
    discriminator: JOB
    partition_key: "JOB#{Name}"
    sort_key: JOB
    global_indexes:
      ByStart: { partition_key: "MAIL#{Mail}", sort_key: "AT#{Start:go_timestamp}", sparse: true, allow: [unsorted-timestamp] }
      ByEnd: { partition_key: "END#{End}", sparse: true }
      ByWorker: { partition_key: "{Worker}", sort_key: "QUEUE#{Queue}", sparse: true }
      ByColor: { partition_key: "COLOR#{Color}" }
    fields:
      Name: string
      Mail: string?
      Start: { type: "timestamp?", converter: go_timestamp }
      End: { type: "timestamp?", converter: epoch_seconds }
      Worker: uuid?
      Queue: string?
      Fee: { type: decimal, converter: number_as_text, default: 1.5 }
      Color: { type: Color, default: Red }
