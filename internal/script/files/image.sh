# shellcheck shell=sh
# Works on an image in a container runtime.
# Arguments: ACTION RUNTIME ADDRESS IMAGE DIGEST
#   ACTION   inspect fails unless the image is there; pull gets it unless it is; check fails unless it has DIGEST;
#            load reads an archive from standard input
#   RUNTIME  docker, with its client at ADDRESS; or containerd or crio, with its CRI socket at ADDRESS
action=$1 runtime=$2 address=$3 image=$4 digest=$5

tool=ctr
if [ "$runtime" = docker ]; then
  tool=docker
elif command -v crictl >/dev/null; then
  tool=crictl
fi
# Only ctr downloads by itself. The others ask a daemon, which has its own proxy.
[ "$tool" = ctr ] || unset HTTP_PROXY HTTPS_PROXY NO_PROXY

cri() { crictl -r "$address" -i "$address" -t 10m "$@"; }

inspect() {
  case $tool in
  docker) "$address" image inspect -f '{{.RepoDigests}}' "$image" ;;
  crictl) cri inspecti "$image" ;;
  ctr) ctr -n k8s.io images ls | grep -F "$image " ;;
  esac
}

pull() {
  case $tool in
  docker) "$address" pull -q "$image" ;;
  crictl) cri pull "$image" ;;
  ctr) ctr -n k8s.io images pull --hosts-dir /etc/containerd/certs.d "$image" ;;
  esac
}

load() {
  case $runtime in
  docker) "$address" load -q ;;
  containerd) ctr -n k8s.io images import - ;;
  *) podman load ;;
  esac
}

case $action in
inspect) inspect ;;
pull) inspect >/dev/null 2>&1 || pull ;;
load) load ;;
check)
  if ! inspect | grep -q -F "$digest"; then
    echo "$image does not have the digest $digest" >&2
    exit 1
  fi
  ;;
esac
