# shellcheck shell=sh
# Defines the functions that answer a query. Each answer starts with a line of the boundary, its kind and its name.
# Arguments: BOUNDARY
boundary=$1

mark() { printf '%s%s %s\n' "$boundary" "$1" "$2"; }

# expand FUNCTION PATH...: calls the function with the paths, of which DIR/* stands for the files directly in DIR,
# and DIR/*/* for those one level down.
expand() {
  call=$1
  shift
  for path; do
    shift
    case $path in
    */\*/\*) set -- "$@" "${path%\*/\*}"*/* ;;
    */\*) set -- "$@" "${path%\*}"* ;;
    *) set -- "$@" "$path" ;;
    esac
  done
  "$call" "$@"
}

show() {
  for file; do
    [ -f "$file" ] || continue
    mark file "$file"
    cat "$file" || exit
  done
}

show_scripts() {
  for program; do
    if [ -f "$program" ] && [ "$(head -c 2 "$program")" = '#!' ]; then show "$program"; fi
  done
}

# show_certificates shows only the public half of a private key. ssh-keygen, which every host with sshd has, reads it
# through a pipe, since it refuses a file that the group may read. What it takes for no key is shown like any other file.
show_certificates() {
  keys=:$(grep -l -s 'PRIVATE KEY' "$@" </dev/null | tr '\n' :)
  for pem; do
    public=
    # shellcheck disable=SC2002
    case $keys in
    *":$pem:"*) public=$(cat "$pem" | ssh-keygen -y -P '' -f /dev/stdin 2>/dev/null) || public= ;;
    esac
    if [ -z "$public" ]; then
      show "$pem"
      continue
    fi
    mark key "$pem"
    echo "$public"
    mark file "$pem"
    sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$pem"
  done
}

show_present() {
  for file; do
    if [ -e "$file" ]; then mark path "$file"; fi
  done
}

show_modes() {
  mark modes
  stat -L -c %a:%U:%u:%G:%g:%n "$@" 2>/dev/null
}

# show_output NAME SCRIPT: a failure is an answer too.
show_output() {
  mark output "$1"
  (eval "$2") 2>/dev/null </dev/null
}

# show_probe NAME SCRIPT: a failure is reported, with what the script said.
show_probe() {
  mark output "$1"
  if ! { said=$( (eval "$2") 2>&1 >&3 </dev/null); } 3>&1; then
    mark failed "$1"
    echo "$said"
  fi
}
