"""Installs and builds drivers for the AWS SDKs. Each function gives its driver's command."""

import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "peers"
ROOT = SOURCES.parent.parent
FOLDER = ROOT / ".deps" / "peers"


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, env=os.environ | (env or {}), cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


def need(debian_packages: str) -> None:
    run("bash", "-ec", f"source tools/packages.sh; need {debian_packages}")


def is_stale(program: Path, source: Path) -> bool:
    return not program.exists() or program.stat().st_mtime < source.stat().st_mtime


def javascript(driver: str = "aws_sdk") -> list[str]:
    if not shutil.which("npm"):
        need("nodejs npm")
    if not (FOLDER / "node_modules/@aws-sdk/lib-dynamodb").exists():
        run("npm", "install", "--silent", "--ignore-scripts", "--prefix", FOLDER, "@aws-sdk/client-dynamodb",
            "@aws-sdk/lib-dynamodb")
    return ["node", "--no-warnings", str(shutil.copy(SOURCES / f"{driver}.mjs", FOLDER))]


def go(driver: str = "aws_sdk") -> list[str]:
    program, source = FOLDER / f"{driver}-go", SOURCES / f"{driver}.go"
    if is_stale(program, source):
        need("golang-go golang-github-aws-aws-sdk-go-v2-dev")
        run("go", "build", "-o", program, source,
            env={"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "GOPROXY": "off", "GOTOOLCHAIN": "local",
                 "CGO_ENABLED": "0", "GOCACHE": str(FOLDER / "go-cache")})
    return [str(program)]


def cpp() -> list[str]:
    program, source, prefix = FOLDER / "aws-cpp", SOURCES / "aws_sdk.cpp", FOLDER / "aws-sdk-cpp"
    if not (prefix / "include/aws/core").exists():
        run("micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", "aws-sdk-cpp")
    if is_stale(program, source):
        run("c++", "-O2", "-std=c++20", "-o", program, source, "-isystem", prefix / "include", f"-L{prefix}/lib",
            f"-Wl,-rpath,{prefix}/lib", "-laws-cpp-sdk-core", "-laws-crt-cpp", "-pthread")
    return [str(program)]


# Each peer's title, installer, and the seconds it needs to warm up.
PEERS: dict[str, tuple[str, Callable[[], list[str]], float]] = {
    "go": ("AWS SDK for Go v2", go, 1),
    "cpp": ("AWS SDK for C++, core only", cpp, 1),
    "js": ("AWS SDK for JavaScript v3", javascript, 5),
}
