"""dynaloop check counts each kind of finding, and only those."""
import json
import os
import signal
import unittest
from pathlib import Path
import uuid

from harness import ON_MOTO, SHOP, Case

AT = "2026-10-31T12:00:00.0000000Z"


def order(number, without=(), **changes):
    item = {"pk": "CUSTOMER#a", "sk": f"ORDER#{number:06}", "_type": "ORDER", "bystatuspk": "STATUS#Placed",
            "bystatussk": AT, "CustomerId": "a", "Number": number, "Status": "Placed", "PlacedAt": AT, "Total": 1,
            "Paid": True, "Lines": []} | changes
    return {name: value for name, value in item.items() if name not in without}


class Check(Case):
    def setUp(self):
        super().setUp()
        self.check = ["check", "--schema", SHOP, "--table", self.table]

    def create_shop(self):
        self.run_cli("create-table", *self.check[1:])

    def findings(self, status=1):
        [self.report] = self.lines(*self.check, "--output", "json", status=status)
        return {(each["kind"], each["detail"]): each["items"] for each in self.report["findings"]}

    def test_what_the_schema_allows_is_clean(self):
        self.create_shop()
        self.store(order(1), order(2, Unknown=1, TrackingNumber=None), order(3, without=["Number"]),
                   order(4, TrackingNumber="t", bytrackingpk="TRACK#t"))
        self.assertEqual(self.findings(status=0), {})
        self.assertEqual(self.report["entities"], {"Order": 4, "Cart": 0})
        self.assertIn("No findings.", self.run_cli(*self.check))

    def test_the_items_of_locks_and_stream_groups_are_no_findings(self):
        self.create_shop()
        group = "STREAMGROUP#Shop#mailer"
        self.store({"pk": "LOCK#nightly", "sk": "LOCK", "_type": "LOCK", "fence": 1, "rvn": "a" * 32},
                   {"pk": group, "sk": "GROUP", "_type": "STREAMGROUP", "generation": "b" * 32, "revision": 1},
                   {"pk": group, "sk": "SHARD#1", "_type": "STREAMGROUP_SHARD", "fence": 2, "rvn": "c" * 32})
        self.assertEqual(self.findings(status=0), {})
        self.store({"pk": "DOOR#1", "sk": "LOCK", "_type": "LOCK"})
        self.assertEqual(self.findings(), {("no-entity", "_type is the discriminator of no entity"): 1})

    def test_each_kind_is_counted_with_sample_keys(self):
        self.create_shop()
        line, bad_line = {"Sku": "s", "Quantity": 1, "Price": 1}, {"Sku": "s", "Quantity": "x", "Price": 1}
        self.store(
            order(0), {"pk": "other", "sk": "it's \x1b[2J"}, order(1, _type="INVOICE"),
            order(2, Lines=[bad_line]), order(3, Lines=[line, bad_line]), order(4, Number=44),
            order(5, without=["_type"]), order(6, PlacedAt="2026-10-31T14:00:00+02:00"),
            *(order(number, without=["bystatuspk", "bystatussk"]) for number in range(10, 15)),
            order(7, Status="Shipped"), order(8, TrackingNumber=None, bytrackingpk="TRACK#gone"))
        found = self.findings()
        unfit = [detail for kind, detail in found if kind == "unfit" and detail.startswith("Order.Lines[].Quantity")]
        self.assertEqual(found, {
            ("no-entity", "the keys fit no entity's templates"): 1,
            ("no-entity", "_type is the discriminator of no entity"): 1,
            ("unfit", unfit[0]): 2,
            ("unfit", "Order: the key sk is not what its fields give"): 1,
            ("missing-discriminator", "Order"): 1,
            ("spelling", "Order.PlacedAt"): 1,
            ("missing-index-key", "Order, index ByStatus"): 5,
            ("stale-index-key", "Order, index ByStatus"): 1,
            ("stale-index-key", "Order, index ByTracking"): 1})
        self.assertEqual((self.report["items"], self.report["items_with_findings"]), (15, 14))
        text = self.run_cli(*self.check, status=1)
        self.assertRegex(text, r"1  Order.PlacedAt\n +pk=CUSTOMER#a sk=ORDER#000006\n")
        self.assertIn("pk=other 'sk=it'\\''s \\u001b[2J'", text)

    def test_drift_is_a_finding(self):
        self.create(ByStatus="bystatuspk bystatussk")
        self.assertEqual(self.findings(), {})
        self.assertEqual(self.report["drift"], ["the index ByTracking is missing"])

    def test_keys_that_need_the_users_code_are_named_and_the_rest_is_checked(self):
        self.check[2] = self.file("own.yaml", """
enums: { Carrier: { lenient: true, members: [Post] } }
types: { Money: { c_type: money_t, converter: money_converter } }
entities:
  Sale:
    discriminator: false
    partition_key: "SHARD#{Shard}"
    global_indexes:
      ByDay: { partition_key: "DAY#{Day}" }
      ById: { partition_key: "ID#{Id}" }
      ByCarrier: { partition_key: "{Carrier}" }
    fields:
      Id: string
      Fee: Money
      Carrier: Carrier
      Shard: { type: int32, computed: shard_of }
      Day: { type: date, computed: day_of, sources: [Id] }
""")
        self.create_shop()
        sale = {"Id": "a", "Fee": [1], "Carrier": "Drone", "bycarrierpk": "Drone", "bydaypk": "DAY#2026-01-01"}
        self.store(sale | {"pk": "SHARD#1", "byidpk": "ID#a"}, sale | {"pk": "SHARD#2", "byidpk": "ID#b"})
        self.assertEqual(self.findings(), {("stale-index-key", "Sale, index ById"): 1})
        self.assertEqual(self.report["not_checked"], [
            "Sale.Fee needs money_converter", "Sale: the keys of the table need shard_of", "Sale: the keys of ByDay need day_of"])

    def test_the_nil_uuid_fits_and_an_index_with_when_holds_only_its_items(self):
        self.check[2] = self.file("when.yaml", """
enums: { State: { lenient: true, members: [Open, Done] } }
entities:
  Job:
    discriminator: false
    partition_key: "JOB#{Id}"
    global_indexes: { Open: { partition_key: "OPEN", sort_key: "{Rank:d1}", when: { State: [Open] } } }
    fields: { Id: uuid, State: State, Rank: int32 }
""")
        self.create_shop()
        jobs = [{"State": "Open", "openpk": "OPEN"}, {"State": "Done"}, {"State": "Paused"}, {"State": "Open"},
                {"State": "Done", "openpk": "OPEN"}]
        self.store(*(job | {"pk": f"JOB#{uuid.UUID(int=i)}", "Id": str(uuid.UUID(int=i)), "Rank": 1, "opensk": "1"}
                     for i, job in enumerate(jobs)))
        self.assertEqual(self.findings(), {("missing-index-key", "Job, index Open"): 1, ("stale-index-key", "Job, index Open"): 1})

    def test_the_largest_partition_is_summed_over_pages_and_an_interrupt(self):
        self.create_shop()
        self.store(*(order(number, Pad="x" * 100_000) for number in range(25)))
        self.store(*(order(1, pk=f"CUSTOMER#c{i}", CustomerId=f"c{i}", Pad="x" * 20_000 * i, Paid=i) for i in range(8)))
        whole = self.findings()
        report = self.report
        self.assertEqual([each["key"]["pk"] for each in report["largest_items"][:2]], ["CUSTOMER#c7", "CUSTOMER#c6"])
        self.assertEqual([(each["key"]["pk"], each["items"]) for each in report["largest_partitions"][:2]],
                         [("CUSTOMER#a", 25), ("CUSTOMER#c7", 1)])
        if ON_MOTO:
            return
        state = self.folder / f"dynaloop-check-{self.table}.state"
        self.stop_after_save([*self.check, "--max-capacity", 110, "--segments", 1], state, signal.SIGINT)
        saved = state.read_text()
        self.assertIn("open_partitions", json.loads(saved)["own"]["M"])
        self.assertEqual(self.findings(), whole)
        for part in ["items", "bytes", "entities", "largest_partitions"]:
            self.assertEqual(self.report[part], report[part])
        self.assertIn("going on after", self.said)

        # Neither what an old run found, nor what another schema gave, is mixed into a report.
        state.write_text(saved)
        os.utime(state, (0, 0))
        self.assertEqual(self.findings(), whole)
        self.assertNotIn("going on after", self.said)
        state.write_text(saved)
        self.check[2] = self.file("edited.yaml", Path(self.check[2]).read_text() + "# edited\n")
        self.run_cli(*self.check, "--state", state, status=2, says="remove it to start again")
        self.assertEqual(self.findings(), whole)
        self.assertNotIn("going on after", self.said)
        self.assertFalse(state.exists())

        state.symlink_to(os.devnull)
        self.assertEqual(self.findings(), whole)
        self.assertTrue(state.is_symlink(), "only a regular file is removed")


unittest.main()
