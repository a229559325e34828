# The deb and the rpm. The script "build" sets the variables.
name: caddy-robots
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: web
maintainer: The caddy-robots project
license: Apache-2.0
description: |-
  Reverse proxy that makes robots.txt binding
  It refuses crawlers that disobey a site's robots.txt, and keeps scrapers
  from crowding people out. It is the Caddy web server with one more module,
  and can be installed beside the caddy package.
contents:
  - src: ${BINARY}
    dst: /usr/bin/caddy-robots
    expand: true
    file_info: {mode: 0755}
  - dst: /etc/caddy-robots
    type: dir
    file_info: {mode: 0755}
  - src: Caddyfile
    dst: /etc/caddy-robots/Caddyfile
    type: config|noreplace
    file_info: {mode: 0644}
  - dst: /etc/caddy-robots/sites
    type: dir
    file_info: {mode: 0755}
  - src: sites/example.caddy
    dst: /etc/caddy-robots/sites/example.caddy
    type: config|noreplace
    file_info: {mode: 0644}
  - src: default
    dst: /etc/default/caddy-robots
    type: config|noreplace
    file_info: {mode: 0644}
  - src: caddy-robots.service
    dst: /usr/lib/systemd/system/caddy-robots.service
    file_info: {mode: 0644}
  - src: caddy-robots.socket
    dst: /usr/lib/systemd/system/caddy-robots.socket
    file_info: {mode: 0644}
  - src: ../LICENSE
    dst: /usr/share/doc/caddy-robots/copyright
    file_info: {mode: 0644}
  # Slim systems leave out most of /usr/share/doc, and the notices must stay with the binary.
  - src: ${NOTICES}
    dst: /usr/share/licenses/caddy-robots/NOTICES
    expand: true
    file_info: {mode: 0644}
  - src: ../README.md
    dst: /usr/share/doc/caddy-robots/README.md
    file_info: {mode: 0644}
  - src: ../docs/*
    dst: /usr/share/doc/caddy-robots/docs/
    file_info: {mode: 0644}
scripts:
  postinstall: scripts/postinstall
  preremove: scripts/preremove
  postremove: scripts/postremove
overrides:
  deb:
    depends: [passwd]
  rpm:
    depends: [shadow-utils]
