"""dynaloop export, and importing what it wrote."""
import base64
import gzip
import hashlib
import json
import signal
import subprocess
import unittest

from harness import BINARY, ON_MOTO, Case, canonical, start_fake, wire

EVERY_TYPE = wire({
    "pk": "a\n\"\\\0\U0001f600", "sk": ("B", "AP8="), "exact": ("N", "1." + "1234567890" * 3 + "1234567"), "empty": "",
    "none": None, "no": False, "texts": {"a", "b"}, "numbers": ("NS", ["1", "-0.5"]), "blobs": ("BS", ["AA==", "AQ=="]),
    "Item": {"S": "not a wrapper", "deep": [[], {}, [None]]}})["M"]


class Export(Case):
    def export(self, *words, **expected):
        self.run_cli("export", "--table", self.table, "-o", "out", *words, **expected)

    def exported(self):
        """The items, read as the layout of S3 says, with every count and checksum verified."""
        out, items = self.folder / "out", []
        for entry in map(json.loads, (out / "manifest-files.json").read_text().splitlines()):
            packed = (out / entry["dataFileS3Key"]).read_bytes()
            self.assertEqual(base64.b64encode(hashlib.md5(packed).digest()).decode(), entry["md5Checksum"])
            lines = gzip.decompress(packed).splitlines()
            self.assertEqual(len(lines), entry["itemCount"])
            items += [json.loads(line)["Item"] for line in lines]
        self.assertEqual(json.loads((out / "manifest-summary.json").read_text())["itemCount"], len(items))
        return items

    def test_every_type_comes_back(self):
        self.create("pk sk:B")
        self.store_wire([EVERY_TYPE])
        self.export("--dry-run", says="would export")
        self.assertFalse((self.folder / "out").exists())
        self.export(says="exported 1 items")
        self.assertEqual(canonical(self.exported()), canonical([EVERY_TYPE]))
        self.export(status=2, says="holds an export already")
        for mode in [[], ["--replace"]]:
            self.table += "x"
            self.create("pk sk:B")
            self.run_cli("import", "--table", self.table, "out", *mode, says="1 written")
            self.assertEqual(canonical(self.stored()), canonical([EVERY_TYPE]))

    def test_an_empty_table(self):
        self.create()
        self.export()
        self.assertEqual(self.exported(), [])
        self.run_cli("import", "--table", self.table, "out", says="of 0 records")

    def test_a_damaged_export_is_refused(self):
        self.create("pk")
        self.store({"pk": "a"}, {"pk": "b"})
        self.export()
        [data] = (self.folder / "out/data").iterdir()
        whole = data.read_bytes()
        for content, cause in [(whole[:-9], "cut off"), (gzip.compress(b'{"Item":{"pk":{"S":"a"}}}\n'), "MD5")]:
            data.write_bytes(content)
            self.run_cli("import", "--table", self.table, "out", status=2, says=cause)
        (self.folder / "out/manifest-summary.json").unlink()
        self.run_cli("import", "--table", self.table, "out", status=2, says="unfinished")

    @unittest.skipIf(ON_MOTO, "moto reports one unit for any scan")
    def test_it_goes_on_after_a_kill_and_an_interrupt(self):
        self.create("pk")
        self.store(*[{"pk": f"{i}", "text": "x" * 3000} for i in range(200)])
        state = self.folder / "out/unfinished.state"
        slow = ["export", "--table", self.table, "-o", "out", "--max-capacity", 30]
        self.stop_after_save(slow, state, signal.SIGKILL)
        with open(next((self.folder / "out/data").iterdir()), "ab") as data:
            data.write(b"\x1f\x8b half of a member")
        self.stop_after_save(slow, state, signal.SIGINT)
        self.export(says="going on after")
        self.assertEqual(canonical(self.exported()), canonical(self.stored()))
        self.assertFalse(state.exists())

    @unittest.skipIf(ON_MOTO, "needs the fake's faults")
    def test_nothing_is_lost_to_a_failing_server(self):
        items = [wire({"pk": f"{i}", "sk": "s"})["M"] for i in range(300)]
        self.file("a.jsonl", "".join(json.dumps(item) + "\n" for item in items))
        faults = [word for kind in ["throttle", "server-error", "lost-request", "lost-reply", "unprocessed"]
                  for word in ["--fault", f"{kind}=0.03"]]
        server = ["--endpoint-url", start_fake("--table", "Puts", "--table", "Batches", "--seed", "1", *faults)]
        for self.table, mode in [("Puts", []), ("Batches", ["--replace"])]:
            self.run_cli("import", "--table", self.table, "a.jsonl", *mode, *server, says="of 300 records, 300 written")
            self.export(*server)
            self.assertEqual(canonical(self.exported()), canonical(items))
            (self.folder / "out").rename(self.folder / self.table)

    def test_the_fake_loads_an_export_and_import_takes_what_it_saves(self):
        self.create("pk", stream="NEW_IMAGE", ByN="n:N")  # moto describes its local indexes as an empty list
        self.store({"pk": "a", "n": 1})
        self.export()
        with subprocess.Popen([BINARY / "dynaloop-fake", "--port", "0", "--load", "out", "--save", "saved"], cwd=self.folder,
                              stdout=subprocess.PIPE, text=True) as fake:
            self.assertTrue(any("http://" in line for line in fake.stdout))
            fake.terminate()
        self.table += "x"
        self.create("pk")
        self.run_cli("import", "--table", self.table, "saved")
        self.assertEqual(self.stored(), [{"pk": {"S": "a"}, "n": {"N": "1"}}])


unittest.main()
