# HERMES_WATCH_TOKEN=... OWNER="$(id -u):$(id -g)" docker compose -f deploy/compose.yaml up --detach
services:
  hermes-watch:
    build: ..
    restart: unless-stopped
    user: ${OWNER:?set it to the uid:gid that owns the Hermes home}
    # To sample Hermes's processes. If Hermes is a service here too, use "service:hermes".
    pid: host
    ports:
      - 127.0.0.1:9330:9330
    environment:
      HERMES_WATCH_TOKEN: ${HERMES_WATCH_TOKEN:?choose a long random one}
      HERMES_WATCH_HOME: ${HOME}/.hermes
      HERMES_WATCH_ALLOWED_HOST: hermes-watch
    volumes:
      # At the path that Hermes knows it by, so that its processes are recognised.
      - ${HOME}/.hermes:${HOME}/.hermes:ro
      - state:/state
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  state:
