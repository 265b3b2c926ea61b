# shellcheck shell=sh
# Puts the programs of a directory in the place of those that are installed, or into BIN, and keeps the old ones in KEEP.
# A run that is repeated keeps what the first has found. With "back", the old ones return.
# Arguments: forth|back KEEP BIN DIR...
way=$1 keep=$2 bin=$3
shift 3
mkdir -p "$keep"
if [ "$way" = back ]; then set -- "$keep"; fi
for dir; do
  for program in "$dir"/*; do
    [ -f "$program" ] || continue
    name=${program##*/}
    place=$(command -v "$name") || place=$bin/$name
    if [ "$way" = forth ] && [ -e "$place" ] && [ ! -e "$keep/$name" ]; then
      ln -L "$place" "$keep/$name" 2>/dev/null || { cp -p "$place" "$keep/.$name" && mv "$keep/.$name" "$keep/$name"; }
    fi
    rm -f "$place.new"
    ln "$program" "$place.new" 2>/dev/null || { cp -p "$program" "$place.new" && sync "$place.new"; }
    # mv refuses two links to one file.
    if [ "$(stat -c %d:%i "$place.new")" = "$(stat -c %d:%i "$place" 2>/dev/null)" ]; then rm "$place.new"; else mv "$place.new" "$place"; fi
    sync_names "$keep/$name" "$place"
  done
done
