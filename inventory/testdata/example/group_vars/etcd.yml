client_url: "https://{{ ip }}:{{ client_port }}"
