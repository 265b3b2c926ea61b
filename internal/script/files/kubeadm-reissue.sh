# shellcheck shell=sh
# Has kubeadm issue the API server's certificate in DIR, which DIR/config.yaml names, and then puts it in the place of the old one.
# Arguments: DIR CERT_DIR
ln -sf "$2/ca.crt" "$2/ca.key" "$1"
timeout 120 kubeadm init phase certs apiserver --config "$1/config.yaml" >/dev/null
for file in apiserver.key apiserver.crt; do cp -p "$1/$file" "$2/.$file.new"; done
sync "$2/.apiserver.key.new" "$2/.apiserver.crt.new"
for file in apiserver.key apiserver.crt; do mv "$2/.$file.new" "$2/$file"; done
sync_names "$2/apiserver.crt"
