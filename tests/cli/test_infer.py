"""dynaloop infer writes a schema that says what a person would, and that the generator and check accept."""
import datetime
import decimal
import importlib.util
import json
import re
import subprocess
import unittest
import uuid

from harness import BINARY, SHOP, SOURCE, Case, boto3_options, call, canonical

WORKBENCH = SOURCE / "../shared/samples/AnOnlineShop_facets.json"


class Inferring(Case):
    def infer(self, *expected, secret=()):
        """Each of `expected` is a line of the schema, without its indentation and comment."""
        self.run_cli("infer", "--table", self.table, "-o", "found.yaml")
        self.schema = (self.folder / "found.yaml").read_text()
        lines = [re.sub(r"  # .*", "", line.strip()) for line in self.schema.splitlines()]
        for line in expected:
            self.assertIn(line, lines, self.schema)
        for text in secret:
            self.assertNotIn(text, self.schema.replace(self.table, ""))
        generated = subprocess.run([BINARY / "dynaloop-gen", "found.yaml"], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(generated.returncode, 0, generated.stderr + self.schema)
        self.assertIn("No findings.", self.run_cli("check", "--schema", "found.yaml"))

    def copy_and_compare(self):
        """Exports the table, and imports that into one that is made from the schema which the export gives."""
        items = self.stored()
        self.run_cli("export", "--schema", "found.yaml", "-o", "out")
        self.run_cli("infer", "out", "-o", "again.yaml")
        self.table += "-copy"
        copy = ["--schema", "again.yaml", "--table", self.table]
        self.run_cli("create-table", *copy)
        self.run_cli("import", *copy, "out")
        self.assertEqual(canonical(self.stored()), canonical(items))
        self.assertIn("No findings.", self.run_cli("check", *copy))
        self.run_cli("backfill", *copy, says=", 0 updated")

    def entities(self):
        return re.findall(r"^  (\w+):", self.schema.partition("\nentities:")[2], re.M)


class Tables(Inferring):
    def test_the_schema_that_wrote_a_table_is_found_again(self):
        shop = ["--schema", SHOP, "--table", self.table]
        self.run_cli("create-table", *shop)
        for number, customer in enumerate(["alice", "bob", "alice"], 11):
            more = {"TrackingNumber": f"t{number}", "Tags": ["gift"], "ShipTo": {"Street": "Gasse", "City": "Bern"}}
            self.run_cli("put", *shop, "Order", f"CustomerId={customer}", f"Number={number}", "Total=19.99", "Paid=true",
                         f"Status={'Placed' if number % 2 else 'Shipped'}", f"PlacedAt=2026-01-{number}",
                         'Lines=[{"Sku":"tea","Quantity":2,"Price":1.5}]', "--json", json.dumps(more if number > 11 else {}))
        self.run_cli("put", *shop, "Cart", "CustomerId=alice", "Items=3")
        self.infer("discriminator: ORDER", 'partition_key: "CUSTOMER#{CustomerId}"', 'sort_key: "ORDER#{Number:d6}"',
                   'sort_key: "CART"', 'partition_key: "STATUS#{Status}"', 'sort_key: "{PlacedAt}"',
                   'partition_key: "TRACK#{TrackingNumber}"', "sparse: true", "TrackingNumber: string?", "PlacedAt: timestamp",
                   "Total: decimal", "Tags: set<string>", "ShipTo: ShipTo?", "Lines: list<Line>", "Quantity: int64",
                   secret=["alice", "Shipped", "Bern", "gift", "19.99"])
        self.assertEqual(self.entities(), ["Cart", "Order"])
        self.run_cli("infer", "--table", self.table, "-o", "found.yaml", status=2, says="--replace")

    @unittest.skipUnless(WORKBENCH.exists(), "the Workbench model is not there")
    def test_the_workbench_model(self):
        [model] = json.loads(WORKBENCH.read_text())["DataModel"]
        self.create("PK SK", GSI1="GSI1-PK GSI1-SK", GSI2="GSI2-PK GSI2-SK")
        self.store_wire([item for facet in model["TableFacets"] for item in facet["TableData"]])
        self.infer("discriminator: { attribute: EntityType, value: orderItem }",
                   'partition_key: { template: "c#{CustomerId}", attribute: PK }',
                   'sort_key: { template: "c#{CustomerId}", attribute: SK }',
                   'partition_key: { template: "sh#{ShipmentId}", attribute: GSI1-PK }',
                   'partition_key: { template: "c#{CustomerId}", attribute: GSI2-PK }',
                   'Date: { type: timestamp, converter: "yyyy-MM-ddTHH:mm:ss" }', "Address: Address",
                   secret=["12345", "samaneh", "Sweden", "Express", "2020"])
        self.assertEqual([name.lower() for name in self.entities()], sorted(each["FacetName"].lower() for each in model["TableFacets"]))
        self.assertNotIn("No templates", self.schema)
        [product] = self.lines("get", "--schema", "found.yaml", "Product", "ProductId=99887")
        self.assertEqual(product["Price"], "40")
        self.copy_and_compare()

    @unittest.skipUnless(WORKBENCH.exists(), "the Workbench model is not there")
    def test_the_workbench_model_as_a_file(self):
        self.run_cli("infer", WORKBENCH, "--table", self.table, "-o", "found.yaml")
        self.run_cli("create-table", "--schema", "found.yaml")
        self.run_cli("import", "--schema", "found.yaml", WORKBENCH)
        self.assertIn("No findings.", self.run_cli("check", "--schema", "found.yaml"))
        [model] = json.loads(WORKBENCH.read_text())["DataModel"]
        self.assertEqual(canonical(self.stored()), canonical(item for facet in model["TableFacets"] for item in facet["TableData"]))
        self.assertEqual(len(call("DescribeTable", TableName=self.table)["Table"]["GlobalSecondaryIndexes"]), 2)

    def test_without_a_discriminator_the_keys_tell_entities_apart(self):
        self.create()
        for i, name in enumerate(["ann", "ben", "cy"]):
            self.store({"pk": f"user:{name}", "sk": "profile", "Email": f"{name}@example.com", "type": ["free", "paid"][i % 2]},
                       {"pk": f"user:{name}", "sk": f"POST#2026-01-0{i + 1}#{uuid.UUID(int=i + 10)}", "Text": "hi",
                        "At": f"2026-01-0{i + 1}T10:00:00.123Z", "Likes": {f"user{i}000": True}},
                       {"pk": f"user:{name}", "sk": f"FILE#a/{'b#' * i}c{i}", "Size": i})
        self.infer('partition_key: "user:{UserId}"', 'sort_key: "profile"', 'sort_key: "POST#{At:yyyy-MM-dd}#{Id}"',
                   "Id: { type: uuid, key_only: true }", 'sort_key: "FILE#{FileId:raw}"', "Likes: map<bool>",
                   "At: { type: timestamp, converter: javascript_timestamp }", secret=["ann", "paid", "user0"])
        self.assertEqual(self.entities(), ["File", "Post", "Profile"])

    def test_values_that_look_like_labels_make_no_entities(self):
        self.create()
        self.store(*({"pk": f"{country}#{i}", "sk": f"{name}#{i}", "Name": name, "Age": i}
                     for i, (country, name) in enumerate([("CH", "ann"), ("DE", "ben"), ("FR", "cy")])))
        self.infer(secret=["CH", "ann"])
        self.assertEqual(len(self.entities()), 1)

    def test_each_spelling_of_a_timestamp_and_the_time_to_live(self):
        self.create("id:N")
        call("UpdateTimeToLive", TableName=self.table, TimeToLiveSpecification={"Enabled": True, "AttributeName": "until"})
        spellings = {
            "python_timestamp": ["+00:00", ".120000+00:00"], "python_naive_timestamp": ["", ".120000"],
            "pynamodb_timestamp": [".000000+0000", ".120000+0000"], "javascript_timestamp": [".000Z", ".120Z"],
            "go_timestamp": [".12Z", ".123456789Z"], "java_timestamp": ["Z", ".120Z"],
            "offset_timestamp": [".0000000+01:00", ".1200000-05:00"], "mixed": ["Z", "+02:00"]}
        self.store(*({"id": i, "until": 4000000000, "createdAt": 1793448000123, "count": 1793448000}
                     | {name: "2026-10-31T12:00:00" + endings[i] for name, endings in spellings.items()} for i in range(2)))
        self.infer(*(f"{name}: {{ type: timestamp, converter: {name} }}" for name in spellings if name != "mixed"),
                   "mixed: string", "until: { type: timestamp, converter: epoch_seconds, ttl: true }", "count: int64",
                   "createdAt: { type: timestamp, converter: epoch_millis }", "partition_key: { field: id }")

    def test_names_that_c_or_yaml_would_not_take(self):
        self.create("key")
        odd = {"class": 1, "extras": 2, "user_id": 3, "userId": 4, "a: b #c": 5, "größe\x1b": 6, "1st": 7, "null": None,
               "Time": {"int": 1}, "any": "text"}
        self.store({"key": "a", "_type": "FILE"} | odd, {"key": "b", "_type": "time", "any": 1}, {"key": "c", "_type": "FILE", "any": 2})
        self.infer()
        self.assertRegex(self.schema, r"\A[ -~\n]+\Z")
        subprocess.run(["cc", "-fsyntax-only", "-Werror", "-I", SOURCE / "include", "found.c"], cwd=self.folder, check=True)
        self.assertEqual(self.lines("get", "--schema", "found.yaml", "File", "key=a")[0]["class"], 1)

    def test_an_empty_table_gives_its_keys_and_indexes(self):
        self.create("id at:N", ByOwner="owner at:N")
        self.infer("id: string", "at: decimal", "owner: string?", "sparse: true")

    def test_a_sample_says_that_it_is_one(self):
        self.create("id:N")
        self.store(*({"id": i} for i in range(50)))
        self.assertIn("from a sample of 10 items", self.run_cli("infer", "--table", self.table, "--sample", 10))


@unittest.skipUnless(importlib.util.find_spec("pynamodb"), "needs the Python of ./dev interop")
class OtherWriters(Inferring):
    def test_a_table_that_boto3_wrote(self):
        import boto3
        self.create("PK SK", GSI1="GSI1PK GSI1SK")
        table = boto3.resource("dynamodb", **boto3_options()).Table(self.table)
        for i in range(12):
            at = datetime.datetime(2026, 1, 1 + i, microsecond=i * 1001, tzinfo=datetime.timezone.utc).isoformat()
            table.put_item(Item={"PK": f"USER#u{i}", "SK": "PROFILE", "entity": "user", "user_id": f"u{i}", "joined": at,
                                 "nickname": None if i % 2 else "n", "avatar": b"\0\1", "roles": {"a", "b"}})
            open_keys = {"GSI1PK": "OPEN", "GSI1SK": at} if i % 3 else {}
            table.put_item(Item={"PK": f"USER#u{i % 3}", "SK": f"ORDER#{at}", "entity": "order", "created_at": at,
                                 "total": decimal.Decimal(i) / 4, "items": [{"sku": "s", "qty": i}], **open_keys})
        self.infer('partition_key: { template: "USER#{user_id}", attribute: PK }',
                   'sort_key: { template: "ORDER#{created_at:python_timestamp}", attribute: SK }',
                   "joined: { type: timestamp, converter: python_timestamp }", "total: decimal", "avatar: bytes",
                   'nickname: { type: "string?", null_for_absent: true }', "items: list<Item>", "sparse: true")
        self.assertEqual(self.entities(), ["Order", "User"])
        self.assertEqual(len(self.lines("query", "--schema", "found.yaml", "Order", "UserId=u1", "created_at>2026-01-04")), 3)
        self.copy_and_compare()

    def test_a_table_that_pynamodb_wrote(self):
        from pynamodb import attributes, indexes, models
        options = boto3_options()

        class Place(attributes.MapAttribute):
            city = attributes.UnicodeAttribute()
            floor = attributes.NumberAttribute(null=True)

        class ByViews(indexes.GlobalSecondaryIndex):
            class Meta:
                index_name, projection = "views-index", indexes.KeysOnlyProjection()
            views = attributes.NumberAttribute(hash_key=True)

        class Post(models.Model):
            class Meta:
                table_name, host, region, billing_mode = self.table, options["endpoint_url"], options["region_name"], "PAY_PER_REQUEST"
                aws_access_key_id = aws_secret_access_key = "test"
            forum = attributes.UnicodeAttribute(hash_key=True)
            posted = attributes.UTCDateTimeAttribute(range_key=True)
            cls = attributes.DiscriminatorAttribute()
            views = attributes.NumberAttribute(null=True)
            by_views = ByViews()
            expires = attributes.TTLAttribute(null=True)
            version = attributes.VersionAttribute()

        class Thread(Post, discriminator="Thread"):
            tags = attributes.UnicodeSetAttribute(null=True)
            place = Place()

        class Reply(Post, discriminator="Reply"):
            extra = attributes.JSONAttribute()
            hidden = attributes.BooleanAttribute()

        Post.create_table(wait=True)
        for i in range(6):
            at = datetime.datetime(2026, 1, 1, i, tzinfo=datetime.timezone.utc)
            Thread("c-forum", at, views=i or None, tags={"x"}, place=Place(city="Bern", floor=i or None)).save()
            Reply("rust", at, extra={"a": i}, hidden=False, expires=datetime.timedelta(days=9)).save()
        self.infer("discriminator: { attribute: cls, value: Thread }", "partition_key: { field: forum }",
                   "sort_key: { field: posted }", "posted: { type: timestamp, converter: pynamodb_timestamp }",
                   "expires: { type: timestamp, converter: epoch_seconds, ttl: true }", "projection: keys_only",
                   "views: int64?", "place: Place", secret=["Bern", "rust"])
        self.assertEqual(self.entities(), ["Reply", "Thread"])
        # PynamoDB reads what the command writes by that schema.
        self.run_cli("put", "--schema", "found.yaml", "Thread", "forum=new", "posted=2026-02-01", "version=1", 'place={"city":"Chur"}')
        self.assertEqual(Post.get("new", datetime.datetime(2026, 2, 1, tzinfo=datetime.timezone.utc)).place.city, "Chur")
        self.copy_and_compare()


unittest.main()
