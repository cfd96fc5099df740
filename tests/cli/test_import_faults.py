"""What dynaloop import says when the replies to its writes are lost."""
import json
import unittest
from unittest import mock

import harness
from harness import ON_MOTO, Case, start_fake, wire


@unittest.skipIf(ON_MOTO, "only the fake loses replies")
class LostReplies(Case):
    def load(self, keys, *words, **expected):
        """Imports an item for each key into a table of a fake that loses a quarter of its replies."""
        lossy = start_fake("--table", self.table, "--fault", "lost-reply=0.25")
        self.file("items.json", "".join(json.dumps(wire({"pk": f"P{key}", "sk": "S"})["M"]) + "\n" for key in keys))
        with mock.patch.object(harness, "endpoint", lambda: lossy):
            self.run_cli("import", "--table", self.table, "items.json", *words, **expected)

    def test_puts_that_were_sent_again_are_counted(self):
        self.load(range(40), says="of the records went unanswered and were sent again")
        self.assertIn("of 40 records, 40 written", self.said)

    def test_batches_that_were_sent_again_are_counted(self):
        self.load(range(1000), "--replace", says="of the records went unanswered and were sent again")

    def test_a_key_that_is_written_again_after_no_answer_fails_the_import(self):
        self.load([*range(1000)] * 2, "--replace", "--concurrency", "1", status=3,
                  says="keys that occur more than once")


unittest.main()
