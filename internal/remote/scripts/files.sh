# shellcheck shell=sh
# Usage: files.sh TEMPORARY...
#
# The steps of writing files. The caller appends calls to these functions. The first failure ends
# the script, and however it ends, each TEMPORARY is removed.
#
# The steps run in subshells, so that "$@" is still the script's own when the trap runs.

set -e
trap 'rm -rf "$@"' EXIT
trap 'exit 1' HUP PIPE TERM

# keep_temporaries leaves the temporary files for a later script.
keep_temporaries() {
	trap - EXIT
}

# refuse_folders PATH...
refuse_folders() (
	for path; do
		if [ -d "$path" ]; then
			printf '%s is a folder, not a file; move it away\n' "$path" >&2
			exit 1
		fi
	done
)

# make_folders FOLDER...
make_folders() (
	mkdir -p "$@"
)

# remove_leftovers PREFIX... removes the temporary files of runs that were killed.
remove_leftovers() (
	for prefix; do
		shift
		set -- "$@" "$prefix"*
	done
	rm -f "$@"
)

# create FILE... makes empty, private files. It fails if one exists.
create() (
	umask 077
	set -C
	for file; do
		: >"$file"
	done
)

# receive FILE... fills the files from stdin. Each chunk follows a line with its size, and size 0 ends a file.
receive() (
	if dd iflag=fullblock count=0 </dev/null 2>/dev/null; then
		read_bytes() { dd bs="$1" count=1 iflag=fullblock; }
	else
		read_bytes() { dd bs=1 count="$1"; }
	fi
	for file; do
		while read -r size; do
			[ "$size" != 0 ] || continue 2
			if ! report=$(read_bytes "$size" 2>&1 >>"$file"); then
				echo "$report" | head -n 1 >&2
				exit 1
			fi
		done
		echo "the upload was cut short" >&2
		exit 1
	done
)

# copy_staged FOLDER FILE... fills the files from those that stage.sh made in FOLDER.
copy_staged() (
	folder=$1
	shift
	i=0
	for file; do
		cat "$folder/$i" >>"$file"
		i=$((i + 1))
	done
)

# set_owner USER GROUP FILE... An empty USER or GROUP means that of this script.
set_owner() (
	owner=${1:-$(id -u)}:${2:-$(id -g)}
	shift 2
	chown -- "$owner" "$@"
)

# set_mode MODE FILE...
set_mode() (
	chmod "$@"
)

# sync_files FILE...
sync_files() (
	sync "$@"
)

# rename_files FROM TO [FROM TO]...
rename_files() (
	while [ $# -gt 0 ]; do
		mv -f "$1" "$2"
		shift 2
	done
)

# sync_folders FOLDER... Not every file system can.
sync_folders() (
	sync "$@" 2>/dev/null || :
)
