"""Checks that libdynaloop_testing.so has no copy of the client's code, and finds all that it needs in libdynaloop.so."""
import subprocess
import sys


def symbols(library, *options):
    listing = subprocess.run(["nm", *options, library], check=True, capture_output=True, text=True).stdout
    names = {line.split()[-1].partition("@")[0] for line in listing.splitlines() if line}
    return {name for name in names if name.startswith("dyna_")}


def functions(library):
    """Those that another file could call. A static inline function of a header is in every file that uses it."""
    return symbols(library, "--defined-only", "--extern-only")


client_archive, client, testing = sys.argv[1:]
copied = {name for name in functions(client_archive) & symbols(testing, "--defined-only") if "llhttp" not in name}
missing = symbols(testing, "--dynamic", "--undefined-only") - symbols(client, "--dynamic", "--defined-only")
for name in sorted(copied):
    print(f"{name} is in both libraries")
for name in sorted(missing):
    print(f"the fake uses {name}: mark its definition with DYNA_SHARED_WITH_FAKE (core/visibility.h)")
sys.exit(bool(copied or missing))
