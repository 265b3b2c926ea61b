# shellcheck shell=sh
# Prints an EncryptionConfiguration with a checksum in the place of each key.
# Arguments: FILE
while IFS= read -r line || [ -n "$line" ]; do
  case $line in
  *secret:*) echo "${line%%secret:*}secret: $(printf %s "${line#*secret:}" | tr -d " \"'" | sha256sum | cut -c 1-16)" ;;
  *) printf '%s\n' "$line" ;;
  esac
done <"$1"
