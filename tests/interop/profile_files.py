"""Writes to the file argv[2] a list of random profile files, each with the settings that botocore reads in it."""
import json
import os
import random
import sys

import botocore.exceptions
import botocore.session

random.seed(int(os.environ.get("DYNALOOP_TEST_SEED", "1")))
count, output = int(sys.argv[1]), sys.argv[2]
pick = random.choice

NAMES = ["default", "dev", "my work", "it's", 'a"b', "équipe", "a]b", "a#1", "a;b", "x\\y", "DEV", "a=b", "!"]
VALUES = {
    "region": ["eu-west-1", "us-east-2", ""],
    "role_arn": ["arn:aws:iam::1:role/a", "arn:aws:iam::1:role/b=c"],
    "aws_secret_access_key": ["a/b+c=", "a#b;c", "100%", "%(region)s"],
    "credential_process": ['"/my tool" --tag #1', "tool ; other", "tool\n@--long"],
    "source_profile": NAMES,
    "my key": ["é"],
    "dynamodb": ["\n@endpoint_url = http://127.0.0.1:1", "\n@a=b\n\n@# note\n@endpoint_url=http://127.0.0.1:2/?a=b"],
}


def quoted(name):
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    return pick([name, f"'{name}'", f'"{escaped}"', "".join(c if c.isalnum() else "\\" + c for c in name)])


def heading(is_config):
    if random.random() < 0.2:
        return pick(["DEFAULT", "default", "plugins", "preview", "profile", "profile a b", "Profile dev"])
    if not is_config:
        return pick(NAMES)
    kind = pick(["profile", "profile", "profile", "sso-session", "services"])
    return kind + pick([" ", "  ", "\t"]) + quoted(pick(NAMES)) + pick(["", "", " "])


def contents(is_config):
    lines = []
    for title in dict.fromkeys(heading(is_config) for _ in range(random.randint(0, 5))):
        lines.append(("" if lines else pick(["", " "])) + f"[{title}]" + pick(["", "", " # note", ";", " text"]))
        indent = pick(["", "", "  ", "\t", "\u00a0"])
        for key in random.sample(list(VALUES), random.randint(0, 4)):
            value = pick(VALUES[key]).replace("\n@", "\n" + indent + pick([" ", "\t", "    "]))
            spelled = pick([key, key, key.upper(), key.title()])
            lines.append(indent + spelled + pick([" = ", "=", ": ", "\t=\t", "\u00a0=\u00a0"]) + value)
            lines[-1] += pick(["", "", " ", "\t", "\u00a0"])
            lines += pick([[], [], [""], ["# a = b"], ["  ; [x]"], [" "]])
    return ("\n".join(lines) + pick(["", "\n", "\n\n"])).replace("\n", pick(["\n", "\n", "\r\n", "\r"]))


cases = []
while len(cases) < count:
    files = {"config": contents(True), "credentials": contents(False)}
    for (name, text), variable in zip(files.items(), ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"]):
        os.environ[variable] = f"{output}.{name}"
        with open(os.environ[variable], "w", encoding="utf-8", newline="") as file:
            file.write(text)
    try:
        read = botocore.session.Session().full_config
    except botocore.exceptions.ConfigParseError:
        continue
    # botocore refuses a byte order mark, which must change nothing for us.
    case = {name: pick(["", "", "\ufeff"]) + text for name, text in files.items()}
    cases.append(case | {kind: read[kind] for kind in ["profiles", "sso_sessions", "services"]})
with open(output, "w", encoding="utf-8") as file:
    json.dump(cases, file)
