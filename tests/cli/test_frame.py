"""What all commands share: options, help, exit statuses, safe output, and the scan."""
import json
import re
import signal
import time
import unittest

from harness import ON_MOTO, SHOP, Case, endpoint


class CommandLine(Case):
    def test_every_command_has_help_with_examples_and_stands_in_the_manual(self):
        commands = re.findall(r"^  ([a-z][a-z-]+)  +[A-Z]", self.run_cli("--help"), re.M)
        self.assertGreaterEqual(len(commands), 7)
        manual = self.run_cli("help", "man")
        for command in commands:
            self.assertIn(f"Examples:\n  dynaloop {command} ", re.sub(r"  #.*\n", "", self.run_cli(command, "--help")))
            self.assertIn(f".SS {command}\n", manual)
        self.assertEqual(self.run_cli("help", "get"), self.run_cli("get", "Order", "-h"))
        self.assertRegex(self.run_cli("--version"), r"^dynaloop \d+\.\d+\.\d+\n$")

    def test_mistakes_get_a_suggestion_and_status_2(self):
        shop = ["--schema", SHOP]
        for words, message in [
            ([], "no command is named"),
            (["qeury"], "did you mean query?"),
            (["get", "--shema", SHOP], "did you mean --schema?"),
            (["get", "--schema"], "--schema needs a value"),
            (["get", *shop, "Ordr"], "did you mean Order?"),
            (["get", *shop, "Invoice"], "choose from Order, Cart"),
            (["get", *shop, "Order", "CustomerID=a", "Numbr=1"], "Order has no field 'Numbr'; did you mean Number?"),
            (["get", *shop, "Order", "CustomerId=a"], "the key needs Number=VALUE"),
            (["get", *shop, "Order", "CustomerId=a", "Number=one"], "Number: it is not a number"),
            (["get", *shop, "Order", "CustomerId=a", "Number=1", "Paid=true"], "Paid is not part of the key"),
            (["query", *shop, "Order", "Status=Plcaed"], "did you mean Placed?"),
            (["query", *shop, "Order", "--index", "ByStats"], "did you mean ByStatus?"),
            (["scan", "--table", "Shop", "--limit", "0"], "--limit takes a whole number from 1"),
            (["scan", "--table", "Shop", "--output", "yaml"], "one of table|json|dynamodb"),
            (["scan", "--table", "Shop", "Order"], "takes --schema"),
            (["scan", "--schema", "missing.yaml"], "cannot read missing.yaml"),
            (["scan", "--schema", self.file("bad.yaml", "entitys: {}")], "bad.yaml:1:1: error"),
        ]:
            with self.subTest(words):
                self.run_cli(*words, status=2, says=message)

    def test_connection_options_are_those_of_the_aws_cli_and_stand_anywhere(self):
        self.create()
        self.run_cli("--region", "us-east-1", "scan", f"--endpoint-url={endpoint()}", "--table-name", self.table)
        self.run_cli("scan", "--table", self.table, "--profile", "absent", status=3, says="absent")
        self.run_cli("scan", "--table", "no-such-table", status=3, says="there is no table no-such-table")


class Output(Case):
    def test_a_terminal_gets_a_table_and_a_narrow_one_loses_nothing(self):
        self.create()
        self.store({"pk": "a", "sk": "1", "Name": "東京", "Z": 1}, {"pk": "a", "sk": "2", "Name": "Bern West", "Z": [1]})
        query = ["query", "--table", self.table, "pk=a"]
        self.assertEqual(self.on_terminal(*query), "pk  sk  Name       Z\na   1   東京       1\na   2   Bern West  [1]\n")
        self.assertEqual(self.on_terminal(*query, columns=18),
                         "pk    a\nsk    1\nName  東京\nZ     1\n\npk    a\nsk    2\nName  Bern West\nZ     [1]\n")

    def test_stored_text_cannot_drive_the_terminal(self):
        text = "\x1b]0;title\x07\x9b2J\x7f\u202e\r\n\x00"
        self.create()
        self.store({"pk": "a", "sk": "1", "x\x1b[2J": text, "List": [text]})
        for output in ["table", "json", "dynamodb"]:
            shown = self.on_terminal("scan", "--table", self.table, "--output", output)
            self.assertRegex(shown, r"\A[ -~\n]+\Z")
        self.assertEqual(self.lines("scan", "--table", self.table)[0]["x\x1b[2J"], text)
        self.assertRegex(self.on_terminal("get", "--schema", SHOP, "\x1b[2J"), r"\A[ -~\n]+\Z")

    def test_a_full_disk_is_a_failure(self):
        self.create()
        self.store({"pk": "a", "sk": "1"})
        with open("/dev/full", "w") as full, self.start("scan", "--table", self.table, stdout=full) as process:
            self.assertIn("cannot write the output", process.stderr.read())
        self.assertEqual(process.returncode, 3)


@unittest.skipIf(ON_MOTO, "moto reports one unit of capacity for any scan")
class LongScan(Case):
    COUNT = 300

    def setUp(self):
        super().setUp()
        self.create()
        self.store(*({"pk": f"p{i}", "sk": "s", "Text": "x" * 8000} for i in range(self.COUNT)))
        self.scan = ["scan", "--table", self.table, "--state", "state.json"]

    def stop_and_resume(self, how):
        with open(self.folder / "first", "w") as first:
            with self.start(*self.scan, "--segments", 32, "--max-capacity", 60, stdout=first) as process:
                while not (self.folder / "state.json").exists():
                    self.assertIsNone(process.poll())
                    time.sleep(0.02)
                process.send_signal(how)
                process.communicate()
        before = [json.loads(line)["pk"] for line in (self.folder / "first").read_text().split("\n")[:-1]]
        after = [item["pk"] for item in self.lines(*self.scan, says="going on after")]
        self.assertTrue(0 < len(after) < self.COUNT)
        self.assertEqual(len(set(before + after)), self.COUNT)
        self.assertFalse((self.folder / "state.json").exists())
        return process.returncode, len(before + after)

    def test_an_interrupt_loses_and_repeats_nothing(self):
        self.assertEqual(self.stop_and_resume(signal.SIGINT), (130, self.COUNT))

    def test_a_kill_loses_nothing(self):
        self.stop_and_resume(signal.SIGKILL)

    def test_another_file_is_not_taken_for_a_state_file(self):
        self.file("state.json", "precious")
        self.run_cli(*self.scan, status=2, says="is not a state file")
        self.assertEqual((self.folder / "state.json").read_text(), "precious")

    def test_progress_shows_a_rate_and_an_estimate(self):
        shown = self.on_terminal("scan", "--table", self.table, "Text=none", "--segments", 32, "--max-capacity", 120)
        self.assertRegex(shown, r"\rread \d+ of about 300 items, \d+ a second, \d+ s left")


unittest.main()
