# shellcheck shell=sh
# Listens on ports until standard input ends, and prints what arrives by UDP. The kernel completes a TCP handshake by itself.
# Arguments: tcp/PORT|udp/PORT...
listeners=
for port; do
  case $port in
  udp/*) timeout 600 systemd-socket-activate --datagram -l "${port#*/}" sh -c 'exec cat <&3' 2>&1 & ;;
  *) timeout 600 systemd-socket-activate -l "${port#*/}" sleep 600 2>&1 & ;;
  esac
  listeners="$listeners $!"
done
read -r _
# shellcheck disable=SC2086 # one argument for each
kill $listeners 2>/dev/null
wait
