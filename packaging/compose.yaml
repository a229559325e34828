# Load the image first: docker load --input dist/caddy-robots_*_linux_amd64.image.tar
name: caddy-robots
services:
  robots:
    image: caddy-robots:latest
    pull_policy: never
    restart: unless-stopped
    read_only: true
    environment:
      UPSTREAM: app:80 # your application's service
      TRUSTED_PROXIES: private_ranges # the front server arrives through Docker's network
      ACCESS_LOG: file /data/access.log # rolled daily, and kept for two weeks
    logging:
      driver: local
      options: {max-size: 10m, max-file: "3"}
    ports:
      - 127.0.0.1:8090:8090 # keep it on loopback, since whoever reaches it is trusted
    volumes:
      # This folder holds Caddyfile and sites/. A mount of one file would go on showing what an editor has replaced.
      - .:/etc/caddy-robots:ro
      - data:/data
volumes:
  data:
