# shellcheck shell=sh
# Puts a staged binary, if there is one, in the place of the one in use.
# Arguments: STAGED PROGRAM

# shellcheck disable=SC3013 # dash, bash and BusyBox all have -ef.
if [ "$1" -ef "$2" ]; then
  rm "$1"
elif [ -e "$1" ]; then
  mv "$1" "$2"
fi
sync_names "$2"
