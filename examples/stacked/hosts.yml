# etcd in static pods on three control planes, and a worker.
all:
  vars:
    ansible_user: deploy
  hosts:
    n1: {ansible_host: 10.77.0.11}
    n2: {ansible_host: 10.77.0.12}
    n3: {ansible_host: 10.77.0.13}
    n4: {ansible_host: 10.77.0.14}
  children:
    kube_control_plane:
      hosts: {n1: , n2: , n3: }
    kube_node:
      hosts: {n4: }
