kube_version: v1.30.4
