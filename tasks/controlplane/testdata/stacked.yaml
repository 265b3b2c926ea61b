apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
etcd:
  local:
    imageRepository: "quay.io/coreos"
    imageTag: "v3.5.33"
    dataDir: "/var/lib/etcd"
    extraArgs:
      metrics: basic
      election-timeout: "5000"
      heartbeat-interval: "250"
      auto-compaction-retention: "8"
      snapshot-count: "10000"
      quota-backend-bytes: "8589934592"
    serverCertSANs:
      - "etcd.kube-system.svc"
    peerCertSANs:
      - "etcd.kube-system.svc"
kubernetesVersion: v1.30.4
apiServer:
  extraArgs:
    profiling: "False"
