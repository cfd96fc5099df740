defaults:
  table: Shop

entities:
  Order:
    discriminator: ORDER
    partition_key: "ORDER#{Number}"
    sort_key: "ORDER"
    fields: { Number: int32, Customer: string }
  # Written in the same transaction as its order, so that neither exists without the other.
  Message:
    discriminator: MESSAGE
    partition_key: "ORDER#{Number}"
    sort_key: "MESSAGE"
    fields: { Number: int32, Text: string }
