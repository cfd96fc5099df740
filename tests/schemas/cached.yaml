# What the tests of coalesced gets and of the cache read.
prefix: ca
entities:
  Note:
    table: Notes
    discriminator: NOTE
    partition_key: "NOTE#{Id}"
    sort_key: "NOTE"
    fields:
      Id: int32
      Value: int64
      Text: string?
      ExpiresAt: { type: int64, ttl: true }
  Label:
    table: Labels
    discriminator: LABEL
    partition_key: "{Name}"
    sort_key: "LABEL"
    fields:
      Name: string
      Revision: { type: int64, version: true }
