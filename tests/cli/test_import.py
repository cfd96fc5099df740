"""dynaloop import, of the files that people bring; and infer, of the same."""
import contextlib
import gzip
import json
import signal
import subprocess
import unittest

from harness import ON_MOTO, SHOP, Case, canonical, wire

ITEMS = [wire({"pk": f"P#{i}", "sk": "]}\"", "Items": [i]})["M"] for i in range(3)]
PUTS = [{"PutRequest": {"Item": item}} for item in ITEMS]
CATALOG = """
enums: { Kind: [Pen, Ink] }
entities:
  Product:
    discriminator: PRODUCT
    partition_key: "P#{Sku}"
    fields: { Sku: string, Name: string, UnitPrice: decimal, Kind: Kind?, Tags: set<string>, At: timestamp?, Stock: { type: int32, default: 0 } }
"""
PRODUCTS = [wire({"pk": "P#" + each["Sku"], "_type": "PRODUCT"} | each)["M"] for each in [
    {"Sku": "007", "Name": 'Füller, "fine"\nnib', "UnitPrice": 24.9, "Kind": "Pen", "Tags": {"a"}, "Stock": 12},
    {"Sku": "ink", "Name": "", "UnitPrice": 6, "Stock": 0}]]
CSV = 'Sku,Name,UnitPrice,Kind,Tags,Stock\n007,"Füller, ""fine""\nnib",24.9,Pen,"[""a""]",12\nink,,6,,,\n'


def lines(records):
    return "".join(json.dumps(each) + "\n" for each in records)


class Importing(Case):
    def load(self, name, content, *words, **expected):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        self.run_cli("import", "--table", self.table, name, *words, **expected)

    def holds(self, items):
        self.assertEqual(canonical(self.stored()), canonical(items))


class StoredItems(Importing):
    def setUp(self):
        super().setUp()
        self.create(ByN="n:N")

    def test_each_layout(self):
        self.store_wire(ITEMS)
        model = {"ModelName": "m", "DataModel": [{"TableData": ITEMS[:1], "TableFacets": [{"TableData": ITEMS[1:]}], "TableName": self.table},
                                                 {"TableName": "Other", "TableData": [{"id": {"S": "x"}}]}]}
        for text in [lines(ITEMS), gzip.compress(lines({"Item": each} for each in ITEMS).encode()), json.dumps(ITEMS, indent=1),
                     "\ufeff" + json.dumps({"Items": ITEMS, "Count": 3}, indent=4).replace("\n", "\r\n"),
                     lines([{"Count": 0, "Items": []}, {"Count": 3, "Items": ITEMS}]), json.dumps({"Any": PUTS}),
                     json.dumps({"RequestItems": {"Other": PUTS[:1], self.table: PUTS}}), json.dumps(model, indent=2),
                     "".join(json.dumps({"Item": each}, indent=2) for each in ITEMS)]:
            self.load("items", text, says="of 3 records, 0 written, 3 there already")
            self.assertIn('partition_key: "P#{', self.run_cli("infer", "items", "--table", self.table))
        self.load("items", json.dumps({"One": PUTS, "Two": PUTS[:1]}), status=2, says="--source-table")
        self.run_cli("import", "--table", self.table, "items", "--source-table", "Two", says="of 1 records")

    def test_nothing_is_replaced_or_deleted_unasked(self):
        mine = [ITEMS[1] | {"mine": {"BOOL": True}}, ITEMS[2]]
        self.store_wire(mine)
        changes = lines([*PUTS[:2], {"Metadata": {}, "Keys": {"pk": ITEMS[2]["pk"], "sk": ITEMS[2]["sk"]}}])
        self.load("a.jsonl", changes, "--dry-run", status=1, says="1 would be written, 1 bad, 1 left out")
        self.load("a.jsonl", changes, "--dry-run", "--replace", says="2 would be written, 1 would be deleted")
        self.holds(mine)
        self.load("a.jsonl", changes, status=1, says="a.jsonl:2: another item has this key")
        self.holds(ITEMS[:1] + mine)
        self.load("a.jsonl", changes, "--replace")
        self.holds(ITEMS[:2])

    def test_an_incremental_export(self):
        self.store_wire(ITEMS[:1])
        (self.folder / "s3/id").mkdir(parents=True)
        (self.folder / "s3/data").mkdir()
        keys = [{"pk": each["pk"], "sk": each["sk"]} for each in ITEMS]
        self.file("s3/id/manifest-summary.json", '{"itemCount":2,"exportType":"INCREMENTAL_EXPORT"}')
        self.file("s3/id/manifest-files.json", '{"itemCount":2,"dataFileS3Key":"AWSDynamoDB/data/a.json.gz"}')
        self.file("s3/data/a.json.gz", lines([{"Metadata": {}, "Keys": keys[0], "OldImage": ITEMS[0]},
                                              {"Metadata": {}, "Keys": keys[1], "NewImage": ITEMS[1]}]))
        self.run_cli("import", "--table", self.table, "s3", status=2, says="takes --replace")
        self.run_cli("import", "--table", self.table, "s3", "--replace")
        self.holds(ITEMS[1:2])

    def test_each_bad_line_is_named_and_the_rest_imported(self):
        key = '"pk":{"S":"x"},"sk":{"S":"y"}'
        bad = [('{"pk":{"S":', "JSON"), ('{"pk":{"S":"x"}}', "sk is missing"), ('{"pk":"x"}', "needs --schema"), ("[1]", "object"),
               ('{%s,"n":{"S":"1"}}' % key, "n is of type S"), ('{%s,"v":{"N":"one"}}' % key, "number"),
               ('{%s,"v":{"SS":[]}}' % key, "empty"), ('{%s,"v":{"S":"%s"}}' % (key, "x" * 410000), "400 KB")]
        for mode in [["--dry-run"], [], ["--replace"]]:
            self.load("a.jsonl", "".join(line + "\n" for line, _ in bad) + lines(ITEMS), *mode, status=1, says="of 11 records, 3 w")
            for number, (_, cause) in enumerate(bad, 1):
                self.assertRegex(self.said, f"a.jsonl:{number}: .*{cause}")
        self.holds(ITEMS)

    def test_a_file_that_breaks_off_is_accounted_for(self):
        self.load("a.json", json.dumps({"Items": ITEMS}, indent=1)[:-30], status=2, says="of 2 records, 2 written")
        self.assertRegex(self.said, r"a.json:\d+: the JSON is broken or cut off")

    def test_from_a_pipe(self):
        with self.start("import", "--table", self.table, "-", stdin=subprocess.PIPE) as process:
            process.communicate(lines(ITEMS))
        self.holds(ITEMS)

    def test_an_interrupt_ends_the_wait_for_a_silent_pipe(self):
        with self.start("import", "--table", self.table, "-", stdin=subprocess.PIPE) as process:
            # More than a pipe holds, so the program has begun to read when this returns.
            process.stdin.write(lines(ITEMS) + " " * 1000000)
            process.stdin.flush()
            while process.poll() is None:
                process.send_signal(signal.SIGINT)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(5)
            self.assertIn("of 3 records, 3 written", process.stderr.read())
        self.assertEqual(process.returncode, 130)

    @unittest.skipIf(ON_MOTO, "moto does not count capacity")
    def test_it_goes_on_after_a_kill_and_an_interrupt(self):
        items = [wire({"pk": f"{i}", "sk": "s"})["M"] for i in range(400)]
        self.file("a.jsonl", lines(items))
        for mode, number in [([], signal.SIGKILL), (["--replace"], signal.SIGINT)]:
            command = ["import", "--table", self.table, "a.jsonl", *mode]
            state = self.folder / f"dynaloop-import-{self.table}.state"
            self.stop_after_save([*command, "--max-capacity", 40], state, number)
            self.run_cli(*command, "a.jsonl", status=2, says="remove it to start again")
            self.run_cli(*command, says="going on after")
            self.assertIn("of 400 records", self.said)
            self.assertFalse(state.exists())
            self.holds(items)


class Plain(Importing):
    def setUp(self):
        super().setUp()
        self.create("pk")
        self.schema = ["--schema", self.file("catalog.yaml", CATALOG)]

    def test_files_as_people_save_them_import_alike(self):
        self.load("a.csv", CSV, *self.schema)
        self.holds(PRODUCTS)
        records = [{"sku": "007", "NAME": 'Füller, "fine"\nnib', "unitprice": "24.90", "Kind": "pen", "Tags": ["a"], "stock": 12},
                   {"Sku": "ink", "Name": "", "UnitPrice": 6, "Kind": None}]
        semicolons = 'sep=;\nMy list;;\n\n SKU ;name;Unit price;kind;tags;stock;\n"007"; "Füller, ""fine""\nnib";24,9;Pen;["a"];12;\n;;\nink;;6;;;;'
        for name, text, *more in [("a.csv", "\ufeff" + CSV.replace("\n", "\r\n")), ("a.txt", CSV.replace("\n", "\r")),
                                  ("a.csv", semicolons, "--decimal-mark", "comma"), ("a.jsonl", lines(records)),
                                  ("a.json", json.dumps(records, indent=2))]:
            self.load(name, text, *self.schema, *more, says="of 2 records, 0 written, 2 there already")

    def test_what_is_wrong_or_in_doubt_is_named(self):
        for text, cause, status in [(CSV.encode("utf-16"), "a.csv: it is in UTF-16", 2), ("a,b\n1,2\n", "no header row", 2),
                                    ('Sku,Name\nx,"open\ny,z', "a.csv:2: a quote is never closed", 2),
                                    ("Sku,Name,UnitPrice\nx,é,1".encode("cp1252"), "a.csv:2: column 2 is not UTF-8", 1),
                                    ("Sku;Name;UnitPrice\nx;n;1.234", "a.csv:2: UnitPrice: in a file with semicolons", 1),
                                    ("Sku;Name;UnitPrice\nx;n;1,5", "--decimal-mark comma", 1),
                                    ("Sku,Name,UnitPrice\n\nx,n,1,5", "a.csv:3: it has more cells", 1),
                                    ("Sku,Name,UnitPrice,At\nx,n,1,46085", "a.csv:2: At: it is not a time", 1),
                                    ("Sku,Name,UnitPrice,Stock,stock\nx,n,1,2,3", "Stock is given twice", 1)]:
            self.load("a.csv", text, *self.schema, status=status, says=cause)
        self.load("a.jsonl", '{"Sku":"x","Name":"n","UnitPrice":1,"Stock":1,"stock":2}', *self.schema, status=1, says="given twice")
        self.load("a.json", '// mine\n{"a":\n{"Sku":"x","Name":"n","UnitPrice":1}\n}', *self.schema, status=2, says="JSON begins with")
        self.holds([])

    def test_a_name_that_is_no_field_is_stored_and_pointed_out(self):
        self.load("a.csv", "Sku,Name,UnitPrice,Stok\nx,n,1,5\n", *self.schema, says="did you mean Stock?")
        self.assertEqual(self.stored()[0]["Stok"], {"S": "5"})
        self.load("a.csv", "Sku,Name,UnitPrice,pk\ny,n,1,other\n", *self.schema, says="(it is left out)")
        self.assertEqual(sorted(item["pk"]["S"] for item in self.stored()), ["P#x", "P#y"])

    def test_what_scan_prints_imports_again(self):
        self.table += "x"
        shop = ["--schema", SHOP, "--table", self.table]
        self.run_cli("create-table", *shop)
        self.run_cli("put", *shop, "Cart", "CustomerId=bob", "Items=2")
        self.run_cli("put", *shop, "Order", "CustomerId=bob", "Number=1", "Status=Placed", "PlacedAt=2026-01-02", "Total=1.5",
                     "Paid=true", 'Lines=[{"Sku":"a","Quantity":1,"Price":2}]')
        self.load("a.jsonl", self.run_cli("scan", *shop), *shop, says="2 there already")
        self.load("a.csv", "CustomerId,Items\nbob,2", *shop, status=2, says="give --entity")
        self.run_cli("import", *shop, "a.csv", "--entity", "cart", says="1 there already")


unittest.main()
