"""The commands on a schema with vectors."""
import json
import unittest

from harness import ON_MOTO, SOURCE, Case, call, key_schema, start_fake, wire

CATALOG = SOURCE / "tests/schemas/catalog.yaml"
MANUAL = ["Manual", "Sku=a", "Pages=3"]


def search_schema(partition, filter):
    return [{"AttributeName": name, "SearchSchemaElementType": role}
            for name, role in [(partition, "HASH"), (filter, "INLINE_FILTER")] if name]


@unittest.skipIf(ON_MOTO, "moto has no vector indexes")
class Vectors(Case):
    def setUp(self):
        super().setUp()
        self.catalog = ["--schema", CATALOG, "--table", self.table]

    def indexes(self):
        return [index["IndexName"] for index in call("DescribeTable", TableName=self.table)["Table"]["VectorIndexes"]]

    def test_items_are_written_read_and_checked(self):
        self.run_cli("create-table", *self.catalog, says="created")
        self.assertEqual(self.indexes(), ["Similar", "Nearest", "Liked"])
        self.run_cli("put", *self.catalog, *MANUAL, "Embedding=[0.1,-2,3]")
        item = {"Sku": "a", "Pages": 3, "Embedding": [0.1, -2, 3]}
        self.assertEqual(self.lines("get", *self.catalog, "Manual", "Sku=a"), [item])
        self.assertEqual(self.lines("scan", *self.catalog, "Manual"), [item])
        self.run_cli("check", *self.catalog)
        for target in ([*self.catalog, "Manual"], ["--table", self.table]):
            self.run_cli("query", *target, "--index", "Nearest", status=2, says="Nearest is a vector index")
        with self.start("put", *self.catalog, "Manual", "Sku=b", "Pages=1", "Embedding=[1,2]") as process:
            self.assertIn("has 2 dimensions, but must have 3", process.communicate()[1])
        self.assertNotEqual(process.returncode, 0)

    def test_a_table_gets_the_vector_indexes_that_it_lacks(self):
        self.create()
        call("UpdateTimeToLive", TableName=self.table, TimeToLiveSpecification={"Enabled": True, "AttributeName": "Expires"})
        self.run_cli("create-table", *self.catalog, says="added Similar\n")
        self.assertEqual(self.indexes(), ["Similar", "Nearest", "Liked"])

    def create_with_index(self, types, **index):
        index = {"IndexName": "Near", "VectorAttribute": {"AttributeName": "v"}, "Dimensions": 2,
                 "DistanceFunction": "DOT_PRODUCT", "Projection": {"ProjectionType": "ALL"}} | index
        call("CreateTable", TableName=self.table, BillingMode="PAY_PER_REQUEST", KeySchema=key_schema("pk"), VectorIndexes=[index],
             AttributeDefinitions=[{"AttributeName": name, "AttributeType": kind} for name, kind in ({"pk": "S"} | types).items()])

    def infer(self, *source):
        """The inferred schema, which must fit the table and its items."""
        text = self.run_cli("infer", *(source or ["--table", self.table]))
        self.run_cli("check", "--schema", self.file("inferred.yaml", text))
        self.run_cli("create-table", "--schema", "inferred.yaml", "--dry-run")
        self.assertNotIn("would", self.said)
        return text

    def test_an_inferred_schema_makes_the_same_indexes(self):
        def described(table):
            indexes = call("DescribeTable", TableName=table)["Table"]["VectorIndexes"]
            return [(index["IndexName"], index["VectorAttribute"], index["Dimensions"], index["DistanceFunction"],
                     sorted(map(str, index.get("SearchSchema", [])))) for index in indexes]

        self.run_cli("create-table", *self.catalog)
        for sku in "abc":
            self.run_cli("put", *self.catalog, "Manual", f"Sku={sku}", "Pages=3", "Embedding=[1,2,3]")
            self.run_cli("put", *self.catalog, "Product", f"Sku={sku}", "Store=bern", "Title=t", "Shelf=Toys", "Price=1",
                         "InStock=true", "Embedding=[0.1,2,3]", "Taste=[1,2]", "Expires=4000000000")
        text = self.infer()
        self.assertEqual(text.count("Embedding: vector<3>"), 2)
        self.run_cli("create-table", "--schema", "inferred.yaml", "--table", self.table + "-copy")
        self.assertCountEqual(described(self.table + "-copy"), described(self.table))
        self.run_cli("export", "--table", self.table, "-o", "backup")
        self.assertEqual(self.infer("backup"), text)

    def test_what_a_search_compares_is_inferred_as_a_field(self):
        self.create_with_index({"year": "N"}, SearchSchema=search_schema("pk", "year"))
        self.assertRegex(self.infer(), r"(?s)partition: pk\n +filters: \[year\].*v: vector<2>\?")
        self.store(*({"pk": f"DOC#{i}", "year": 2000 + i, "v": [0.12345678901234567, i]} for i in range(5)))
        self.assertRegex(self.infer(), r"(?s)distance: dot_product\n +partition: pk\n +filters: \[year\].*v: vector<2>\n")

    def test_an_index_that_cannot_tell_entities_apart_is_not_inferred(self):
        self.create_with_index({})
        self.store(*({"pk": f"{kind}#{i}", "_type": kind, "v": [1, i]} for kind in ("DOC", "NOTE") for i in range(3)))
        self.assertIn("No entity has the vector index Near", self.infer())

    def test_writes_without_a_schema_heed_the_index(self):
        self.create_with_index({"year": "N"}, SearchSchema=search_schema(None, "year"))
        self.run_cli("put", "--table", self.table, "pk=a", "year=2020")
        self.assertEqual(self.stored()[0]["year"], {"N": "2020"})
        items = [{"v": [1, 2]}, {"v": [1]}, {"v": [1, "x"]}, {"v": [1, 1e39]}, {"year": "x"}]
        self.file("items.json", "\n".join(json.dumps(wire(item | {"pk": f"k{i}"})["M"]) for i, item in enumerate(items)))
        self.run_cli("import", "--table", self.table, "--dry-run", "items.json", status=1, says="1 would be written, 4 bad")
        self.run_cli("import", "--table", self.table, "--replace", "items.json", status=1, says="1 written, 4 bad")

    def test_the_fake_starts_from_the_schema(self):
        self.run_cli("create-table", "--schema", CATALOG, "--endpoint", start_fake("--schema", CATALOG), "--dry-run")
        self.assertNotIn("would", self.said)

    def test_the_template_has_the_indexes_and_allows_searches(self):
        resources = json.loads(self.run_cli("create-table", "--schema", CATALOG, "--output", "cloudformation"))["Resources"]
        self.assertEqual(resources["CatalogTable"]["Properties"]["VectorIndexes"][0]["Dimensions"], 3)
        statement = resources["AccessPolicy"]["Properties"]["PolicyDocument"]["Statement"][1]
        self.assertEqual((statement["Action"], statement["Resource"]),
                         (["dynamodb:SearchVectors"], {"Fn::Sub": "${CatalogTable.Arn}/index/*"}))


if __name__ == "__main__":
    unittest.main()
