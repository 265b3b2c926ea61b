# shellcheck shell=sh
# Usage: stage.sh ID COUNT
#
# Makes a private folder with COUNT empty files, named 0, 1 and so on, and prints its path.
# Prints nothing if it cannot. /var/tmp comes first, since /tmp is often small and in memory.

umask 077
for base in /var/tmp /tmp; do
	folder=$base/.etcdspray-stage-$1
	mkdir "$folder" || continue
	# Remove the folders of runs that were killed.
	find "$base" -maxdepth 1 -name '.etcdspray-stage-*' -user "$(id -u)" -mmin +60 -exec rm -rf {} +
	i=0
	while [ "$i" -lt "$2" ]; do
		: >"$folder/$i"
		i=$((i + 1))
	done
	echo "$folder"
	break
done
exit 0
