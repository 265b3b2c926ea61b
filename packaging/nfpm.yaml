name: etcdspray
arch: ${ARCH}
version: ${VERSION}
section: admin
maintainer: The etcdspray maintainers
description: Deploy and operate etcd from a Kubespray inventory
homepage: https://github.com/etcdspray/etcdspray
license: Apache-2.0
contents:
  - {src: dist/stage/etcdspray, dst: /usr/bin/etcdspray}
  - {src: dist/stage/man/*.1.gz, dst: /usr/share/man/man1/}
  - {src: dist/stage/completions/etcdspray.bash, dst: /usr/share/bash-completion/completions/etcdspray}
  - {src: dist/stage/completions/etcdspray.fish, dst: /usr/share/fish/vendor_completions.d/etcdspray.fish}
  - {src: dist/stage/completions/etcdspray.zsh, dst: /usr/share/zsh/vendor-completions/_etcdspray, packager: deb}
  - {src: dist/stage/completions/etcdspray.zsh, dst: /usr/share/zsh/site-functions/_etcdspray, packager: rpm}
  - {src: LICENSE, dst: /usr/share/doc/etcdspray/copyright}
