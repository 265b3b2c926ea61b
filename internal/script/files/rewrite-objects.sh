# shellcheck shell=sh
# Has the API server store every object of a resource anew. An empty patch does that where the stored form is out of date.
# Arguments: RESOURCE KUBECTL_FLAG...
resource=$1
shift
objects=$(kubectl "$@" get "$resource" -A --no-headers -o custom-columns=:.metadata.namespace,:.metadata.name)
echo "$objects" | awk 'NF == 2 { names[$1] = names[$1] " " $2 } END { for (n in names) print n names[n] }' |
  while read -r namespace names; do
    [ "$namespace" != '<none>' ] || namespace=default
    # kubectl limits its own rate, so several run. An object that has been deleted meanwhile needs no key.
    if ! said=$(echo "$names" | xargs -n 40 -P 12 kubectl "$@" -n "$namespace" patch "$resource" --type merge -p '{}' 2>&1 >/dev/null); then
      if echo "$said" | grep -v '(NotFound)' >&2; then exit 1; fi
    fi
  done
