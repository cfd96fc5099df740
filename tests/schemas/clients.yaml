# One kind of item as three clients store it. Spellings are declared only for the key and what we change.
prefix: cl
defaults:
  table: Clients
  discriminator: false
  naming: snake_case

documents:
  Address:
    fields: { City: string, Zip: "string?", Since: timestamp }

entities:
  Boto:
    partition_key: "BOTO#{Name}"
    sort_key: "AT#{CreatedAt:python_timestamp}"
    fields:
      <<: &shared
        Name: { type: string, key_only: true }
        CreatedAt: timestamp
        Plan: string
        Owner: string?
        Visits: int64?
        Ratio: double
        Active: bool
        Tags: set<string>
        Logins: list<timestamp>
        Address: Address
        Settings: json
      SeenAt: { type: "timestamp?", converter: python_timestamp }
  Pynamo:
    partition_key: "PYNAMO#{Name}"
    sort_key: "AT#{CreatedAt:pynamodb_timestamp}"
    fields:
      <<: *shared
      SeenAt: { type: "timestamp?", converter: pynamodb_timestamp }
  Script:
    partition_key: "SCRIPT#{Name}"
    sort_key: "AT#{CreatedAt:javascript_timestamp}"
    fields:
      <<: *shared
      SeenAt: { type: "timestamp?", converter: javascript_timestamp }
