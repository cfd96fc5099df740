entities:
  Note:
    table: Notes
    discriminator: false
    partition_key: { field: Id }
    vector_indexes:
      Similar: { vector: Embedding, distance: cosine }
    fields: { Id: string, Embedding: vector<1536> }
