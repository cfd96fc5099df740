# The entities of fixtures.py.
enums:
  OrderStatus: [Pending, Shipped, Delivered, Cancelled]

documents:
  Address:
    fields: { Street: string, City: string, Zip: string }
  Line:
    fields: { Sku: string, Quantity: int32, Price: decimal }
  Node:
    fields: { Name: string, Child: "Node?" }

entities:
  Order:
    table: Orders
    discriminator: Order
    partition_key: "CUSTOMER#{CustomerId}"
    sort_key: "ORDER#{Number:d6}"
    fields:
      CustomerId: string
      Number: int32
      Status: OrderStatus
      PlacedAt: timestamp
      Total: decimal
      Paid: bool
      Tags: set<string>
      ShipTo: Address
      Lines: list<Line>

  # 389 bytes on the wire.
  Purchase:
    table: Purchases
    discriminator: false
    partition_key: { field: Customer }
    sort_key: { field: Reference }
    fields:
      Customer: string
      Reference: string
      State: string
      Currency: string
      Created: int64
      Amount: decimal
      Gift: bool
      Note: string?
      Tags: set<string>
      ShipTo: Address

  # The rest are for wide/.
  Cart:
    table: Orders
    discriminator: Cart
    partition_key: "CUSTOMER#{CustomerId}"
    sort_key: "CART#{Number:d6}"
    fields:
      CustomerId: string
      Number: int32
      Lines: list<Line>
      Revision: { type: int64, version: true }

  Note:
    table: Notes
    discriminator: false
    partition_key: { field: Id }
    fields: { Id: string, Text: string }

  Blob:
    table: Blobs
    discriminator: false
    partition_key: { field: Id }
    fields: { Id: string, Data: bytes }

  Forest:
    table: Forests
    discriminator: false
    partition_key: { field: Id }
    fields: { Id: string, Trees: list<Node> }

  # Stored items lack most of it.
  Account:
    table: Accounts
    discriminator: false
    partition_key: { field: Id }
    global_indexes:
      ByReferrer: { partition_key: "REFERRER#{Referrer}", sparse: true }
      ByCoupon: { partition_key: "COUPON#{Coupon}", sparse: true }
    fields:
      Id: string
      Name: string
      Referrer: string?
      Coupon: string?
      Language: { type: string, default: en }
      Credit: { type: decimal, default: 0 }
      Visits: { type: int64, default: 1 }
      Active: { type: bool, default: true }
      Status: { type: OrderStatus, default: Pending }

  # In the forms of other clients, with an index that holds only some items.
  Ticket:
    table: Tickets
    discriminator: false
    partition_key: { field: Id }
    global_indexes:
      Open: { partition_key: OPEN, sort_key: "DUE#{Due:python_timestamp}", when: { Open: [true] } }
    fields:
      Id: ulid
      Open: bool
      Due: { type: timestamp, converter: python_timestamp }
      Created: { type: timestamp, converter: epoch_millis }
      Points: { type: int32, converter: number_as_text }
      Owner: { type: "string?", null_for_absent: true }

collections:
  CustomerData: [Order, Cart]
