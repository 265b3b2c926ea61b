apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
certificateKey:    "0123456789abcdef"
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
clusterName: cluster.local
etcd:
  external:
      endpoints:
      - "https://10.0.0.2:2379"
      - "https://10.0.0.1:2379"
      caFile: /etc/ssl/etcd/ssl/ca.pem
      certFile: /etc/ssl/etcd/ssl/node-n1.pem
      keyFile: /etc/ssl/etcd/ssl/node-n1-key.pem

# The team's own note.
kubernetesVersion: v1.34.1
apiServer:
  extraArgs:
  - name: etcd-compaction-interval
    value: "5m0s"
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
clusterDNS:
    -   169.254.25.10
