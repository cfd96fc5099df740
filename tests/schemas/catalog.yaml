# Vector fields and indexes. Product and Manual store one vector attribute, so their searches filter by entity.
defaults:
  table: Catalog
  converters: { float: number_as_text } # a vector's floats stay numbers

enums:
  Shelf: [Tools, Toys, Books]

documents:
  Picture:
    fields: { Features: vector<2>, Crops: list<vector<2>> }

entities:
  Product:
    discriminator: PRODUCT
    partition_key: "PRODUCT#{Sku}"
    sort_key: "PRODUCT"
    vector_indexes:
      Similar: { vector: Embedding, distance: cosine, partition: Store, filters: [Shelf, Price, InStock] }
      Nearest: { vector: Embedding, distance: euclidean, projection: [Title] }
      Liked: { vector: Taste, distance: dot_product, projection: keys_only }
    fields:
      Sku: string
      Store: string?
      Title: string
      Shelf: Shelf
      Price: int32
      InStock: { type: bool, converter: bool_as_number }
      Embedding: vector<3>
      Taste: vector<2>?
      Picture: Picture?
      Expires: { type: int64, ttl: true }
  Manual:
    discriminator: MANUAL
    partition_key: "PRODUCT#{Sku}"
    sort_key: "MANUAL"
    vector_indexes:
      Nearest: { vector: Embedding, distance: euclidean, projection: [Pages] }
    fields:
      Sku: string
      Pages: int32
      Embedding: vector<3>
