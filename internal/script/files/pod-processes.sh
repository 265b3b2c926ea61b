# shellcheck shell=sh
# pod_uid POD CONTAINER prints the ID of the static pod that last ran that container.
pod_uid() { pod_logs "$1" "$2" | sed -n '$s|.*_\([0-9a-f]*\)/.*|\1|p'; }
# pod_processes UID
pod_processes() { grep -ls "pod$1" /proc/[0-9]*/cgroup | cut -d / -f 3; }
