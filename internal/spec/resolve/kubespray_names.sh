#!/bin/sh
# Prints kubespray_names.txt. Run it in a clone of https://github.com/kubernetes-sigs/kubespray.
set -eu
export LC_ALL=C
revisions="$(git tag --list 'v2.*.0' --sort=version:refname | sed -n '/^v2\.18\.0$/,$p') HEAD"
name='[a-z][a-z0-9]*(_[a-zA-Z0-9]+)+'

echo "# The names of the variables of Kubespray (kubernetes-sigs/kubespray, Apache-2.0), from v2.18.0 to $(git rev-parse --short HEAD)."
echo "# Written by kubespray_names.sh."
for revision in $revisions; do
  # Defaults, and the settings that samples and docs show, often in a comment.
  git grep -hoP '^[a-z]\w*(?=:)' "$revision" -- 'roles/*/defaults/*' 'roles/*/vars/*' 'inventory/sample/group_vars/*'
  git grep -hoP "^(#+ *)?\\K$name(?=:)" "$revision" -- 'roles/*/defaults/*' 'inventory/sample/*' 'docs/*.md'
  # Variables without a default, which roles test for or print.
  git grep -hoP "(?<![\\w.])$name(?= +is +(not +|un)?defined| *\\| *(default|d)\\()|\\{\\{ *\\K$name(?= *[|}])" "$revision" -- roles playbooks
done | grep -v '^ansible_' | sort -u
