# Regroups hosts by the rules that Kubespray follows, then prints each host's
# variables. No task here connects to a host.
- {hosts: kube-master, gather_facts: false, tasks: [group_by: {key: kube_control_plane}]}
- {hosts: kube-node, gather_facts: false, tasks: [group_by: {key: kube_node}]}
- {hosts: k8s-cluster, gather_facts: false, tasks: [group_by: {key: k8s_cluster}]}
- {hosts: calico-rr, gather_facts: false, tasks: [group_by: {key: calico_rr}]}
- {hosts: no-floating, gather_facts: false, tasks: [group_by: {key: no_floating}]}
- hosts: all
  gather_facts: false
  tasks:
    - group_by: {key: k8s_cluster}
      when: group_names | intersect(['kube_control_plane', 'kube_node', 'calico_rr']) | length > 0
    - debug:
        msg: "{{ dict(shown_names | zip(query('vars', *shown_names))) }}"
      vars:
        shown_names: "{{ hostvars[inventory_hostname] | reject('match', 'ansible_|inventory_|groups$|playbook_dir$') | list }}"
