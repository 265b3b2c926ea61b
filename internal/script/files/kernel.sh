# shellcheck shell=sh
# Loads the modules and sets the sysctls of a node.
# What is there already is left alone, since a host in a container can load no module, and may not write every setting.
# Arguments: SYSCTL_FILE MODULE...
settings=$1
shift
for module; do
  [ -d "/sys/module/$module" ] || modprobe "$module"
done
grep -v '^#' "$settings" | while read -r name _ value; do
  case $name in
  net.bridge.*) sysctl -q -e -w "$name=$value" ;;
  *) [ "$(sysctl -n "$name")" = "$value" ] || sysctl -q -w "$name=$value" ;;
  esac
done
