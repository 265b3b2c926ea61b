# shellcheck shell=sh
# Usage: relay.sh HOST PORT PROGRAM...
#
# Connects to HOST and PORT with the first PROGRAM that is installed, prints an empty line,
# and then copies both ways until either side ends.

host=$1
port=$2
shift 2

# Without --norc, a bash that finds itself under sshd reads .bashrc, which may print.
relay_bash() {
	# shellcheck disable=SC2016 # bash expands these
	BASH_ENV='' exec bash --norc -c '
exec 3<>"/dev/tcp/$0/$1" || exit
echo
exec 2>/dev/null
cat <&3 &
exec >/dev/null
cat >&3
kill $!' "$host" "$port"
}

relay_python3() {
	exec python3 -I -c '
import os, socket, sys, threading
s = socket.create_connection((sys.argv[1], int(sys.argv[2])))
s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
os.write(1, b"\n")
def pump(source, sink):
    try:
        for data in iter(lambda: os.read(source, 65536), b""):
            while data: data = data[os.write(sink, data):]
    finally: os._exit(0)
threading.Thread(target=pump, args=(0, s.fileno())).start()
pump(s.fileno(), 1)' "$host" "$port"
}

# socat and nc do not say when they have connected, so they try the port first.
relay_socat() {
	case $host in
	*:*) address="TCP6:[$host]:$port" ;;
	*) address="TCP:$host:$port" ;;
	esac
	socat -u /dev/null "$address" || exit
	echo
	exec socat - "$address,nodelay"
}

relay_perl() {
	exec perl -MIO::Socket::IP -e '
$s = IO::Socket::IP->new(PeerHost => $ARGV[0], PeerPort => $ARGV[1]) or die "$@\n";
syswrite STDOUT, "\n";
$| = 1;
close STDERR;
$child = fork // exit 1;
if (!$child) { print $b while sysread $s, $b, 65536; exit }
close STDOUT;
print $s $b while sysread STDIN, $b, 65536;
kill "TERM", $child' "$host" "$port"
}

relay_nc() {
	nc -vz "$host" "$port" </dev/null >&2 || exit
	echo
	exec 3<&0 2>/dev/null
	trap 'kill $!' TERM
	{
		cat <&3
		kill $$
	} | nc "$host" "$port" &
	exec >/dev/null
	wait
}

for program; do
	command -v "$program" >/dev/null || continue
	case $program in
	bash) relay_bash ;;
	python3) relay_python3 ;;
	socat) relay_socat ;;
	perl) relay_perl ;;
	nc) relay_nc ;;
	esac
	exit
done
echo "sshd does not forward TCP; set AllowTcpForwarding yes in sshd_config, or install one of: $*" >&2
exit 1
