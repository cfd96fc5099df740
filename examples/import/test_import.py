"""test_import.py EXAMPLE_IMPORT: imports good and bad files into the embedded fake."""
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv[1]
SAMPLE = Path(__file__).with_name("products.jsonl").read_bytes()
GOOD = b'{"Sku":"p%d","Name":"n","Price":1}'


def run(path: str) -> tuple[int, str, str]:
    done = subprocess.run([PROGRAM, path], env={"AWS_EC2_METADATA_DISABLED": "true"}, capture_output=True, text=True,
                          timeout=120)
    return done.returncode, done.stdout, done.stderr.replace(path, "FILE")


def run_on(content: bytes) -> tuple[int, str, str]:
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(content)
        return run(file.name)


class Import(unittest.TestCase):
    def test_a_file_as_people_save_it(self) -> None:
        for content in (SAMPLE, SAMPLE.rstrip(), b"\xef\xbb\xbf" + SAMPLE.replace(b"\n", b"\r\n \r\n")):
            self.assertEqual(run_on(content), (0, "imported: 3, bad lines: 0\n", ""))

    def test_more_than_the_writer_holds(self) -> None:
        progress = "".join(f"{count} written\n" for count in range(1000, 10001, 1000))
        self.assertEqual(run_on(b"\n".join(GOOD % number for number in range(10000))),
                         (0, progress + "imported: 10000, bad lines: 0\n", ""))

    def test_each_bad_line_is_named_and_the_rest_imported(self) -> None:
        bad = [(b'{"Sku":', "JSON"), (b"[1]", "object"), (b'{"Sku":"a","Name":"n"}', "Price"), (b"x" * 70000, "64 KB"),
               (b'{"Sku":"a#b","Name":"n","Price":1}', "Sku"), (b'{"Sku":"a","Name":"\xe9","Price":1}', "UTF-8"),
               (GOOD % 0 + b"\0", "JSON"), (b'{"Sku":"a","Name":"n","Price":1,"stock":5}', "write stock as Stock")]
        status, output, errors = run_on(b"".join(b"%s\n%s\n" % (line, GOOD % i) for i, (line, _) in enumerate(bad)))
        self.assertEqual((status, output), (1, "imported: 8, bad lines: 8\n"))
        for i, ((_, cause), message) in enumerate(zip(bad, errors.splitlines(), strict=True)):
            self.assertRegex(message, f"^FILE:{2 * i + 1}: .*{re.escape(cause)}")

    def test_what_is_no_utf8_file(self) -> None:
        status, _, errors = run_on(SAMPLE.decode().encode("utf-16"))
        self.assertEqual((status, errors), (1, "FILE:1: the file is UTF-16; save it as UTF-8\n"))
        with tempfile.TemporaryDirectory() as folder:
            for path, cause in ((folder, "Is a directory"), (f"{folder}/none", "No such file")):
                status, _, errors = run(path)
                self.assertEqual(status, 1)
                self.assertIn(cause, errors)


unittest.main(argv=sys.argv[:1] + sys.argv[2:])
