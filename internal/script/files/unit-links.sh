# shellcheck shell=sh
# Enables or disables a unit. systemctl does not sync its links.
# Arguments: enable|disable FLAG... UNIT
systemctl -q "$@"
sync_names /etc/systemd/system/ /etc/systemd/system/*.wants/ /etc/systemd/system/*.requires/
