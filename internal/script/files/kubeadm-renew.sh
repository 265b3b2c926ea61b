# shellcheck shell=sh
# Renews certificates and kubeconfigs under their CA. Where root's kubeconfig is a copy of admin.conf, it stays one.
# Arguments: KUBEADM CONFIG ADMIN_CONF NAME...
kubeadm=$1 config=$2 admin=$3
shift 3
is_copy=
if [ ! -L /root/.kube/config ] && [ "$(cksum <"$admin")" = "$(cksum 2>/dev/null </root/.kube/config)" ]; then is_copy=yes; fi
for name; do
  timeout 120 "$kubeadm" certs renew "$name" --config "$config" >/dev/null
done
if [ -n "$is_copy" ]; then cp "$admin" /root/.kube/config && sync /root/.kube/config; fi
