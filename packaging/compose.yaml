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
    ports:
      - 127.0.0.1:8090:8090 # keep it on loopback, since whoever reaches it is trusted
    volumes:
      - ./Caddyfile:/etc/caddy-robots/Caddyfile:ro
      - data:/data
volumes:
  data:
