- hosts: all
  connection: local
  gather_facts: false
  tasks:
    - render_all:
        templates: "{{ folder }}/templates.json"
        variables: "{{ playbook_dir }}/vars.json"
        outcomes: "{{ folder }}/outcomes.json"
