"""get, query, scan, put, delete and tail, by entity and by raw keys."""
import json
import signal
import unittest

from harness import ON_MOTO, SHOP, Case, boto3_client, call, wire

ORDER = ["Status=Placed", "PlacedAt=2026-10-31T12:00:00Z", "Total=19.99", "Paid=false", "Lines=[]"]


class WithSchema(Case):
    def setUp(self):
        super().setUp()
        self.shop = ["--schema", SHOP, "--table", self.table]
        self.run_cli("create-table", *self.shop, "--stream", says="created")

    def test_put_stores_what_generated_code_would_and_get_shows_its_fields(self):
        self.run_cli("put", *self.shop, "order", "customerid=alice", "Number=1", "Status=shipped", "PlacedAt=2026-10-31",
                     "Total=1.5", "Paid=TRUE", 'Tags=["a"]', "--json",
                     '{"Lines":[{"sku":"x","Quantity":2,"Price":"3"}],"ShipTo":{"Street":"s","City":"c"}}')
        at = "2026-10-31T00:00:00.0000000Z"
        fields = {"CustomerId": "alice", "Number": 1, "Status": "Shipped", "PlacedAt": at, "Total": 1.5, "Paid": True,
                  "Tags": {"a"}, "ShipTo": {"Street": "s", "City": "c"}, "Lines": [{"Sku": "x", "Quantity": 2, "Price": 3}]}
        keys = {"pk": "CUSTOMER#alice", "sk": "ORDER#000001", "_type": "ORDER", "bystatuspk": "STATUS#Shipped", "bystatussk": at}
        self.assertEqual(self.stored(), [wire(fields | keys)["M"]])
        get = ["get", *self.shop, "Order", "CustomerId=alice", "Number=1"]
        self.assertEqual(self.lines(*get), [fields | {"Tags": ["a"]}])
        self.assertEqual(self.lines(*get, "--output", "dynamodb"), self.stored())

        # What get prints, put takes.
        before = self.stored()
        self.run_cli("put", *self.shop, "Order", "--json", self.run_cli(*get), "--replace")
        self.assertEqual(self.stored(), before)

    def test_put_refuses_what_is_missing_or_would_replace(self):
        put = ["put", *self.shop, "Order", "CustomerId=a", "Number=1"]
        self.run_cli(*put, *ORDER[:3], "Lines=[]", status=2, says="Paid is required")
        self.run_cli(*put, *ORDER, "Number=2", status=2, says="Number is given twice")
        self.run_cli(*put, *ORDER[:4], 'Lines=[{"Sku":"x"}]', status=2, says="Quantity")
        self.assertIn("ORDER#000001", self.lines(*put, *ORDER, "--dry-run")[0]["Item"]["sk"]["S"])
        self.assertEqual(self.stored(), [])
        self.run_cli(*put, *ORDER)
        self.run_cli(*put, *ORDER, status=1, says="add --replace")

    def test_a_versioned_item_is_replaced_only_under_its_version(self):
        put = ["put", *self.shop, "Cart", "CustomerId=a"]
        self.run_cli(*put, "Items=1")
        self.run_cli(*put, "Items=2", status=1, says="add --replace")
        self.run_cli(*put, "Items=2", "--replace", status=2, says="Revision=N")
        self.run_cli(*put, "Items=2", "--replace", "Revision=7", status=1)
        self.run_cli(*put, "Items=2", "--replace", "Revision=1")
        self.assertEqual(self.lines("scan", *self.shop), [{"_entity": "Cart", "CustomerId": "a", "Items": 2, "Revision": 2}])
        self.run_cli("delete", *self.shop, "Cart", "CustomerId=a", "--dry-run")
        self.run_cli("delete", *self.shop, "Cart", "CustomerId=a")
        self.run_cli("delete", *self.shop, "Cart", "CustomerId=a", status=1, says="no such item")
        self.run_cli("get", *self.shop, "Cart", "CustomerId=a", status=1, says="no such item")

    def test_query_and_scan_select_by_key_index_and_filter(self):
        for number in range(1, 6):
            self.run_cli("put", *self.shop, "Order", "CustomerId=a", f"Number={number * 5}", f"Total={number}", "Lines=[]",
                         f"Status={'Placed' if number % 2 else 'Shipped'}", f"PlacedAt=2026-01-0{number}", "Paid=false")
        self.store({"pk": "CUSTOMER#a", "sk": "CART", "_type": "CART", "CustomerId": "a", "Items": 1},
                   {"pk": "CUSTOMER#a", "sk": "PROFILE"})
        for words, numbers in [
            (["CustomerId=a"], [5, 10, 15, 20, 25]),
            (["CustomerId=a", "Number=10"], [10]),
            (["CustomerId=a", "Number>10", "Total<5"], [15, 20]),
            (["CustomerId=a", "Number<15"], [5, 10]),
            (["CustomerId=a", "Number>=10", "Number<=20", "--descending", "--limit", 2], [20, 15]),
            (["CustomerId=a", "Number<0"], []),
            (["Status=Placed", "PlacedAt>2026-01-02"], [15, 25]),
            (["CustomerId=a", "Status=Shipped", "--index", "ByStatus"], [10, 20]),
        ]:
            with self.subTest(words):
                self.assertEqual([item["Number"] for item in self.lines("query", *self.shop, "Order", *words)], numbers)
        self.assertEqual(sorted(item["Number"] for item in self.lines("scan", *self.shop, "Order", "Status!=Placed")), [10, 20])
        self.assertEqual(len(self.lines("query", "--table", self.table, "pk=CUSTOMER#a", "sk^=ORDER#00001")), 2)
        mixed = self.lines("query", *self.shop, "pk=CUSTOMER#a")
        self.assertEqual([item.get("_entity") for item in mixed], ["Cart"] + ["Order"] * 5 + [None])

    def test_an_item_of_another_entity_is_left_alone_and_an_unfit_one_is_shown(self):
        self.store({"pk": "CUSTOMER#a", "sk": "CART", "_type": "ORDER"}, {"pk": "CUSTOMER#b", "sk": "CART", "Items": "x"})
        self.run_cli("get", *self.shop, "Cart", "CustomerId=a", status=1, says="an item of Order")
        self.run_cli("delete", *self.shop, "Cart", "CustomerId=a", status=1)
        self.assertEqual(len(self.stored()), 2)
        self.assertEqual(self.lines("get", *self.shop, "Cart", "CustomerId=b", says="does not fit"),
                         [{"pk": "CUSTOMER#b", "sk": "CART", "Items": "x"}])

    def test_tail_prints_the_changes_of_an_entity_and_goes_on_from_its_state(self):
        self.run_cli("put", *self.shop, "Order", "CustomerId=a", "Number=1", *ORDER)
        self.run_cli("put", *self.shop, "Cart", "CustomerId=b", "Items=1")
        self.run_cli("put", *self.shop, "Cart", "CustomerId=a", "Items=1")
        tail = ["tail", *self.shop, "Cart", "CustomerId=a", "--from", "oldest", "--state", "position"]
        with self.start(*tail) as process:
            first = json.loads(process.stdout.readline())
            self.run_cli("put", *self.shop, "Cart", "CustomerId=a", "Items=2", "Revision=1", "--replace")
            second = json.loads(process.stdout.readline())
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.communicate(), ("", ""))
        self.assertEqual(process.returncode, 0)
        self.assertEqual((first["change"], first["after"]), ("insert", {"CustomerId": "a", "Items": 1, "Revision": 1}))
        self.assertEqual((second["change"], second["before"]["Items"], second["after"]["Items"]), ("modify", 1, 2))
        self.run_cli("delete", *self.shop, "Cart", "CustomerId=a")
        self.assertEqual([(each["change"], each["keys"]) for each in self.lines(*tail, "--limit", 1)],
                         [("remove", {"pk": "CUSTOMER#a", "sk": "CART"})])


class OwnCode(Case):
    SCHEMA = """
types: { Money: { c_type: money_t, converter: money_converter } }
entities:
  Sale:
    discriminator: SALE
    partition_key: "SALE#{Id}"
    global_indexes: { ByShard: { partition_key: "SHARD#{Shard:d2}" } }
    fields:
      Id: { type: string, key_only: true }
      Fee: Money
      At: { type: timestamp, converter: epoch_seconds }
      Stock: { type: int32, default: 7 }
      Shard: { type: int32, computed: shard_of, sources: [At], write_only: true }
"""

    def test_converters_and_computed_fields_are_named_and_passed_through(self):
        sales = ["--schema", self.file("sales.yaml", self.SCHEMA), "--table", self.table]
        self.run_cli("create-table", *sales)
        put = ["put", *sales, "Sale", "Id=1", 'Fee:={"cents":5}', "At=1970-01-01T00:01:00Z"]
        self.run_cli(*put, status=2, says="Shard comes from your function shard_of")
        self.run_cli(*put, "Shard=3")
        fields = {"Fee": {"cents": 5}, "At": 60, "Stock": 7, "Shard": 3}
        self.assertEqual(self.stored(), [wire(fields | {"pk": "SALE#1", "_type": "SALE", "byshardpk": "SHARD#03"})["M"]])
        self.assertEqual(self.lines("query", *sales, "Sale", "Shard=3"), [fields | {"Id": "1"}])


class Filters(Case):
    SCHEMA = """
entities:
  Job:
    discriminator: false
    partition_key: { field: Id }
    global_indexes: { ByOwner: { partition_key: { field: Owner }, sort_key: { field: Due }, sparse: true } }
    fields:
      Id: string
      Owner: string
      Due: date?
      Tries: { type: int32, default: 3, former_names: [Attempts] }
      Size: { type: "int32?", converter: number_as_text }
"""

    def test_a_filter_sees_what_a_read_gives_and_never_gives_a_part_for_the_whole(self):
        jobs = ["--schema", self.file("jobs.yaml", self.SCHEMA), "--table", self.table]
        self.run_cli("create-table", *jobs)
        self.store({"Id": "a", "Owner": "o", "Due": "2026-01-01"}, {"Id": "b", "Owner": "o", "Attempts": 3, "Size": "10"},
                   {"Id": "c", "Owner": "o", "Tries": 1})
        self.assertEqual(sorted(job["Id"] for job in self.lines("scan", *jobs, "Job", "Tries=3")), ["a", "b"])
        self.assertEqual([job["Id"] for job in self.lines("scan", *jobs, "Job", "Size=10")], ["b"])
        self.run_cli("scan", *jobs, "Job", "Size>9", status=2, says="does not sort")
        self.run_cli("query", *jobs, "Job", "Owner=o", status=2, says="the key needs Id")
        self.assertEqual(len(self.lines("query", *jobs, "Job", "Owner=o", "--index", "ByOwner")), 1)


class WithoutSchema(Case):
    def test_keys_take_the_types_of_the_table(self):
        self.create("id:N data:B", ByRank="Group Rank:N")
        table = ["--table", self.table]
        self.run_cli("put", *table, "id=1", "data=AQI=", "Zip=007", "Stars:=5", "Group=g", "Rank=2")
        self.run_cli("put", *table, "--item", '{"id":{"N":"1"},"data":{"B":"Aw=="},"Set":{"NS":["1"]}}')
        first = {"id": 1, "data": "AQI=", "Zip": "007", "Stars": 5, "Group": "g", "Rank": 2}
        self.assertEqual(self.lines("get", *table, "id=1", "data=AQI="), [first])
        self.assertEqual(self.lines("query", *table, "id=1", "data<Aw=="), [first])
        self.assertEqual(self.lines("query", *table, "--index", "ByRank", "Group=g", "Rank>1"), [first])
        self.assertEqual(self.lines("scan", *table, "Stars>4", "Zip=007"), [first])
        self.assertEqual(len(self.lines("scan", *table, "--limit", 1)), 1)
        self.run_cli("put", *table, "id=1", "data=AQI=", status=1, says="--replace")
        self.run_cli("get", *table, "Id=1", "data=AQI=", status=2, says="did you mean id?")
        self.run_cli("get", *table, "id=1", "data=!", status=2, says="data: it is not base64")
        self.run_cli("delete", *table, "id=1", "data=AQI=")
        self.assertEqual(self.stored(), [{"id": {"N": "1"}, "data": {"B": "Aw=="}, "Set": {"NS": ["1"]}}])
        self.run_cli("delete", *table, "id=1", "data=AQI=", status=1)


class CreateTable(Case):
    SCHEMA = """
entities:
  Session:
    discriminator: SESSION
    table: %s
    partition_key: "S#{Id}"
    fields: { Id: string, User: string, Ends: { type: int64, ttl: true } }
    global_indexes: { ByUser: { partition_key: { field: User } } }
"""

    def setUp(self):
        super().setUp()
        self.create_table = ["create-table", "--schema", self.file("s.yaml", self.SCHEMA % self.table)]

    def found(self):
        table = call("DescribeTable", TableName=self.table)["Table"]
        ttl = call("DescribeTimeToLive", TableName=self.table)["TimeToLiveDescription"]
        return [index["IndexName"] for index in table.get("GlobalSecondaryIndexes", [])], ttl.get("AttributeName")

    def test_it_creates_a_table_once(self):
        self.assertEqual(self.lines(*self.create_table, "--dry-run")[0]["TableName"], self.table)
        self.run_cli(*self.create_table, says="created")
        self.assertEqual(self.found(), (["ByUser"], "Ends"))
        self.run_cli(*self.create_table, says="exists")

    def test_it_adds_indexes_and_turns_on_time_to_live_only_when_told(self):
        self.create("pk")
        self.run_cli(*self.create_table, "--dry-run", "--enable-ttl", says="would add the index ByUser")
        self.assertEqual(self.found(), ([], None))
        self.run_cli(*self.create_table, status=1, says="--enable-ttl")
        self.assertEqual(self.found(), (["ByUser"], None))
        self.run_cli(*self.create_table, "--enable-ttl")
        self.assertEqual(self.found(), (["ByUser"], "Ends"))

    def test_it_turns_on_a_stream_that_is_off(self):
        self.run_cli(*self.create_table, says="created")
        self.run_cli(*self.create_table, "--stream", "--dry-run", says="would turn on the stream")
        self.run_cli(*self.create_table, "--stream", says="turned on the stream")
        stream = call("DescribeTable", TableName=self.table)["Table"]["StreamSpecification"]
        self.assertEqual(stream, {"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"})
        self.run_cli(*self.create_table, "--stream", says="exists")

    def test_it_leaves_a_stream_with_another_view(self):
        self.run_cli(*self.create_table, says="created")
        call("UpdateTable", TableName=self.table, StreamSpecification={"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"})
        self.run_cli(*self.create_table, "--stream", status=1, says="the stream is KEYS_ONLY")

    def test_other_keys_are_refused(self):
        self.create("id")
        self.run_cli(*self.create_table, status=1, says="but the schema declares")

    def test_cloudformation_and_the_policy(self):
        text = self.run_cli(*self.create_table, "--stream", "--output", "cloudformation")
        self.assertEqual(text, json.dumps(json.loads(text), indent=2) + "\n")
        table, access = json.loads(text)["Resources"].values()
        self.assertEqual(table["DeletionPolicy"], "Retain")
        self.assertEqual(table["Properties"]["StreamSpecification"], {"StreamViewType": "NEW_AND_OLD_IMAGES"})
        self.assertEqual(table["Properties"]["TimeToLiveSpecification"], {"AttributeName": "Ends", "Enabled": True})
        self.assertEqual(len(access["Properties"]["PolicyDocument"]["Statement"]), 3)
        policy = self.run_cli(*self.create_table, "--output", "policy", "--region", "eu-west-1", "--account", "123456789012")
        arn = f"arn:aws:dynamodb:eu-west-1:123456789012:table/{self.table}"
        self.assertEqual([each["Resource"] for each in json.loads(policy)["Statement"]], [arn, arn + "/index/*"])
        if ON_MOTO:
            boto3_client("iam").create_policy(PolicyName=self.table, PolicyDocument=policy)
            boto3_client("cloudformation").create_stack(StackName=self.table, TemplateBody=text, Capabilities=["CAPABILITY_IAM"])
            self.assertEqual(self.found()[0], ["ByUser"])


unittest.main()
