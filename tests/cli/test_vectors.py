"""The commands on a schema with vectors."""
import json
import unittest

from harness import ON_MOTO, SOURCE, Case, call, start_fake

CATALOG = SOURCE / "tests/schemas/catalog.yaml"
MANUAL = ["Manual", "Sku=a", "Pages=3"]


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
        self.assertIn("Embedding", self.run_cli("infer", "--table", self.table))
        with self.start("put", *self.catalog, "Manual", "Sku=b", "Pages=1", "Embedding=[1,2]") as process:
            self.assertIn("has 2 dimensions, but must have 3", process.communicate()[1])
        self.assertNotEqual(process.returncode, 0)

    def test_a_table_gets_the_vector_indexes_that_it_lacks(self):
        self.create()
        call("UpdateTimeToLive", TableName=self.table, TimeToLiveSpecification={"Enabled": True, "AttributeName": "Expires"})
        self.run_cli("create-table", *self.catalog, says="added Similar\n")
        self.assertEqual(self.indexes(), ["Similar", "Nearest", "Liked"])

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
