# Computed fields that are stored and feed no key.
prefix: cp
defaults: { table: Computed }

documents:
  Side:
    fields:
      Length: int32
      Note: string?
      Twice: { type: int32, computed: cp_twice_length, sources: [Length], write_only: true }

entities:
  Shape:
    discriminator: SHAPE
    partition_key: "SHAPE#{Id}"
    fields:
      Id: int32
      Width: { type: int32, default: 1 }
      Note: string?
      Sides: list<Side>?
      Area: { type: int32, computed: cp_area, sources: [Width], write_only: true }
      Next: { type: int32, computed: cp_next_id, sources: [Id], write_only: true }
  Legacy:
    discriminator: LEGACY
    partition_key: "LEGACY#{Id}"
    fields:
      Id: int32
      Width: int32
      Area: { type: int32, computed: cp_legacy_area, write_only: true, allow: [no-sources] }
