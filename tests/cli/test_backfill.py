"""dynaloop backfill."""
import os
import random
import signal
import threading
import unittest

from harness import ON_MOTO, SHOP, Case, call, wire

AT = "2026-10-31T12:00:00.0000000Z"
STATUSES = ["Placed", "Shipped", "Cancelled"]


def key(number):
    return {"pk": f"CUSTOMER#c{number % 997}", "sk": f"ORDER#{number:06}"}


def old_order(number, **changes):
    return key(number) | {"CustomerId": f"c{number % 997}", "Number": number, "Status": "Placed", "PlacedAt": AT, "Total": 1,
                          "Paid": True, "Lines": []} | changes


class Backfill(Case):
    def setUp(self):
        super().setUp()
        self.shop = ["--schema", SHOP, "--table", self.table]

    def test_before_the_index_exists(self):
        self.create()
        self.store(old_order(1), old_order(2, _type="ORDER", bystatuspk="STATUS#Shipped", bystatussk=AT),
                   old_order(3, Total="much"), {"pk": "CUSTOMER#b", "sk": "CART", "CustomerId": "b", "Items": 1, "Revision": 1})
        before = self.stored()
        planned = self.lines("backfill", *self.shop, "Order", "--dry-run", status=1, says="of 4 items, 2 would be updated")
        self.assertIn(key(2) | {"bystatuspk": "STATUS#Placed"}, planned)
        self.assertEqual(self.stored(), before)
        self.run_cli("backfill", *self.shop, status=1, says="3 updated, and 1 left")
        self.assertRegex(self.said, "sk=ORDER#000003 is left as it is: .*Total")
        call("DeleteItem", TableName=self.table, Key=wire(key(3))["M"])
        self.run_cli("backfill", *self.shop, says="0 updated")
        self.run_cli("create-table", *self.shop)
        self.run_cli("check", *self.shop)
        self.assertEqual(len(self.lines("query", *self.shop, "Order", "Status=Placed")), 2)

    def test_it_guesses_no_entity_and_leaves_keys_that_need_c(self):
        self.create("pk")
        self.shop[1] = self.file("own.yaml", """
entities:
  Tag: { discriminator: TAG, partition_key: "S#{Name}", fields: { Name: { type: string, key_only: true } } }
  Sale:
    discriminator: SALE
    partition_key: "S#{Id}"
    global_indexes:
      ByDay: { partition_key: "DAY#{Day}", sparse: true }
      ById: { partition_key: "ID#{Id}" }
    fields: { Id: string, Day: { type: "date?", computed: day_of, sources: [Id] } }
""")
        self.store({"pk": "S#1", "Id": "1"}, {"pk": "S#2", "Id": "2", "_type": "SALE", "bydaypk": "DAY#2026-01-01"})
        self.run_cli("backfill", *self.shop, status=1, says="another entity can have the same key")
        self.assertIn("needs your day_of", self.said)
        self.assertEqual(sorted(map(sorted, self.stored())), [["Id", "_type", "bydaypk", "byidpk", "pk"], ["Id", "pk"]])

    def test_beside_live_writers_and_killed_twice(self):
        count = int(os.environ.get("DYNALOOP_BACKFILL_ITEMS", 150 if ON_MOTO else 1200))
        self.run_cli("create-table", *self.shop)
        self.store(*map(old_order, range(count)))
        expected, done = {number: "Placed" for number in range(count)}, threading.Event()

        def write(part):
            """As the new version of a service does, it writes an order's keys with its status."""
            chance = random.Random(part)
            while not done.is_set():
                number, status = chance.randrange(part, count, 2), chance.choice([*STATUSES * 3, None])
                if status:
                    item = old_order(number, _type="ORDER", Status=status, bystatuspk="STATUS#" + status, bystatussk=AT)
                    call("PutItem", TableName=self.table, Item=wire(item)["M"])
                else:
                    call("DeleteItem", TableName=self.table, Key=wire(key(number))["M"])
                expected[number] = status

        # moto applies a conditional write in several steps, so there the writers would find its races and not ours.
        writers = [] if ON_MOTO else [threading.Thread(target=write, args=[part]) for part in range(2)]
        for writer in writers:
            writer.start()
        try:
            state = self.folder / f"dynaloop-backfill-{self.table}.state"
            for _ in range(2):
                self.stop_after_save(["backfill", *self.shop, "--max-capacity", count // 10, "--segments", 32], state, signal.SIGKILL)
            self.run_cli("backfill", *self.shop, says="going on after")
        finally:
            done.set()
            for writer in writers:
                writer.join()
        print(self.said, sum(status != "Placed" for status in expected.values()), "items were changed meanwhile")
        self.assertIn("No findings.", self.run_cli("check", *self.shop))
        self.assertEqual({int(item["Number"]["N"]): item["Status"]["S"] for item in self.stored()},
                         {number: status for number, status in expected.items() if status})


unittest.main()
