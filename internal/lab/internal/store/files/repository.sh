# shellcheck shell=sh
# Makes a flat Debian repository of the packages in ./debs.
# Arguments: FOLDER
mkdir -p "$1"
for deb in debs/*.deb; do
  name=$(dpkg-deb -f "$deb" Package).deb
  dpkg-deb -f "$deb"
  printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$name" "$(wc -c <"$deb")" "$(sha256sum <"$deb" | cut -d ' ' -f 1)"
  mv "$deb" "$1/$name"
done >"$1/Packages"
rm -r root debs
