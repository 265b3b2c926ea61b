#!/usr/bin/env python3
"""Prints defaults.tsv. Run it in a clone of https://github.com/kubernetes-sigs/kubespray, after kubespray_names.sh.

It needs PyYAML, which reads values as Ansible does.
"""
import collections
import hashlib
import io
import json
import pathlib
import re
import subprocess
import tarfile

import yaml

NAMES = pathlib.Path(__file__).resolve().parents[2] / "kubespray_names.txt"
INLINE_DEFAULT = re.compile(r"(?<![\w.])([a-z]\w*) *\| *(?:default|d)\(([^()]*)\)")
INLINE_LITERAL = re.compile(r"""[Tt]rue|[Ff]alse|-?\d+|'[^'\\]*'|"[^"\\]*"|\[\]|\{\}""")


def git(*args):
    return subprocess.run(["git", *args], check=True, stdout=subprocess.PIPE).stdout


def revisions():
    """HEAD, then the releases from the newest to v2.18.0."""
    tags = git("tag", "--list", "v2.*.0", "--sort=-version:refname").decode().split()
    return ["HEAD", *tags[: tags.index("v2.18.0") + 1]]


def files(revision):
    with tarfile.open(fileobj=io.BytesIO(git("archive", revision))) as archive:
        for member in archive:
            if member.isfile() and member.name.startswith(("roles/", "playbooks/", "inventory/sample/group_vars/")):
                yield member.name, archive.extractfile(member).read().decode(errors="replace")


def is_template(value):
    if isinstance(value, dict):
        return any(is_template(item) for pair in value.items() for item in pair)
    if isinstance(value, list):
        return any(map(is_template, value))
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def digest(template):
    """Must agree with digest in defaults.go."""
    return hashlib.sha256("".join(template.split()).encode()).hexdigest()[:12]


class Release:
    """The words that a release's roles use, and the values that it gives to each name."""

    def __init__(self, revision):
        self.words = set()
        self.roles, self.sample, self.inline = (collections.defaultdict(list) for _ in range(3))
        for path, text in files(revision):
            if path.startswith("inventory/"):
                self.read(self.sample, path, text)
            elif "/validate_inventory/" not in path:  # That role names variables in order to refuse them.
                self.read_role(path, text)

    def read_role(self, path, text):
        code = re.sub(r"(?m)^\s*#.*", "", text)
        self.words.update(re.findall(r"\w+", code))
        if "/defaults/" in path:
            self.read(self.roles, path, text)
        for name, value in INLINE_DEFAULT.findall(code):
            self.inline[name].append(yaml.safe_load(value) if INLINE_LITERAL.fullmatch(value) else "{{ computed }}")

    @staticmethod
    def read(values, path, text):
        if path.endswith((".yml", ".yaml")):
            for name, value in (yaml.safe_load(text) or {}).items():
                values[name].append(value)

    def literal(self, name):
        """The default as JSON, or "". The sample and `| default(...)` stand in where the roles give none."""
        for values in self.roles[name], self.sample[name]:
            found = {json.dumps(value, default=str) for value in values if not is_template(value)}
            if found:
                return found.pop() if len(found) == 1 else ""
        found = {json.dumps(value) for value in self.inline[name]}
        return found.pop() if len(found) == 1 and not self.roles[name] and not is_template(self.inline[name]) else ""

    def templates(self, name):
        return {digest(value) for value in self.roles[name] + self.sample[name] if isinstance(value, str) and is_template(value)}


def main():
    releases = [Release(revision) for revision in revisions()]
    head = git("rev-parse", "--short", "HEAD").decode().strip()
    print(f"# The defaults of the variables of Kubespray (kubernetes-sigs/kubespray, Apache-2.0), from v2.18.0 to {head}.")
    print("# Columns: name; default as JSON, in the newest release that reads it; digests of the templates that stand for the default.")
    print("# Written by defaults.py.")
    for name in NAMES.read_text().splitlines():
        readers = [release for release in releases if name in release.words]
        if not readers:
            continue
        newest = readers[0]
        # Inventories copied from an older sample spell the same template in other ways.
        templates = set().union(*(release.templates(name) for release in readers)) if newest.templates(name) else ()
        print("\t".join([name, newest.literal(name), " ".join(sorted(templates))]).rstrip("\t"))


main()
