# shellcheck shell=sh
# Restarts the kubelet, and ends the control plane's static pods while it starts. A kubelet of another minor version
# would start their successors first, which find their ports taken and are put off for 10 to 15 seconds.
old=
for pod in kube-apiserver kube-controller-manager kube-scheduler etcd etcd-events; do
  uid=$(pod_uid "$pod" "${pod%-events}")
  [ -z "$uid" ] || old="$old $(pod_processes "$uid")"
done
systemctl restart kubelet
for pid in $old; do kill "$pid" 2>/dev/null || :; done
