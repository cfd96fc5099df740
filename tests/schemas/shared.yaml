# A table in the forms of other clients, and indexes that hold only some items.
prefix: sh
includes: [shared_types.h]
allow: [unsorted-timestamp, overlapping-keys, key-finer-than-attribute]

enums:
  Status: { members: [Open, Held, Closed], lenient: true }

converters:
  sh_labelled: { type: string, stored_as: S }

types:
  Code: { c_type: code_t, converter: sh_code, stored_as: N, key_converter: sh_code_key, key_sorts: true, key_width: 2 }
  Word: { c_type: code_t, converter: sh_word, stored_as: N, key_converter: sh_word_key, key_sorts: true }

documents:
  Part:
    fields:
      Label: { type: string, converter: sh_labelled, attribute: l }
      Serial: uuid

entities:
  Spelled:
    discriminator: SPELLED
    partition_key: "SPELLED#{Id}"
    sort_key: "AT#{At:python_timestamp}#END"
    null_for_absent: true
    fields:
      Id: ulid
      At: { type: timestamp, key_only: true }
      Python: { type: timestamp, converter: python_timestamp }
      Naive: { type: timestamp, converter: python_naive_timestamp }
      Pynamo: { type: timestamp, converter: pynamodb_timestamp }
      Script: { type: timestamp, converter: javascript_timestamp }
      Go: { type: timestamp, converter: go_timestamp }
      Java: { type: timestamp, converter: java_timestamp }
      Sql: { type: timestamp, converter: "yyyy-MM-dd HH:mm:ss", default: "2026-01-01T00:00:00Z" }
      Millis: { type: timestamp, converter: epoch_millis }
      Count: { type: int64, converter: number_as_text }
      Prices: { type: set<decimal>, converter: number_as_text }
      Note: string?
      Rank: int32?
      Plain: { type: "string?", null_for_absent: false }

  Labelled:
    discriminator: LABELLED
    partition_key: "LABELLED#{Id}"
    sort_key: LABELLED
    fields:
      Id: uuid
      Owner: uuid
      First: { type: string, converter: sh_labelled, attribute: one }
      Others: { type: list<string>, converter: sh_labelled }
      More: { type: list<string>, converter: sh_labelled }
      Parent: uuid?
      Part: Part?

  # Its keys are only formatted and compared.
  Ranged:
    discriminator: RANGED
    partition_key: RANGED
    sort_key: "AT#{At:python_timestamp}"
    global_indexes:
      Naive: { partition_key: R, sort_key: "AT#{At:python_naive_timestamp}#{N:d1}" }
      NaiveEnd: { partition_key: R, sort_key: "AT#{At:python_naive_timestamp}" }
      Pynamo: { partition_key: R, sort_key: "{At:pynamodb_timestamp}#{N:d1}" }
      Trimmed: { partition_key: R, sort_key: "AT#{At:yyyy-MM-dd HH:mm:ss.FFFFFFF+00:00}-{N:d1}" }
      Nanos: { partition_key: R, sort_key: "AT#{At:yyyy-MM-ddTHH:mm:ss.fffffffffZ}" }
      Seconds: { partition_key: R, sort_key: "AT#{At:epoch_seconds}" }
      Millis: { partition_key: R, sort_key: "AT#{At:epoch_millis}#{N:d1}" }
      ById: { partition_key: R, sort_key: "ID#{Id}{N:d1}" }
      ByCode: { partition_key: R, sort_key: "C#{Code}#{N:d1}" }
      ByWord: { partition_key: R, sort_key: "W#{Word}" }
      ByGo: { partition_key: R, sort_key: "AT#{At:go_timestamp}:{N:d1}" }
    fields: { At: timestamp, N: uint8, Id: ulid, Code: Code, Word: Word }

  Task:
    discriminator: TASK
    partition_key: "TASK#{Id:d4}"
    sort_key: TASK
    global_indexes:
      Open: { partition_key: OPEN, sort_key: "DUE#{Due}", when: { Status: [Open, Held] } }
      Urgent: { partition_key: "TEAM#{Team}", sort_key: "{Due}", when: { Status: Open, Urgent: true } }
      ByOwner: { partition_key: "{Owner}", sort_key: "DUE#{Due}", sparse: true }
      ByReview: { partition_key: "{Owner}", sort_key: "REVIEW#{Review}", sparse: true }
      ByShard: { partition_key: "SHARD#{Shard:d1}", sort_key: "{Id:d4}" }
    fields:
      Id: { type: int32, key_only: true }
      Shard: { type: int32, computed: sh_task_shard_of, sources: [Id], write_only: true }
      Status: Status
      Urgent: { type: bool, default: false }
      Team: string
      Due: date
      Owner: string?
      Review: date?
      Hits: { type: int32, default: 0 }

  # The tag "PROFILE" has the key of the profile.
  Profile:
    discriminator: PROFILE
    partition_key: "USER#{User}"
    sort_key: PROFILE
    fields: { User: string }
  Tag:
    discriminator: TAG
    partition_key: "USER#{User}"
    sort_key: "{Name}"
    fields: { User: string, Name: string }

  # These three have one key, and no discriminator in the same attribute.
  Marked:
    table: Mixed
    discriminator: MARKED
    partition_key: "MIXED#{Id}"
    sort_key: MIXED
    fields: { Id: string }
  Typed:
    table: Mixed
    discriminator: { value: TYPED, attribute: Kind }
    partition_key: "MIXED#{Id}"
    sort_key: MIXED
    fields: { Id: string }
  Bare:
    table: Mixed
    discriminator: false
    partition_key: "MIXED#{Id}"
    sort_key: MIXED
    fields: { Id: string, Weight: int32 }
