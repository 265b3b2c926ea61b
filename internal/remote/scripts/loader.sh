# shellcheck shell=sh
# Usage: loader.sh SIZE
#
# Reads a script of SIZE bytes from stdin, and runs it only if its last line has arrived.
#
# This file goes on the command line of the login shell, without its comments and with its lines
# joined by spaces. So each command ends in a semicolon, and there is no single quote, backslash
# or "!", which csh and fish would change. The braces keep "sudo -i" from expanding the variables.

echo;
echo etcdspray-ready ${$};
echo etcdspray-ready >&2;
export LC_ALL=C;
export PATH="${PATH:-/bin}:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin";
umask 022;
s=$(dd bs="${1}" count=1 iflag=fullblock 2>/dev/null || dd bs=1 count="${1}" 2>/dev/null);
shift;
case ${s} in
*etcdspray-end) eval "unset s; ${s}";;
*) echo the script was cut short on its way to the host, so it has not run >&2; exit 125;;
esac
