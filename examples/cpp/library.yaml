entities:
  Book:
    table: Library
    discriminator: BOOK
    partition_key: "AUTHOR#{Author}"
    sort_key: "BOOK#{Title}"
    fields: { Author: string, Title: string, Borrower: "string?", DueAt: "timestamp?" }
